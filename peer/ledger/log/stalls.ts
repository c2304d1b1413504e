import type { NodeId } from '../../../protocol/signaling.js'

const STALL_MS = 15_000
/** Nodes that one fault cut off are reported together, so that the server can tell when most voters are. */
const COMPANION_MS = 10_000
const REPEAT_MS = 2000

/** Times the nodes that hold up the ledger. */
export class StallWatch {
  private readonly sinceMs = new Map<NodeId, number>()
  private reportedAtMs = -Infinity

  constructor(
    private readonly isSilent: (node: NodeId) => boolean,
    private readonly report: (nodes: NodeId[]) => void,
  ) {}

  progress(node: NodeId): void {
    this.sinceMs.delete(node)
  }

  /** Returns the local time of the next report. */
  poll(localMs: number, holdingUp: readonly NodeId[]): number {
    for (const node of this.sinceMs.keys()) {
      if (!holdingUp.includes(node)) this.sinceMs.delete(node)
    }
    for (const node of holdingUp) {
      if (!this.sinceMs.has(node)) this.sinceMs.set(node, localMs)
    }
    const dueMs = Math.max(Math.min(...this.sinceMs.values()) + STALL_MS, this.reportedAtMs + REPEAT_MS)
    if (localMs < dueMs) return dueMs

    const heldForMs = (node: NodeId): number => localMs - (this.sinceMs.get(node) ?? localMs)
    this.report(holdingUp.filter((node) => this.isSilent(node) || heldForMs(node) >= COMPANION_MS))
    this.reportedAtMs = localMs
    return localMs + REPEAT_MS
  }
}
