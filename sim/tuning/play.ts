import { ReckonError } from '../../peer/api/error.js'
import type { MotionSettings, PduCause } from '../../peer/api/motion.js'
import type { Room } from '../../peer/api/room.js'
import { createVector, scale } from '../../peer/motion/vector.js'
import { TELEMETRY_CAUSES } from '../../protocol/telemetry.js'
import { createSimulation, type Simulation, type SimulationOptions } from '../simulation.js'
import { type EntityFrames, FRAME_MS, FRAMES_PER_S, type Frames } from '../traces/resample.js'
import { DrawnPath } from './accuracy.js'
import { type Backdrop, sendMessages } from './backdrop.js'
import { type PassOptions, Player } from './player.js'
import { type Traffic, TrafficMeter } from './traffic.js'

/** Time for the link to open and the clocks to agree. Its packets are not counted. */
const WARM_UP_MS = 3000
const MAX_WARM_UPS = 10
const PROGRESS_FRAMES = 300

/** How frames are played. */
export interface PlayOptions
  extends Omit<PassOptions, 'preset'>,
    Pick<SimulationOptions, 'link' | 'seed' | 'clocks'> {
  settings?: Partial<MotionSettings>
  /** Of the two rooms, and so of the threshold. Frames and paths are in metres. */
  unitsPerMetre?: number
  backdrop?: Backdrop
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
  const { link = 'typical', seed = 1, clocks, unitsPerMetre } = options
  const sim = createSimulation({ link, seed, clocks, wireBytes: 'chromium' })
  const a = sim.join({ ...options.settings, unitsPerMetre })
  const b = sim.join({ ...options.settings, unitsPerMetre })
  warmUp(sim, [a, b])

  const passed = { ...options, preset: options.settings?.preset }
  const sides = [new Side(a, b, frames, passed), new Side(b, a, frames, passed)]
  const { taughtS = 0, loop } = options.backdrop ?? {}
  function play(frame: number, elapsedFrames: number): void {
    for (const { player, owner } of sides) {
      if (frame === 0) player.rewind(FRAMES_PER_S)
      player.play(frame, sim.now)
      if (loop) sendMessages(owner, loop, (elapsedFrames - 1) / FRAMES_PER_S, elapsedFrames / FRAMES_PER_S)
    }
  }

  const taughtFrames = Math.round(taughtS * FRAMES_PER_S)
  for (let frame = 0; frame < taughtFrames; frame++) {
    play(frame % frames.frameCount, frame - taughtFrames)
    sim.run(FRAME_MS)
  }

  const meter = new TrafficMeter(frames.frameCount)
  const pdusOf = (cause: PduCause): number => a.stats().sentPdus[cause] + b.stats().sentPdus[cause]
  const earlierPdus = TELEMETRY_CAUSES.map(pdusOf)
  const chromiumBytes = (): number => a.stats().sentWireBytes + b.stats().sentWireBytes
  const warmUpBytes = chromiumBytes()
  let frame = 0
  sim.onPacket(({ payload }) => meter.count(frame, payload.length))
  for (; frame < frames.frameCount; frame++) {
    play(frame, frame)
    for (const side of sides) side.draw(frame, sim.now)
    sim.run(FRAME_MS)
    if (frame % PROGRESS_FRAMES === 0) options.onProgress?.(frame / frames.frameCount)
  }

  const perS = FRAMES_PER_S / frames.frameCount / sides.length
  const pdus = TELEMETRY_CAUSES.map((cause, index) => [
    cause,
    (pdusOf(cause) - (earlierPdus[index] ?? 0)) * perS,
  ])
  const { maxPacketsPerS, budgetBytesPerS, visibility, conditioner, telemetry, ...settings } = a.settings
  return {
    traffic: meter.rates(sides.length),
    paths: sides.flatMap((side) => [...side.paths.values()]),
    chromiumBytesPerS: (chromiumBytes() - warmUpBytes) * perS,
    pdusPerS: Object.fromEntries(pdus),
    teleports: sides.reduce((sum, side) => sum + side.teleports(), 0),
    settings,
  }
}

export interface Played extends Outcome {
  /** Of one node to one peer, as are the PDUs. */
  chromiumBytesPerS: number
  pdusPerS: Record<PduCause, number>
  /** How many both receivers saw, on the entities that last to the end. */
  teleports: number
  /** With the defaults filled in. */
  settings: MotionSettings
}

/** One direction: an owner that plays, and the receiver that draws it. */
class Side {
  readonly player: Player
  readonly paths: Map<EntityFrames, DrawnPath>
  private readonly metres = createVector()

  constructor(
    readonly owner: Room,
    readonly receiver: Room,
    frames: Frames,
    options: PassOptions,
  ) {
    this.player = new Player(owner, frames, options)
    this.paths = new Map(frames.entities.map((truth) => [truth, new DrawnPath(truth)]))
  }

  teleports(): number {
    return [...this.receiver.replicas.values()].reduce((sum, replica) => sum + replica.teleports, 0)
  }

  draw(frame: number, timeMs: number): void {
    this.receiver.update(timeMs)
    for (const [truth, entity] of this.player.live) {
      const replica = this.receiver.replicas.get(entity.id)
      if (!replica) continue
      // A vehicle is meant to be drawn where it is now, so a draw delay counts toward its error.
      const delayMs = entity.settings.preset === 'vehicle' ? 0 : replica.delayMs
      scale(this.metres, replica.position, 1 / this.receiver.unitsPerMetre)
      const path = this.paths.get(truth)
      path?.set(frame - truth.firstFrame, this.metres, delayMs)
      if (truth.orientations) path?.setOrientation(frame - truth.firstFrame, replica.orientation)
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
