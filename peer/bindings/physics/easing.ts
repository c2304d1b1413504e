import type { Pose } from '../../api/motion.js'
import { copyPose } from '../../motion/pose.js'
import { rotationBetween, turn } from '../../motion/quaternion.js'
import { add, copy, createVector, length, scale, subtract, ZERO } from '../../motion/vector.js'

/** In this time an offset shrinks to 1/e of itself, but no faster than the top speed. */
const EASING_S = 0.05
const TOP_SPEED_M_PER_S = 70
const NEGLIGIBLE = 1e-4

/** A flying body is placed where news says that it is. What is drawn stays behind by an offset, which dies away. */
export class Easing {
  readonly offset = createVector()
  private readonly rotation = createVector()

  constructor(private readonly metre: number) {}

  get isOver(): boolean {
    return length(this.offset) / this.metre + length(this.rotation) < NEGLIGIBLE
  }

  start(drawn: Readonly<Pose>, body: Readonly<Pose>): void {
    subtract(this.offset, drawn.position, body.position)
    rotationBetween(this.rotation, body.orientation, drawn.orientation)
  }

  stop(): void {
    copy(this.offset, ZERO)
    copy(this.rotation, ZERO)
  }

  step(dtS: number): void {
    const mostShare = (TOP_SPEED_M_PER_S * this.metre * dtS) / length(this.offset)
    const kept = 1 - Math.min(1 - Math.exp(-dtS / EASING_S), mostShare)
    scale(this.offset, this.offset, kept)
    scale(this.rotation, this.rotation, kept)
  }

  apply(drawn: Pose, body: Readonly<Pose>): void {
    copyPose(drawn, body)
    if (this.isOver) return
    add(drawn.position, body.position, this.offset)
    turn(drawn.orientation, body.orientation, this.rotation, 1)
  }
}
