import { MAX_CHANNELS } from '../../protocol/limits.js'
import { isAngle, readArticulations, wrapAngle } from '../articulation.js'

/** Well above any real part, in metres or radians, and a second. Beyond it a value is left out. */
const MAX_VALUE = 1e6

interface Part {
  value: number
  rate: number
  timeMs: number
}

/** A DIS entity's articulated parts, reckoned by their rates between PDUs as any DIS receiver does. */
export class MovingParts {
  private readonly parts = new Map<string, Part>()
  /** Whether any part has a rate. */
  isMoving = false

  /**
   * A part that the records leave out goes on as it was. `speed` scales the rates, and is 0 for a frozen entity.
   * Returns false if there were more parts than an entity has channels.
   */
  hear(records: readonly number[][], timeMs: number, speed: number): boolean {
    let allFit = true
    for (const { name, value, rate } of readArticulations(records)) {
      const known = this.parts.get(name)
      if (Math.max(Math.abs(value), Math.abs(rate)) > MAX_VALUE) continue
      if (!known && this.parts.size >= MAX_CHANNELS) {
        allFit = false
        continue
      }
      // A channel would be blended the long way round where an angle wraps, so it counts whole turns.
      const reckoned = known && isAngle(name) ? valueAt(known, timeMs) : value
      this.parts.set(name, { value: reckoned + wrapAngle(value - reckoned), rate: rate * speed, timeMs })
    }
    this.isMoving = [...this.parts.values()].some((part) => part.rate !== 0)
    return allFit
  }

  channelsAt(timeMs: number): Record<string, number> {
    return Object.fromEntries([...this.parts].map(([name, part]) => [name, valueAt(part, timeMs)]))
  }
}

function valueAt(part: Part, timeMs: number): number {
  return part.value + (part.rate * (timeMs - part.timeMs)) / 1000
}
