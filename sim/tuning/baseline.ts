import { addScaled, copy, createVector, subtract } from '../../peer/motion/vector.js'
import type { Vec3 } from '../../protocol/geometry.js'
import { LinkModel, resolveLink } from '../link-model.js'
import { createRandom } from '../random.js'
import { type EntityFrames, FRAME_MS, FRAMES_PER_S, type Frames, vectorAt } from '../traces/resample.js'
import { DrawnPath } from './accuracy.js'
import type { Outcome, PlayOptions } from './play.js'
import { TrafficMeter } from './traffic.js'

const HEADER_BYTES = 3
/** An id, and position and velocity in 16 bits an axis. The rounding is not charged to its error. */
const ENTITY_BYTES = 13
/** The three smallest parts of a quaternion, in 32 bits. */
const ORIENTATION_BYTES = 4
/** An acceleration in 16 bits an axis. */
const ACCELERATION_BYTES = 6
export const BLEND_S = 0.1

/** How the baseline runs. Its clocks are always perfect. */
export interface FixedRateOptions extends Pick<PlayOptions, 'link' | 'seed'> {
  /** Default 20. */
  snapshotsPerS?: number
  /** Whether to charge for the orientations that the frames have. Default false. */
  orientation?: boolean
  /** Further bytes that each entity takes in a snapshot. Default 0. */
  extraBytes?: number
  /** For each entity, the acceleration that a snapshot of each frame carries. By default there is none. */
  accelerations?: readonly Float64Array[]
}

/** What a game without dead reckoning does: snapshots at a fixed rate, extrapolated in a line and blended. */
export function playFixedRate(
  frames: Frames,
  options: FixedRateOptions = {},
): Outcome & { arrivals: Int32Array[] } {
  const { link = 'typical', seed = 1, snapshotsPerS = 20, orientation = false, accelerations } = options
  const payloadBytes = new Float64Array(frames.frameCount).fill(HEADER_BYTES)
  for (const { firstFrame, frameCount, orientations } of frames.entities) {
    const bytes =
      ENTITY_BYTES +
      (options.extraBytes ?? 0) +
      (accelerations ? ACCELERATION_BYTES : 0) +
      (orientation && orientations ? ORIENTATION_BYTES : 0)
    for (let frame = firstFrame; frame < firstFrame + frameCount; frame++) {
      payloadBytes[frame] = (payloadBytes[frame] ?? 0) + bytes
    }
  }

  const meter = new TrafficMeter(frames.frameCount)
  const links = ['there', 'back'].map(
    (way) => new LinkModel(resolveLink(link), createRandom(`${seed}:${way}`)),
  )
  /** By way and frame: the frame of the newest snapshot that arrives just then, or −1. */
  const arrivals = links.map((way) => {
    const arrivals = new Int32Array(frames.frameCount).fill(-1)
    for (let count = 0, frame = 0; frame < frames.frameCount; ) {
      meter.count(frame, payloadBytes[frame] ?? 0)
      const delayMs = way.transit(frame * FRAME_MS)
      if (delayMs !== undefined) arrivals[frame + Math.max(1, Math.ceil(delayMs / FRAME_MS))] = frame
      frame = Math.round((++count * FRAMES_PER_S) / snapshotsPerS)
    }
    return arrivals
  })
  const paths = arrivals.flatMap((way) =>
    frames.entities.map((truth, index) => drawSnapshots(truth, way, accelerations?.[index])),
  )
  return { traffic: meter.rates(links.length), paths, arrivals }
}

function drawSnapshots(truth: EntityFrames, arrivals: Int32Array, accelerations?: Float64Array): DrawnPath {
  const path = new DrawnPath(truth)
  const replica = new SnapshotReplica(truth, accelerations)
  for (let index = 0; index < truth.frameCount; index++) {
    const arrived = (arrivals[truth.firstFrame + index] ?? -1) - truth.firstFrame
    if (arrived > replica.snapshot) replica.receive(arrived, index)
    if (replica.snapshot >= 0) path.set(index, replica.draw(index))
  }
  return path
}

/** Times are indices into the entity's own frames. */
class SnapshotReplica {
  snapshot = -1
  private blendStart = 0
  private readonly position = createVector()
  private readonly velocity = createVector()
  private readonly acceleration = createVector()
  private readonly offset = createVector()
  private readonly offsetRate = createVector()

  constructor(
    private readonly truth: EntityFrames,
    private readonly accelerations?: Float64Array,
  ) {}

  /** The blend starts at the frame last drawn, so the correction already shows in this one. */
  receive(snapshot: number, now: number): void {
    const isFirst = this.snapshot < 0
    this.snapshot = snapshot
    this.blendStart = now - 1
    if (isFirst) return
    copy(this.offset, this.position)
    copy(this.offsetRate, this.velocity)
    this.extrapolate(this.blendStart)
    subtract(this.offset, this.offset, this.position)
    subtract(this.offsetRate, this.offsetRate, this.velocity)
  }

  draw(now: number): Readonly<Vec3> {
    const { position, velocity, offset, offsetRate } = this
    this.extrapolate(now)
    const u = Math.min(1, (now - this.blendStart) / FRAMES_PER_S / BLEND_S)
    addScaled(position, position, offset, 2 * u ** 3 - 3 * u ** 2 + 1)
    addScaled(position, position, offsetRate, (u ** 3 - 2 * u ** 2 + u) * BLEND_S)
    addScaled(velocity, velocity, offset, (6 * u ** 2 - 6 * u) / BLEND_S)
    addScaled(velocity, velocity, offsetRate, 3 * u ** 2 - 4 * u + 1)
    return position
  }

  private extrapolate(to: number): void {
    vectorAt(this.position, this.truth.positions, this.snapshot)
    vectorAt(this.velocity, this.truth.velocities, this.snapshot)
    const t = (to - this.snapshot) / FRAMES_PER_S
    addScaled(this.position, this.position, this.velocity, t)
    if (!this.accelerations) return
    // The term is ½At²/(1 + t), so that an acceleration fades when no snapshot follows.
    vectorAt(this.acceleration, this.accelerations, this.snapshot)
    addScaled(this.position, this.position, this.acceleration, (t * t) / (2 * (1 + t)))
    addScaled(this.velocity, this.velocity, this.acceleration, (t * (2 + t)) / (2 * (1 + t) ** 2))
  }
}
