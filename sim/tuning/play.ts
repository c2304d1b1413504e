import { ReckonError } from '../../peer/api/error.js'
import type { MotionSettings, PduCause } from '../../peer/api/motion.js'
import type { Room } from '../../peer/api/room.js'
import { TELEMETRY_CAUSES } from '../../protocol/telemetry.js'
import { createSimulation, type Simulation, type SimulationOptions } from '../simulation.js'
import { type EntityFrames, FRAME_MS, FRAMES_PER_S, type Frames } from '../traces/resample.js'
import { DrawnPath } from './accuracy.js'
import { type PassOptions, Player } from './player.js'
import { type Traffic, TrafficMeter } from './traffic.js'

/** Time for the link to open and the clocks to agree. Its packets are not counted. */
const WARM_UP_MS = 3000
const MAX_WARM_UPS = 10
const PROGRESS_FRAMES = 300

/** How frames are played. */
export interface PlayOptions extends PassOptions, Pick<SimulationOptions, 'link' | 'seed' | 'clocks'> {
  settings?: Partial<MotionSettings>
  /** Called now and then with the share that is done. */
  onProgress?(share: number): void
}

/** What any scheme yields: one node's traffic to one peer, and every entity as each receiver drew it. */
export interface Outcome {
  traffic: Traffic
  /** The first receiver's, then the second's. */
  paths: DrawnPath[]
}

/** Two real nodes in the simulator both play the frames, and each draws the other's entities. */
export function playFrames(frames: Frames, options: PlayOptions = {}): Played {
  const { link = 'typical', seed = 1, clocks } = options
  const sim = createSimulation({ link, seed, clocks, wireBytes: 'chromium' })
  const a = sim.join(options.settings)
  const b = sim.join(options.settings)
  warmUp(sim, [a, b])

  const sides = [new Side(a, b, frames, options), new Side(b, a, frames, options)]
  const meter = new TrafficMeter(frames.frameCount)
  const chromiumBytes = (): number => a.stats().sentWireBytes + b.stats().sentWireBytes
  const warmUpBytes = chromiumBytes()
  let frame = 0
  sim.onPacket(({ payload }) => meter.count(frame, payload.length))
  for (; frame < frames.frameCount; frame++) {
    for (const side of sides) side.player.play(frame, sim.now)
    for (const side of sides) side.draw(frame, sim.now)
    sim.run(FRAME_MS)
    if (frame % PROGRESS_FRAMES === 0) options.onProgress?.(frame / frames.frameCount)
  }

  const [sentByA, sentByB] = [a.stats().sentPdus, b.stats().sentPdus]
  const perS = FRAMES_PER_S / frames.frameCount / sides.length
  const pdus = TELEMETRY_CAUSES.map((cause) => [cause, (sentByA[cause] + sentByB[cause]) * perS])
  const { maxPacketsPerS, budgetBytesPerS, visibility, conditioner, telemetry, ...settings } = a.settings
  return {
    traffic: meter.rates(sides.length),
    paths: sides.flatMap((side) => [...side.paths.values()]),
    chromiumBytesPerS: (chromiumBytes() - warmUpBytes) * perS,
    pdusPerS: Object.fromEntries(pdus),
    settings,
  }
}

export interface Played extends Outcome {
  /** Of one node to one peer, as are the PDUs. */
  chromiumBytesPerS: number
  pdusPerS: Record<PduCause, number>
  /** With the defaults filled in. */
  settings: MotionSettings
}

/** One direction: an owner that plays, and the receiver that draws it. */
class Side {
  readonly player: Player
  readonly paths: Map<EntityFrames, DrawnPath>

  constructor(
    readonly owner: Room,
    readonly receiver: Room,
    frames: Frames,
    options: PassOptions,
  ) {
    this.player = new Player(owner, frames, options)
    this.paths = new Map(frames.entities.map((truth) => [truth, new DrawnPath(truth)]))
  }

  draw(frame: number, timeMs: number): void {
    this.receiver.update(timeMs)
    for (const [truth, entity] of this.player.live) {
      const replica = this.receiver.replicas.get(entity.id)
      if (replica) this.paths.get(truth)?.set(frame - truth.firstFrame, replica.position)
    }
  }
}

function warmUp(sim: Simulation, rooms: Room[]): void {
  const isLinked = (room: Room): boolean => [...room.peers.values()].some((peer) => peer.rttMs !== undefined)
  for (let attempt = 0; attempt < MAX_WARM_UPS; attempt++) {
    sim.run(WARM_UP_MS)
    if (rooms.every(isLinked)) return
  }
  const seconds = (MAX_WARM_UPS * WARM_UP_MS) / 1000
  throw new ReckonError('invalid-argument', `two nodes did not connect in ${seconds} s; use a better link`)
}
