import type { Vec3 } from '../../peer/exports.js'

const ACCELERATION = 8
const MIN_SPEED = 2
const MAX_SPEED = 7
const MEAN_DECISION_S = 2

/** Runs about a square like a player: picks a heading and a speed, holds them a while, then picks again. */
export class Wanderer {
  readonly position: Vec3
  readonly velocity: Vec3 = { x: 0, y: 0, z: 0 }
  private readonly wanted = { x: 0, z: 0 }
  private decideInS = 0

  constructor(
    private readonly sideM: number,
    private readonly random: () => number,
  ) {
    this.position = { x: random() * sideM, y: 0, z: random() * sideM }
  }

  step(dtS: number): void {
    const { position, velocity, wanted } = this
    this.decideInS -= dtS
    if (this.decideInS <= 0) this.decide()
    const gap = Math.hypot(wanted.x - velocity.x, wanted.z - velocity.z)
    const share = Math.min(1, (ACCELERATION * dtS) / (gap || 1))
    for (const axis of ['x', 'z'] as const) {
      const change = (wanted[axis] - velocity[axis]) * share
      position[axis] += (velocity[axis] + change / 2) * dtS
      velocity[axis] += change
      if (position[axis] < 0) wanted[axis] = Math.abs(wanted[axis])
      if (position[axis] > this.sideM) wanted[axis] = -Math.abs(wanted[axis])
    }
  }

  private decide(): void {
    const heading = this.random() * 2 * Math.PI
    const speed = MIN_SPEED + this.random() * (MAX_SPEED - MIN_SPEED)
    this.wanted.x = speed * Math.cos(heading)
    this.wanted.z = speed * Math.sin(heading)
    this.decideInS = MEAN_DECISION_S * (0.25 + 1.5 * this.random())
  }
}
