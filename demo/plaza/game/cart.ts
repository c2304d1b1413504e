import type { Entity, Room, Vec3 } from 'reckon-mesh'
import { along, clamp, easing, type Flat } from '../../flight/geometry.js'
import { inBackground } from '../../game/background.js'
import { effortOf, facing, headingOf, turnToward } from './heading.js'
import { CART_HOME, FIXED_SOLIDS, LIFT } from './layout.js'
import { deflect, pushOut, type Round } from './solids.js'

/** In the cart's frame. The first is the driver's. */
export const SEATS: readonly Vec3[] = [
  { x: -0.43, y: 0.52, z: -0.1 },
  { x: 0.43, y: 0.52, z: -0.1 },
  { x: -0.43, y: 0.72, z: 0.9 },
  { x: 0.43, y: 0.72, z: 0.9 },
]
export const DRIVERS_SEAT = 0

const RADIUS_M = 1.4
const TOP_M_PER_S = 10
const ACCELERATION = 8
const FULL_LOCK = 0.6
/** The cart keeps off the lift wherever that is. */
const SOLIDS = [...FIXED_SOLIDS, { ...LIFT, top: 1 }]

/**
 * The cart. It has inertia, so it keeps the preset `vehicle`. Its driver owns it and holds its lock, and each other
 * seat is a claim. It is a scene object, so it outlives its driver, and its riders stay on it.
 */
export class Cart {
  readonly entity: Entity

  constructor(
    private readonly room: Room,
    /** Whether some character sits there. One whose player is reloading holds no claim, but keeps its seat. */
    private readonly isSatIn: (seat: number) => boolean,
  ) {
    this.entity = room.declare('cart', { kind: 'cart', position: CART_HOME, channels: { steer: 0 } })
    room.configureKind('cart', { channelThresholds: { steer: 0.15 } })
  }

  get hasDriver(): boolean {
    return this.room.isLocked(this.entity) || this.isSatIn(DRIVERS_SEAT)
  }

  get speed(): number {
    return Math.hypot(this.entity.velocity.x, this.entity.velocity.z)
  }

  get outline(): Round {
    const { x, z } = this.entity.position
    return { x, z, radius: RADIUS_M - 0.15, top: 1.2 }
  }

  /** The seat that the next to get in would take. Undefined if it is full. */
  get freeSeat(): number | undefined {
    if (!this.hasDriver) return DRIVERS_SEAT
    const seat = SEATS.findIndex(
      (_, index) => index !== DRIVERS_SEAT && !this.room.isTaken(keyOf(index)) && !this.isSatIn(index),
    )
    return seat < 0 ? undefined : seat
  }

  /** Of nodes that ask for one seat at once, one is told true. */
  reserve(seat: number): Promise<boolean> {
    return seat === DRIVERS_SEAT
      ? this.room.requestOwnership(this.entity, { lock: true })
      : this.room.claim(keyOf(seat), { releaseOnLeave: true })
  }

  vacate(seat: number): void {
    inBackground(
      seat === DRIVERS_SEAT ? this.room.lockOwnership(this.entity, false) : this.room.release(keyOf(seat)),
    )
  }

  /** Turns toward a direction and drives that way, or with none rolls to a stop. Only its owner moves it. */
  step(direction: Flat, dtS: number): void {
    const { entity } = this
    if (!entity.isMine || (this.speed === 0 && effortOf(direction) === 0)) return
    const most = ACCELERATION * dtS
    const speed = this.speed + clamp(effortOf(direction) * TOP_M_PER_S - this.speed, -most, most)

    let heading = headingOf(entity.orientation)
    let steer = Number(entity.channels.steer) || 0
    steer += (turnToward(heading, direction, FULL_LOCK) - steer) * easing(10, dtS)
    // It turns a little even at a standstill, so that it needs no reverse gear to leave a wall.
    heading += steer * (2 + 0.25 * speed) * dtS

    const velocity = { ...along(heading, speed), y: 0 }
    const position = {
      x: entity.position.x + velocity.x * dtS,
      y: 0,
      z: entity.position.z + velocity.z * dtS,
    }
    deflect(velocity, pushOut(position, RADIUS_M, SOLIDS))
    entity.move({ position, velocity, orientation: facing(heading), channels: { steer } })
  }
}

function keyOf(seat: number): string {
  return `seat-${seat}`
}
