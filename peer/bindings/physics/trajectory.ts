import type { Launch } from '../../../protocol/body-news.js'
import type { Pose } from '../../api/motion.js'
import { copyPose, createPose } from '../../motion/pose.js'
import { rotationBetween, turn } from '../../motion/quaternion.js'
import { addScaled, createVector, lerp } from '../../motion/vector.js'
import type { RigidBodyLike } from './body.js'
import type { GhostWorld, Obstacle } from './ghost-world.js'

/** A time this little past a step needs no further one. */
const ROUNDING_MS = 0.5

const rotation = createVector()

/**
 * Where the engine takes a body from a launch, if nothing but fixed things is in its way. It takes the steps that the
 * launch's sender takes, whatever this node's own are, since a bounce comes out differently with other steps.
 */
export class Trajectory {
  /** The pose after the last step, at the room time `endMs`. */
  readonly end = createPose()
  private readonly start = createPose()
  private steps = 0

  constructor(
    private readonly ghosts: GhostWorld,
    private readonly body: RigidBodyLike,
    readonly launch: Launch,
    public endMs: number,
  ) {
    copyPose(this.end, launch)
  }

  reaches(roomMs: number): boolean {
    return this.endMs + ROUNDING_MS >= roomMs
  }

  /** True if the body met one of the obstacles. */
  step(obstacles?: readonly Obstacle[]): boolean {
    const { force, stepS } = this.launch
    copyPose(this.start, this.end)
    this.steps += 1
    this.endMs += stepS * 1000
    return this.ghosts.step(this.body, this.end, force, stepS, obstacles)
  }

  /** Steps as far as it must. It cannot go back by more than a step. */
  poseAt(roomMs: number, out: Pose): Pose {
    while (!this.reaches(roomMs)) this.step()
    const { start, end } = this
    const beforeEndS = (this.endMs - roomMs) / 1000
    const share = 1 - beforeEndS / this.launch.stepS
    if (this.steps === 0) {
      addScaled(copyPose(out, end).position, end.position, end.velocity, -beforeEndS)
      return out
    }
    // Rates are not blended: halfway through a bounce they would be nothing.
    copyPose(out, share < 0.5 ? start : end)
    lerp(out.position, start.position, end.position, share)
    turn(
      out.orientation,
      start.orientation,
      rotationBetween(rotation, start.orientation, end.orientation),
      share,
    )
    return out
  }
}
