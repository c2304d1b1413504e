import type { Membership } from './mesh/membership/membership.js'
import type { Service } from './mesh/service.js'

/** Polls come often, and a node may own thousands of entities. */
const CHECK_INTERVAL_MS = 250

/** Has the server hold this player's seat for as long as its entities will wait. It is told ahead, since a crash says nothing. */
export class Seat implements Service {
  private checkAtMs = 0

  constructor(
    private readonly membership: Membership,
    /** The `keepForMs` of each entity that this node owns. */
    private readonly keepTimesMs: () => (number | undefined)[],
  ) {}

  poll(localMs: number): number {
    if (localMs >= this.checkAtMs) {
      this.checkAtMs = localMs + CHECK_INTERVAL_MS
      this.report()
    }
    return Infinity
  }

  report(): void {
    this.membership.keepSeat(this.keepTimesMs().reduce<number>((longest, ms = 0) => Math.max(longest, ms), 0))
  }
}
