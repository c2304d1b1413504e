import type { Pose } from '../../api/motion.js'
import { copy, createVector, dot, lerp, subtract } from '../../motion/vector.js'

/** The room clock's rate changes by 5% at most, so anything well beyond that is a jump. */
const MAX_DEVIATION = 0.06
/** Below this the error is a few millimetres, and the measure would mostly be of corrections. */
const LEAST_SPEED = 10

const moved = createVector()
const meanVelocity = createVector()

/** While the room clock is corrected, a replica moves a little faster or slower than its velocity says. */
export class Pace {
  private readonly position = createVector()
  private readonly velocity = createVector()
  private timeMs = Number.POSITIVE_INFINITY

  constructor(private readonly metre: number) {}

  /** How far the target has moved since the last call, as a share of what its velocity accounts for. */
  measure(target: Readonly<Pose>, timeMs: number): number {
    const elapsedS = (timeMs - this.timeMs) / 1000
    subtract(moved, target.position, this.position)
    lerp(meanVelocity, this.velocity, target.velocity, 0.5)
    copy(this.position, target.position)
    copy(this.velocity, target.velocity)
    this.timeMs = timeMs

    const speedSquared = dot(meanVelocity, meanVelocity)
    if (elapsedS <= 0 || speedSquared < (LEAST_SPEED * this.metre) ** 2) return 1
    const pace = dot(moved, meanVelocity) / (speedSquared * elapsedS)
    return Math.abs(pace - 1) <= MAX_DEVIATION ? pace : 1
  }
}
