import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import { assert } from '../../api/error.js'
import { aim, BLEND_SIZE, isTwisting, type Moment, place } from '../../motion/blend.js'
import * as packed from '../../motion/packed.js'
import { createPose } from '../../motion/pose.js'
import { isZero } from '../../motion/vector.js'
import type { Playback } from './playback.js'

const { at, load, store } = packed

// How a seat is drawn in the next frame.
const BY_PLAYBACK = 0
const WHOLE_POSE = 1
/** Its angular velocity no longer changes. */
const STEADY_SPIN = 2
const POSITION_ONLY = 3

// One seat's results.
const POSITION = 0
const VELOCITY = 3
const SPIN = 6
const ORIENTATION = 9
const RESULT_SIZE = 13

const FIRST_SEATS = 16
/** Few enough for their results to stay in the processor's cache. */
const SEATS_PER_ROUND = 128

const scratch = createPose()
const results = new Float64Array(SEATS_PER_ROUND * RESULT_SIZE)

/**
 * Draws all of a room's replicas. Reaching a playback's numbers through its handle takes half a dozen cache
 * misses, which at 10,000 replicas is most of a frame. So playbacks keep copies of their blends here, side by side.
 */
export class PoseBatch {
  /** The frame last drawn. */
  readonly frame: Moment = { roomMs: -Infinity }
  private readonly seats = new Map<object, number>()
  // All of these are indexed by seat.
  private readonly entities: object[] = []
  private readonly playbacks: Playback[] = []
  private readonly modes: number[] = []
  private readonly positions: Vec3[] = []
  private readonly velocities: Vec3[] = []
  private readonly orientations: Quat[] = []
  private readonly spins: Vec3[] = []
  private blends = new Float64Array(FIRST_SEATS * BLEND_SIZE)

  /** Sets which playback, if any, is drawn for an entity. */
  list(entity: object, playback: Playback | undefined): void {
    const seat = this.seats.get(entity)
    if (seat !== undefined && this.playbacks[seat] === playback) return
    if (seat !== undefined) this.unseat(entity, seat)
    if (!playback) return
    if (this.playbacks.length * BLEND_SIZE === this.blends.length) this.grow()
    this.seat(entity, playback, this.playbacks.length)
  }

  draw(roomMs: number): void {
    const { frame, modes } = this
    // An earlier time may fall within a correction that was over.
    if (roomMs < frame.roomMs) for (const playback of this.playbacks) playback.refresh()
    frame.roomMs = roomMs
    for (let first = 0; first < modes.length; first += SEATS_PER_ROUND) {
      const end = Math.min(first + SEATS_PER_ROUND, modes.length)
      this.compute(first, end)
      this.deliver(first, end)
    }
  }

  private compute(first: number, end: number): void {
    const { blends, modes, frame } = this
    for (let seat = first; seat < end; seat++) {
      if (modes[seat] === BY_PLAYBACK) continue
      const result = (seat - first) * RESULT_SIZE
      place(blends, seat * BLEND_SIZE, frame, scratch)
      store(results, result + POSITION, scratch.position)
      store(results, result + VELOCITY, scratch.velocity)
      if (modes[seat] === POSITION_ONLY) continue
      aim(blends, seat * BLEND_SIZE, frame, scratch)
      store(results, result + SPIN, scratch.angularVelocity)
      store(results, result + ORIENTATION, scratch.orientation)
      results[result + ORIENTATION + 3] = scratch.orientation.w
    }
  }

  /** A loop of its own, short enough for the processor to wait on many users' vectors at once. */
  private deliver(first: number, end: number): void {
    const { modes } = this
    for (let seat = first; seat < end; seat++) {
      if (modes[seat] === BY_PLAYBACK) {
        this.playbacks[seat]?.update(this.frame.roomMs)
        continue
      }
      const result = (seat - first) * RESULT_SIZE
      load(this.positions[seat] as Vec3, results, result + POSITION)
      load(this.velocities[seat] as Vec3, results, result + VELOCITY)
      if (modes[seat] === POSITION_ONLY) continue
      const orientation = this.orientations[seat] as Quat
      load(orientation, results, result + ORIENTATION)
      orientation.w = at(results, result + ORIENTATION + 3)
      if (modes[seat] === STEADY_SPIN) continue
      const spin = load(this.spins[seat] as Vec3, results, result + SPIN)
      if (isTwisting(this.blends, seat * BLEND_SIZE, this.frame)) continue
      modes[seat] = isZero(spin) ? POSITION_ONLY : STEADY_SPIN
    }
  }

  private seat(entity: object, playback: Playback, seat: number): void {
    this.seats.set(entity, seat)
    this.entities[seat] = entity
    this.playbacks[seat] = playback
    this.positions[seat] = playback.drawn.position
    this.velocities[seat] = playback.drawn.velocity
    this.orientations[seat] = playback.drawn.orientation
    this.spins[seat] = playback.drawn.angularVelocity
    playback.onChange = (blend) => {
      this.modes[seat] = blend ? WHOLE_POSE : BY_PLAYBACK
      if (blend) this.blends.set(blend, seat * BLEND_SIZE)
    }
    playback.refresh()
  }

  /** The last playback moves into the gap. */
  private unseat(entity: object, seat: number): void {
    const { entities, playbacks, modes, positions, velocities, orientations, spins } = this
    const [leaving, last, lastEntity] = [playbacks[seat], playbacks.at(-1), entities.at(-1)]
    assert(leaving && last && lastEntity, 'a listed entity has a seat')
    this.seat(lastEntity, last, seat)
    leaving.onChange = undefined
    this.seats.delete(entity)
    for (const list of [entities, playbacks, modes, positions, velocities, orientations, spins]) list.pop()
  }

  private grow(): void {
    const blends = new Float64Array(2 * this.blends.length)
    blends.set(this.blends)
    this.blends = blends
  }
}
