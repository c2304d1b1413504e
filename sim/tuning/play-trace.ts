import type { Room } from '../../peer/api/room.js'
import { FRAMES_PER_S, resample } from '../traces/resample.js'
import type { Trace } from '../traces/trace.js'
import { type PassOptions, Player } from './player.js'

/** What `playTrace` takes. */
export interface PlayTraceOptions extends PassOptions {
  /** The kind of the entities. Default `'entity'`. */
  kind?: string
}

/** Plays a trace in a live room as this node's entities, over and over. Returns a function that ends it. */
export function playTrace(room: Room, trace: Trace, options: PlayTraceOptions = {}): () => void {
  const frames = resample(trace)
  const player = new Player(room, frames, options)
  let frame = 0
  const stopStepping = room.onStep((_, timeMs) => {
    if (frame === 0) player.rewind()
    player.play(frame, timeMs)
    frame = (frame + 1) % frames.frameCount
  }, FRAMES_PER_S)
  return () => {
    stopStepping()
    player.rewind()
  }
}
