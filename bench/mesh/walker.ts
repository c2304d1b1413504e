import type { Vec3 } from 'reckon-mesh'

export const STEP_MS = 50
/** Everybody sees everybody, and those within 15 m in full detail. */
export const SIGHT = { radius: 400, fullDetailRadius: 15 }
const SIDE_M = 200
const REMEMBERED_STEPS = 60

/** Wanders a square at 2 to 6 m/s, changing its mind every second or two, and remembers its last few seconds. */
export class Walker {
  readonly position: Vec3
  private readonly past: Vec3[] = []
  private heading: number
  private turnPerS = 0
  private speed = 4

  constructor(private readonly random: () => number) {
    this.position = { x: SIDE_M * random(), y: 0, z: SIDE_M * random() }
    this.heading = 2 * Math.PI * random()
  }

  step(): void {
    const { position, random } = this
    const dtS = STEP_MS / 1000
    if (random() < dtS / 1.5) {
      this.turnPerS = 3 * random() - 1.5
      this.speed = 2 + 4 * random()
    }
    const hasStrayed = Math.min(position.x, position.z) < 0 || Math.max(position.x, position.z) > SIDE_M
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
