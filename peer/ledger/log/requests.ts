import { MAX_OPEN_REQUESTS, type Request } from '../../../protocol/ledger.js'
import type { Operation, Receipt, Result } from '../../../protocol/ledger-operations.js'
import { ReckonError } from '../../api/error.js'

const MAX_WAITING = 100_000
/** Characters of JSON: of all waiting requests, and of those that have been sent. */
const MAX_WAITING_LENGTH = 32 * 1024 * 1024
const MAX_OPEN_LENGTH = 256 * 1024

export interface Submission {
  operation: Operation
  /** Holds this request, and all later ones, back until it is true. */
  isReady?: () => boolean
  /** Called once the request is final, or with undefined if it was withdrawn before it was sent. */
  settle?: (result: Result | undefined) => void
}

interface Waiting extends Submission {
  length: number
}

/** This node's requests, from the call until they are final. They are sent in order, and again after a failover. */
export class Requests {
  /** The first of them has serial `settled + 1`. */
  private readonly open: Waiting[] = []
  private readonly unsent = new Set<Waiting>()
  private settled = 0
  private sentInSession = 0
  private openLength = 0
  private waitingLength = 0

  get size(): number {
    return this.open.length + this.unsent.size
  }

  /** Whether any has been sent and is not final yet. */
  get hasOpen(): boolean {
    return this.open.length > 0
  }

  checkRoom(): void {
    if (this.size < MAX_WAITING && this.waitingLength < MAX_WAITING_LENGTH) return
    throw new ReckonError(
      'limit-exceeded',
      `${this.size} requests are waiting for the ledger, and the limit is ${MAX_WAITING} or 32 MiB; await some first`,
    )
  }

  /** Returns a function that withdraws the request, unless it has been sent by then. */
  add(submission: Submission): () => void {
    const waiting = { ...submission, length: JSON.stringify(submission.operation).length }
    this.unsent.add(waiting)
    this.waitingLength += waiting.length
    return () => {
      if (!this.unsent.delete(waiting)) return
      this.waitingLength -= waiting.length
      waiting.settle?.(undefined)
    }
  }

  /** A new session begins: whatever is not final may have been lost. */
  rewind(): void {
    this.sentInSession = 0
  }

  /** The requests to send now. */
  take(): Request[] {
    for (const waiting of this.unsent) {
      if (this.open.length >= MAX_OPEN_REQUESTS || this.openLength >= MAX_OPEN_LENGTH) break
      if (waiting.isReady?.() === false) break
      this.unsent.delete(waiting)
      this.open.push(waiting)
      this.openLength += waiting.length
    }
    const first = this.sentInSession
    this.sentInSession = this.open.length
    return this.open.slice(first).map(({ operation }, offset) => {
      const open = first + offset
      return { serial: this.settled + open + 1, open, operation }
    })
  }

  /** Settles every request that this node's receipt covers. */
  settle({ last, results }: Receipt): void {
    while (this.settled < last) {
      const waiting = this.open.shift()
      if (!waiting) return
      this.settled++
      this.sentInSession = Math.max(0, this.sentInSession - 1)
      this.openLength -= waiting.length
      this.waitingLength -= waiting.length
      waiting.settle?.(results.at(this.settled - last - 1) ?? false)
    }
  }

  clear(): void {
    this.open.length = 0
    this.unsent.clear()
  }
}
