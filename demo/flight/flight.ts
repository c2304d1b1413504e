import type { Quat, Vec3 } from 'reckon-mesh'
import { ARENA_RADIUS_M, along, clamp, easing, type Flat, HOVER_HEIGHT_M, turnBetween } from './geometry.js'

/** What a pilot asks of a craft for one step. */
export interface Command {
  heading: number
  /** From 0 to 1. */
  throttle: number
  /** Sideways, from -1 to 1. */
  sway: number
  jump: boolean
}

const TOP_SPEED = 13
const MAX_TURN_RATE = 3
const JUMP_SPEED = 9
const GRAVITY = 22
const CRAFT_RADIUS_M = 0.9
const BOUNCE = 0.4

/** The true motion of one hovering craft. It knows nothing of the network. */
export class Flight {
  readonly position: Vec3
  readonly velocity: Vec3 = { x: 0, y: 0, z: 0 }
  /** The radius of a round wall at the centre, which can be left but not entered. 0 while there is none. */
  centreWallM = 0
  private turnRate = 0

  constructor(
    start: Flat,
    public heading: number,
  ) {
    this.position = { x: start.x, y: HOVER_HEIGHT_M, z: start.z }
  }

  get airborne(): boolean {
    return this.position.y > HOVER_HEIGHT_M
  }

  /** Its heading, and then a bank into the turn. */
  get orientation(): Quat {
    const halfYaw = this.heading / 2
    const halfBank = this.turnRate * 0.08
    return {
      x: Math.sin(halfYaw) * Math.sin(halfBank),
      y: Math.sin(halfYaw) * Math.cos(halfBank),
      z: Math.cos(halfYaw) * Math.sin(halfBank),
      w: Math.cos(halfYaw) * Math.cos(halfBank),
    }
  }

  /** Returns true on take-off and on landing, the two states that other nodes must not miss. */
  step(command: Command, dtS: number): boolean {
    const wasAirborne = this.airborne
    const wasOutsideWall = Math.hypot(this.position.x, this.position.z) >= this.centreWallM
    this.steer(command, dtS)
    this.position.x += this.velocity.x * dtS
    this.position.z += this.velocity.z * dtS
    this.bounceOffCircle(ARENA_RADIUS_M - CRAFT_RADIUS_M, 'inside')
    if (this.centreWallM > 0 && wasOutsideWall)
      this.bounceOffCircle(this.centreWallM + CRAFT_RADIUS_M, 'outside')
    if (command.jump && !wasAirborne) this.velocity.y = JUMP_SPEED
    if (command.jump || wasAirborne) this.fall(dtS)
    return this.airborne !== wasAirborne
  }

  /** Keeps the craft on one side of a round wall about the arena's centre. */
  private bounceOffCircle(radiusM: number, side: 'inside' | 'outside'): void {
    const { position, velocity } = this
    const fromCentreM = Math.hypot(position.x, position.z)
    const sign = side === 'inside' ? 1 : -1
    if (fromCentreM === 0 || (fromCentreM - radiusM) * sign <= 0) return

    const outward = { x: position.x / fromCentreM, z: position.z / fromCentreM }
    position.x = outward.x * radiusM
    position.z = outward.z * radiusM
    const outwardSpeed = velocity.x * outward.x + velocity.z * outward.z
    if (outwardSpeed * sign <= 0) return
    velocity.x -= (1 + BOUNCE) * outwardSpeed * outward.x
    velocity.z -= (1 + BOUNCE) * outwardSpeed * outward.z
  }

  private steer({ heading, throttle, sway }: Command, dtS: number): void {
    const wantedTurnRate = clamp(turnBetween(this.heading, heading) * 4, -MAX_TURN_RATE, MAX_TURN_RATE)
    this.turnRate += (wantedTurnRate - this.turnRate) * easing(12, dtS)
    this.heading += this.turnRate * dtS

    const ahead = along(this.heading, throttle * TOP_SPEED)
    const aside = along(this.heading + Math.PI / 2, sway * TOP_SPEED)
    const grip = easing(3.5, dtS)
    this.velocity.x += (ahead.x + aside.x - this.velocity.x) * grip
    this.velocity.z += (ahead.z + aside.z - this.velocity.z) * grip
  }

  private fall(dtS: number): void {
    this.position.y += this.velocity.y * dtS - (GRAVITY * dtS * dtS) / 2
    this.velocity.y -= GRAVITY * dtS
    if (this.airborne) return
    this.position.y = HOVER_HEIGHT_M
    this.velocity.y = 0
  }
}
