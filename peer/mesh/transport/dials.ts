/** This soon after one connection opened, the others are likely slow rather than stuck. */
const PROGRESS_MS = 3000

/** What a node's dialers know of each other. They share one processor, so each is slower the more there are. */
export class Dials {
  /** When a handshake last began, or heard from its peer. */
  lastSignalMs = -Infinity
  private attempts = 0
  private lastOpenedMs = -Infinity

  constructor(
    private readonly links: () => Iterable<{ selector: { openConnection: unknown; isFar: boolean } }>,
  ) {}

  /** Rises across all links, so that a link made anew goes on from where the last one stopped. */
  nextAttempt(): number {
    return ++this.attempts
  }

  opened(localMs: number): void {
    this.lastOpenedMs = localMs
  }

  isProgressing(localMs: number): boolean {
    return localMs - this.lastOpenedMs < PROGRESS_MS
  }

  countPending(): number {
    return [...this.links()].filter(({ selector }) => !selector.openConnection && !selector.isFar).length
  }
}
