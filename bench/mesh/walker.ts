import type { Vec3 } from 'reckon-mesh'

export const STEP_MS = 50
const REMEMBERED_STEPS = 60

/** Wanders a square at 2 to 6 m/s, changing its mind every second or two, and remembers its last few seconds. */
export class Walker {
  readonly position: Vec3
  private readonly past: Vec3[] = []
  private heading: number
  private turnPerS = 0
  private speed = 4

  constructor(
    private readonly random: () => number,
    private readonly sideM = 200,
  ) {
    this.position = { x: sideM * random(), y: 0, z: sideM * random() }
    this.heading = 2 * Math.PI * random()
  }

  step(): void {
    const { position, random, sideM } = this
    const dtS = STEP_MS / 1000
    if (random() < dtS / 1.5) {
      this.turnPerS = 3 * random() - 1.5
      this.speed = 2 + 4 * random()
    }
    const hasStrayed = Math.min(position.x, position.z) < 0 || Math.max(position.x, position.z) > sideM
    this.heading += (hasStrayed ? 2 : this.turnPerS) * dtS
    position.x += this.speed * dtS * Math.sin(this.heading)
    position.z += this.speed * dtS * Math.cos(this.heading)
    if (this.past.unshift({ ...position }) > REMEMBERED_STEPS) this.past.pop()
  }

  /** Where it was this long before its last step. */
  ago(ms: number): Vec3 {
    const steps = Math.min(ms / STEP_MS, this.past.length - 1)
    const [newer = this.position, older = newer] = this.past.slice(Math.floor(steps))
    const between = (axis: 'x' | 'z'): number => newer[axis] + (older[axis] - newer[axis]) * (steps % 1)
    return { x: between('x'), y: 0, z: between('z') }
  }
}
