import type { Vec3 } from '../../../protocol/geometry.js'
import { type Pdu, TELEPORT_RANGE } from '../../../protocol/pdu.js'
import type { Pose } from '../../api/motion.js'
import { copyPose, createPose } from '../../motion/pose.js'
import { predict } from '../../motion/shadow.js'
import { shifted, shiftPdu } from '../../motion/shift.js'
import { createKnot, fitRates, interpolate, type Knot, ratesBetween } from '../../motion/spline.js'

/** Enough for the longest explicit delay at three knots a frame. Beyond it the oldest are forgotten. */
const MAX_KNOTS = 1024
/** How long before a PDU's first knot a prediction gives way to the spline: as a share of its hold, or if it has no path. */
const LEAD_IN_SHARE = 0.4
const BARE_LEAD_IN_MS = 600

interface PathKnot extends Knot {
  /** The owner's count of teleports. The path jumps where it changes. */
  readonly teleports: number
  /** Whether it is part of a PDU's path, and so takes its rates from its neighbours. */
  readonly isOnPath: boolean
  readonly leadInMs: number
  /** Set where nothing is known of the way to the next knot but this PDU's prediction. */
  follows: Pdu | undefined
  /** Where that prediction gives way to the spline, if not at once. */
  leadIn?: Knot
}

/**
 * All that a node knows of where an entity has been. Where PDUs brought their path, that is a spline through it. In
 * between and after, it is their prediction, which the owner's silence vouches for to within a threshold.
 */
export class KnownPath {
  /** By time; never empty. */
  private knots: PathKnot[] = []

  constructor(first: Pdu) {
    this.add(first)
  }

  /** PDUs may come in any order, and more than once. */
  add(pdu: Pdu): void {
    const added = knotsOf(pdu)
    const firstMs = added[0]?.timeMs ?? pdu.timeMs
    const earlier = this.knots.filter(({ timeMs }) => timeMs < firstMs)
    const later = this.knots.filter(({ timeMs }) => timeMs >= pdu.timeMs)
    // A later PDU's path starts with this one's pose, and knows the way on.
    if (later[0]?.timeMs === pdu.timeMs) added.pop()
    const knots = [...earlier, ...added, ...later]
    const end = Math.min(earlier.length + added.length + 1, knots.length)
    for (let index = Math.max(earlier.length - 1, 0); index < end; index++) fit(knots, index)
    this.knots = knots.slice(-MAX_KNOTS)
  }

  /** Makes way for a new owner's word. */
  dropFrom(roomMs: number): void {
    this.knots = this.knots.filter(({ timeMs }, index) => timeMs < roomMs || index === 0)
  }

  dropBefore(roomMs: number): void {
    this.knots.splice(0, this.indexAt(roomMs))
  }

  shift(shiftMs: number): void {
    this.knots = this.knots.map((knot) => ({
      ...shifted(knot, shiftMs),
      follows: knot.follows && shiftPdu(knot.follows, shiftMs),
      leadIn: knot.leadIn && shifted(knot.leadIn, shiftMs),
    }))
  }

  teleportsAt(roomMs: number): number {
    return this.knots[this.indexAt(roomMs)]?.teleports ?? 0
  }

  /** Before the first knot, that is where the entity is. Allocates nothing. */
  poseAt(roomMs: number, out: Pose): Pose {
    const index = this.indexAt(roomMs)
    const knot = this.knots[index] as PathKnot
    const next = this.knots[index + 1]
    const from = knot.leadIn ?? knot
    if (next?.teleports === knot.teleports && roomMs >= from.timeMs)
      return interpolate(from, next, roomMs, out)
    return knot.follows ? predict(knot.follows, Math.max(roomMs, knot.timeMs), out) : copyPose(out, knot)
  }

  /** The positions of the knots between two times. */
  positionsBetween(fromMs: number, toMs: number): Vec3[] {
    return this.knots.filter(({ timeMs }) => timeMs > fromMs && timeMs < toMs).map(({ position }) => position)
  }

  /** The last knot at or before a time, or else the first. */
  private indexAt(roomMs: number): number {
    let index = this.knots.length - 1
    while (index > 0 && (this.knots[index] as PathKnot).timeMs > roomMs) index--
    return index
  }
}

function knotsOf(pdu: Pdu): PathKnot[] {
  const { path, teleports, timeMs, position, orientation, velocity, angularVelocity } = pdu
  const before = path?.endsInJump ? (teleports + TELEPORT_RANGE - 1) % TELEPORT_RANGE : teleports
  const points = path?.points ?? []
  const leadInMs = path && points.length > 0 ? LEAD_IN_SHARE * path.holdMs : BARE_LEAD_IN_MS
  const knots = points.map(
    (point): PathKnot => ({
      ...createKnot(point),
      teleports: before,
      isOnPath: true,
      leadInMs,
      follows: undefined,
    }),
  )
  const isOnPath = points.length > 0
  return [
    ...knots,
    { timeMs, position, orientation, velocity, angularVelocity, teleports, isOnPath, leadInMs, follows: pdu },
  ]
}

/** Works out how the path arrives at a knot and leaves it. */
function fit(knots: PathKnot[], index: number): void {
  const knot = knots[index] as PathKnot
  const [before, after] = [knots[index - 1], knots[index + 1]].map((other) =>
    other?.teleports === knot.teleports ? other : undefined,
  )
  const leadInMs = after ? after.timeMs - after.leadInMs : -Infinity
  knot.leadIn =
    knot.follows && leadInMs > knot.timeMs
      ? { timeMs: leadInMs, ...predict(knot.follows, leadInMs, createPose()) }
      : undefined
  if (!knot.isOnPath) return
  const arrivesFrom = before?.leadIn ?? before
  const leavesFor = knot.leadIn ? undefined : after
  // `hold` says nothing of how fast the entity was going.
  const ownRates = knot.follows?.predictor === 'hold' ? undefined : knot.follows
  const { velocity, angularVelocity } = ownRates ?? (arrivesFrom ? ratesBetween(arrivesFrom, knot) : knot)
  fitRates(arrivesFrom, Object.assign(knot, { velocity, angularVelocity }), leavesFor)
}
