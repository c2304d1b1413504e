import type { Vec3 } from 'reckon-mesh'
import { along, clamp, easing, type Flat, headingTo } from '../../flight/geometry.js'
import { effortOf, NOWHERE, turnToward } from './heading.js'
import { GRAVITY } from './layout.js'
import { deflect, floorUnder, pushOut, type Round, type Solid, wayOut } from './solids.js'

export const RUN_M_PER_S = 6
/** The effort at which a character walks. */
export const WALKING = 0.38
const JUMP_M_PER_S = 8
const RADIUS_M = 0.38
export const FOOT_RADIUS_M = 0.9 * RADIUS_M
const GROUND_ACCELERATION = 50
const AIR_ACCELERATION = 14
const TURN_PER_S = 14
const NUDGE_PER_S = 12

/** How a character gets about on foot. It starts and stops almost at once, which is what prediction is bad at. */
export class Gait {
  readonly velocity: Vec3 = { x: 0, y: 0, z: 0 }
  heading = Math.PI
  isGrounded = true
  /** What it stands on, if that is not the ground. */
  floor: Solid | undefined
  /** Whether something stood squarely in its way in the last step. */
  isBlocked = false

  /** The position is that of the feet. */
  constructor(readonly position: Vec3) {}

  step(direction: Flat, jump: boolean, solids: readonly Solid[], dtS: number): void {
    const { position, velocity } = this
    this.accelerate(direction, dtS)
    this.heading += turnToward(this.heading, direction, TURN_PER_S * dtS)
    if (jump && this.isGrounded) this.leap({ ...velocity, y: JUMP_M_PER_S })

    const speed = Math.hypot(velocity.x, velocity.z)
    position.x += velocity.x * dtS
    position.z += velocity.z * dtS
    deflect(velocity, pushOut(position, RADIUS_M, solids))
    this.isBlocked = Math.hypot(velocity.x, velocity.z) < 0.7 * speed
    this.fall(solids, dtS)
  }

  leap(velocity: Vec3): void {
    Object.assign(this.velocity, velocity)
    this.isGrounded = false
    this.floor = undefined
  }

  /** Eases out of something that another node moves. A hard push would pass on each correction of that replica. */
  giveWayTo(other: Round, dtS: number): void {
    const push = wayOut(this.position, RADIUS_M, other)
    if (!push || this.position.y > other.top) return
    this.position.x += push.x * easing(NUDGE_PER_S, dtS)
    this.position.z += push.z * easing(NUDGE_PER_S, dtS)
  }

  private accelerate(direction: Flat, dtS: number): void {
    const wanted = along(headingTo(NOWHERE, direction), effortOf(direction) * RUN_M_PER_S)
    const change = { x: wanted.x - this.velocity.x, z: wanted.z - this.velocity.z }
    const most = (this.isGrounded ? GROUND_ACCELERATION : AIR_ACCELERATION) * dtS
    const share = clamp(most / Math.hypot(change.x, change.z), 0, 1)
    this.velocity.x += change.x * share
    this.velocity.z += change.z * share
  }

  private fall(solids: readonly Solid[], dtS: number): void {
    const { position, velocity } = this
    const floor = floorUnder(position, FOOT_RADIUS_M, solids)
    const floorY = floor?.top ?? 0
    velocity.y -= GRAVITY * dtS
    position.y += velocity.y * dtS
    // Feet keep to a floor that sinks a little, such as a crate that settles.
    const gripM = this.isGrounded ? 0.2 : 0
    this.isGrounded = velocity.y <= 0 && position.y <= floorY + gripM
    this.floor = this.isGrounded ? floor : undefined
    if (!this.isGrounded) return
    position.y = floorY
    velocity.y = 0
  }
}
