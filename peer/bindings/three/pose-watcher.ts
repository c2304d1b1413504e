import type { Vec3 } from '../../../protocol/geometry.js'
import type { Loop } from './binding.js'
import type { Placement } from './transform.js'

/** However rarely an object was moved before, it has stopped after this long. */
const LONGEST_PAUSE_MS = 200

/**
 * Tells a new pose from an old one that is read again. Stamping an old pose with a new time would look like
 * a sudden stop, and cost a PDU, whenever an object is read more often than it is moved.
 */
export class PoseWatcher {
  private last: (number | undefined)[] = []
  private mover: Loop = 'frame'
  private movedAtMs = Number.NEGATIVE_INFINITY
  private intervalMs = 0

  /** True if the pose differs from the one last seen. */
  moved({ position, orientation, scale }: Placement & { scale?: Vec3 }, loop: Loop, timeMs: number): boolean {
    const { x, y, z, w } = orientation
    const pose = [position.x, position.y, position.z, x, y, z, w, scale?.x, scale?.y, scale?.z]
    if (pose.every((value, index) => value === this.last[index])) return false
    this.last = pose
    this.mover = loop
    if (timeMs > this.movedAtMs) this.intervalMs = timeMs - this.movedAtMs
    this.movedAtMs = timeMs
    return true
  }

  /** True if the loop that moves the object still runs, and has let its usual time for a move go by. */
  stopped(loop: Loop, timeMs: number): boolean {
    return loop === this.mover && timeMs - this.movedAtMs > Math.min(2.5 * this.intervalMs, LONGEST_PAUSE_MS)
  }
}
