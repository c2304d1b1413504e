import type { Flat } from './geometry.js'

export type Action = 'jump' | 'fire'

const AUTOPILOT_AFTER_S = 2.5

/** What the visitor is asking for, by whatever device. */
export class Hands {
  /** While a thumb is on the stick, that steers and the keys do not. */
  stick: Flat | undefined
  private keys: Flat = { x: 0, z: 0 }
  private readonly pressed = new Set<Action>()
  private idleS = Number.POSITIVE_INFINITY

  /** Where to go, as seen on the screen: x to the right and z down, of length up to 1. */
  get direction(): Flat {
    return this.stick ?? this.keys
  }

  set direction(direction: Flat) {
    this.keys = direction
  }

  /** False once nobody has steered for a while. */
  get steering(): boolean {
    return this.idleS < AUTOPILOT_AFTER_S
  }

  step(dtS: number): void {
    this.idleS = this.direction.x === 0 && this.direction.z === 0 ? this.idleS + dtS : 0
  }

  press(action: Action): void {
    this.pressed.add(action)
  }

  /** True once for each press. */
  take(action: Action): boolean {
    return this.pressed.delete(action)
  }

  letGo(): void {
    this.keys = { x: 0, z: 0 }
    this.stick = undefined
  }
}
