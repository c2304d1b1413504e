import type { RigidBody } from '@dimforge/rapier3d-compat'
import type { Vec3 } from 'reckon-mesh'
import { Vector3 } from 'three'
import { Hands } from '../flight/hands.js'
import { BALL_RADIUS_M, CORNER_M, GOAL, HALF_DEPTH_M, HALF_WIDTH_M, PUSHER } from './layout.js'
import type { Piece, Yard } from './yard.js'

const DRIVE_M_PER_S = 8
/** Slower than a visitor, who should be able to win. */
const AUTOPILOT_M_PER_S = 5.5
const CARRY_M_PER_S = 14
const MAX_ACCELERATION = 35
/** Speed for each metre that is left to go. */
const APPROACH_PER_S = 5
const TOUCHING_M = PUSHER.radiusM + BALL_RADIUS_M
const KICK = { reachM: TOUCHING_M + 0.8, metresPerS: 16, liftMPerS: 4.5, earlyS: 0.25, restS: 0.5 }
const LOB = { metresPerS: 5, liftMPerS: 8 }

/** What this node's visitor does in the yard: drive the pusher, kick the ball, and carry a crate. */
export class Player {
  readonly hands = new Hands()
  /** Where the pointer is held down: the pusher drives there, or what is carried is brought there. */
  aim: Vec3 | undefined
  carried: Piece | undefined
  /** Play the ball, with nobody steering. */
  isOnAutopilot = false
  /** A kick that is asked for a little too early waits this long for the ball. */
  private wantsKickS = 0
  private sinceKickS = 0

  constructor(private readonly yard: Yard) {}

  async pickUp(piece: Piece): Promise<void> {
    this.carried = piece
    const granted = await piece.shared.grab()
    if (!granted && this.carried === piece) this.letGo()
  }

  letGo(): void {
    this.carried?.shared.drop()
    this.carried = undefined
    this.aim = undefined
  }

  step(dtS: number): void {
    const { body } = this.yard.pusher
    accelerate(body, this.wantedVelocity().setY(body.linvel().y), MAX_ACCELERATION * dtS)
    this.wantsKickS = this.hands.take('jump') ? KICK.earlyS : this.wantsKickS - dtS
    this.sinceKickS += dtS
    if (this.wantsKickS > 0 && this.sinceKickS > KICK.restS) this.kick()
    if (!this.carried?.shared.isLocal || !this.aim) return
    const held = this.carried.body
    accelerate(held, approach(held, this.aim, CARRY_M_PER_S), 3 * MAX_ACCELERATION * dtS)
    held.setAngvel(new Vector3().copy(held.angvel()).multiplyScalar(0.9), true)
  }

  /** Lofts the ball straight away from the pusher, if it is within reach. One at a wall is lobbed back into play. */
  private kick(): void {
    const { ball, pusher } = this.yard
    const away = new Vector3().subVectors(ball.body.translation(), pusher.body.translation())
    if (away.length() > KICK.reachM) return
    const at = new Vector3().copy(ball.body.translation()).setY(0)
    const shot = away.setY(0).setLength(KICK.metresPerS).setY(KICK.liftMPerS)
    const lob = at.clone().setLength(-LOB.metresPerS).setY(LOB.liftMPerS)
    const isAtWall =
      Math.abs(at.z) > HALF_DEPTH_M - CORNER_M - BALL_RADIUS_M ||
      (Math.abs(at.x) > HALF_WIDTH_M - 1 && Math.abs(at.z) > GOAL.halfWidthM)
    ball.body.setLinvel(isAtWall && shot.dot(at) > 0 ? lob : shot, true)
    ball.shared.touch()
    this.wantsKickS = this.sinceKickS = 0
  }

  /** Gets behind the ball, round its side if need be, and then runs at it and shoots. */
  private autopilotsAim(): Vec3 {
    const { ball, pusher, attacks } = this.yard
    const at = new Vector3().copy(ball.shared.position).setY(0)
    const toGoal = new Vector3(attacks * (HALF_WIDTH_M + 1), 0, 0).sub(at).normalize()
    const toBall = at.clone().sub(pusher.shared.position).setY(0)
    const alignment = toBall.clone().normalize().dot(toGoal)
    const isStuck = this.sinceKickS > 4
    if (alignment > 0.93 || isStuck) {
      this.hands.press('jump')
      return at
    }
    const aside = new Vector3(-toGoal.z, 0, toGoal.x)
    const detour = alignment < 0 ? -Math.sign(aside.dot(toBall) || 1) * 1.5 * TOUCHING_M : 0
    return at.addScaledVector(toGoal, -1.6 * TOUCHING_M).addScaledVector(aside, detour)
  }

  private wantedVelocity(): Vector3 {
    const { body } = this.yard.pusher
    if (this.aim && !this.carried) return approach(body, this.aim, DRIVE_M_PER_S)
    if (this.isOnAutopilot) return approach(body, this.autopilotsAim(), AUTOPILOT_M_PER_S)
    const { x, z } = this.hands.direction
    return new Vector3(x, 0, z).clampLength(0, 1).multiplyScalar(DRIVE_M_PER_S)
  }
}

function approach(body: RigidBody, goal: Vec3, topSpeed: number): Vector3 {
  return new Vector3()
    .subVectors(goal, body.translation())
    .multiplyScalar(APPROACH_PER_S)
    .clampLength(0, topSpeed)
}

function accelerate(body: RigidBody, wanted: Vector3, mostChange: number): void {
  const change = wanted.sub(body.linvel()).clampLength(0, mostChange)
  // A body that is left alone can fall asleep.
  if (change.length() > 0.01) body.applyImpulse(change.multiplyScalar(body.mass()), true)
}
