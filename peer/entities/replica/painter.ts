import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import * as packed from '../../motion/packed.js'
import { aim, BLEND_SIZE, isTwisting, type Moment, place } from '../../motion/packed-blend.js'
import { createPose } from '../../motion/pose.js'
import { isZero } from '../../motion/vector.js'
import type { Track } from './track.js'

const { at, load, store } = packed

// How a seat is drawn in the next frame.
const BY_TRACK = 0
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
 * Draws all of a room's replicas. Reaching a track's numbers through its handle takes half a dozen cache
 * misses, which at 10,000 replicas is most of a frame. So tracks keep copies of their blends here, side by side.
 */
export class Painter {
  /** The frame last drawn. */
  readonly frame: Moment = { roomMs: -Infinity }
  private readonly byOwner = new Map<object, Track>()
  // All of these are indexed by seat.
  private readonly tracks: Track[] = []
  private readonly modes: number[] = []
  private readonly positions: Vec3[] = []
  private readonly velocities: Vec3[] = []
  private readonly orientations: Quat[] = []
  private readonly spins: Vec3[] = []
  private blends = new Float64Array(FIRST_SEATS * BLEND_SIZE)

  /** Sets which track, if any, is drawn for an entity. */
  list(owner: object, track: Track | undefined): void {
    const listed = this.byOwner.get(owner)
    if (listed === track) return
    if (listed) this.unseat(listed)
    this.byOwner.delete(owner)
    if (!track) return
    this.byOwner.set(owner, track)
    if (this.tracks.length * BLEND_SIZE === this.blends.length) this.grow()
    this.seat(track, this.tracks.length)
  }

  /** Takes a track's blend, or with none, leaves the drawing to the track. */
  paint(seat: number, blend: Float64Array | undefined): void {
    this.modes[seat] = blend ? WHOLE_POSE : BY_TRACK
    if (blend) this.blends.set(blend, seat * BLEND_SIZE)
  }

  draw(roomMs: number): void {
    const { frame, modes } = this
    // An earlier time may fall within a correction that was over.
    if (roomMs < frame.roomMs) for (const track of this.tracks) track.refresh()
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
      if (modes[seat] === BY_TRACK) continue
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
      if (modes[seat] === BY_TRACK) {
        this.tracks[seat]?.update(this.frame.roomMs)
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

  private seat(track: Track, seat: number): void {
    this.tracks[seat] = track
    this.positions[seat] = track.drawn.position
    this.velocities[seat] = track.drawn.velocity
    this.orientations[seat] = track.drawn.orientation
    this.spins[seat] = track.drawn.angularVelocity
    track.sit(this, seat)
  }

  /** The last track moves into the gap. */
  private unseat(track: Track): void {
    const last = this.tracks.at(-1)
    if (last) this.seat(last, track.seat)
    track.sit(undefined, -1)
    for (const list of [
      this.tracks,
      this.modes,
      this.positions,
      this.velocities,
      this.orientations,
      this.spins,
    ])
      list.pop()
  }

  private grow(): void {
    const blends = new Float64Array(2 * this.blends.length)
    blends.set(this.blends)
    this.blends = blends
  }
}
