import type { Vec3 } from 'reckon-mesh'
import { distance } from '../flight/geometry.js'

/** Ten seconds at 60 frames a second. */
const MAX_POINTS = 600

/** The last frames of something's motion, and what can be measured from them. */
export class Path {
  readonly points: Vec3[] = []

  add(point: Vec3): void {
    if (this.points.push({ ...point }) > MAX_POINTS) this.points.shift()
  }

  /** The mean distance from another path, frame for frame, counting back from the last. */
  meanDistanceFrom(other: Path): number {
    const distances = this.points.map((point, index) =>
      distance(point, other.points.at(index - this.points.length) ?? point),
    )
    return distances.reduce((sum, length) => sum + length, 0) / Math.max(distances.length, 1)
  }

  /** The root mean square of the change of step from one frame to the next: its acceleration, in effect. */
  roughness(): number {
    let sum = 0
    for (const [index, next] of this.points.entries()) {
      const before = this.points[index - 2]
      const last = this.points[index - 1]
      if (!before || !last) continue
      const straightOn = { x: 2 * last.x - before.x, y: 2 * last.y - before.y, z: 2 * last.z - before.z }
      sum += distance(next, straightOn) ** 2
    }
    return Math.sqrt(sum / Math.max(this.points.length - 2, 1))
  }
}
