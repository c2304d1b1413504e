import type { RigidBody } from '@dimforge/rapier3d-compat'
import type { Vec3 } from 'reckon-mesh'
import { Vector3 } from 'three'
import { Hands } from '../flight/hands.js'
import type { Piece, Yard } from './yard.js'

const DRIVE_M_PER_S = 7
const WANDER_M_PER_S = 3.5
const CARRY_M_PER_S = 14
const MAX_ACCELERATION = 35
/** Speed for each metre that is left to go. */
const APPROACH_PER_S = 5
const WANDER_LEG_S = 4

/** What this node's visitor does in the yard: drive the pusher, and carry one thing. */
export class Player {
  readonly hands = new Hands()
  /** Where the pointer is held down: the pusher drives there, or what is carried is brought there. */
  aim: Vec3 | undefined
  carried: Piece | undefined
  /** Drive at one thing after another, with nobody steering. */
  wandering = false
  private wanderedS = 0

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
    accelerate(body, this.wantedVelocity(dtS).setY(body.linvel().y), MAX_ACCELERATION * dtS)
    if (!this.carried?.shared.isLocal || !this.aim) return
    const held = this.carried.body
    accelerate(held, approach(held, this.aim, CARRY_M_PER_S), 3 * MAX_ACCELERATION * dtS)
    held.setAngvel(new Vector3().copy(held.angvel()).multiplyScalar(0.9), true)
  }

  private wantedVelocity(dtS: number): Vector3 {
    const { body } = this.yard.pusher
    if (this.aim && !this.carried) return approach(body, this.aim, DRIVE_M_PER_S)
    if (this.wandering) {
      this.wanderedS += dtS
      const loose = [...this.yard.pieces.values()].filter((piece) => piece.shape !== 'pusher')
      const leg = Math.floor(this.wanderedS / WANDER_LEG_S) * 7 + this.yard.room.id.charCodeAt(0)
      const goal = loose[leg % loose.length]
      if (goal) return approach(body, goal.shared.position, WANDER_M_PER_S)
    }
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
