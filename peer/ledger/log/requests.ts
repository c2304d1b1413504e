import { MAX_OPEN_REQUESTS, type Request } from '../../../protocol/ledger.js'
import type { Operation, Result } from '../../../protocol/world.js'
import { ReckonError } from '../../api/error.js'

const MAX_WAITING = 100_000
/** Characters of JSON: of all waiting requests, and of those that have been sent. */
const MAX_WAITING_LENGTH = 32 * 1024 * 1024
const MAX_OPEN_LENGTH = 256 * 1024
export const PASS: Operation = { op: 'pass' }

export interface Submission {
  /** A function is called as the request is first sent, when this node has the room's world. */
  operation: Operation | (() => Operation)
  /** Called once the request is final, or with undefined if it was withdrawn before it was sent. */
  settle?: (result: Result | undefined) => void
}

export interface Waiting extends Submission {
  readonly serial: number
  /** Undefined if room time was not known yet. */
  askedMs: number | undefined
  length: number
}

/** This node's requests, from the call until they are final. They are sent in order, and again after a failover. */
export class Requests {
  private readonly open: (Request & Waiting)[] = []
  private readonly unsent = new Set<Waiting>()
  private lastSerial = 0
  private sentInSession = 0
  private openLength = 0
  private waitingLength = 0

  /** Whether any has been sent and is not final yet. */
  get hasOpen(): boolean {
    return this.open.length > 0
  }

  checkRoom(): void {
    const size = this.open.length + this.unsent.size
    if (size < MAX_WAITING && this.waitingLength < MAX_WAITING_LENGTH) return
    throw new ReckonError(
      'limit-exceeded',
      `${size} requests are waiting for the ledger, and the limit is ${MAX_WAITING} or 32 MiB; await some first`,
    )
  }

  add(submission: Submission, askedMs: number | undefined): Waiting {
    const waiting = { ...submission, serial: ++this.lastSerial, askedMs, length: 0 }
    this.unsent.add(waiting)
    this.measure(waiting)
    return waiting
  }

  /** Returns false if it has been sent. Its serial is still used, since a gap would pass for a lost request. */
  withdraw(waiting: Waiting): boolean {
    if (!this.unsent.has(waiting)) return false
    const { settle } = waiting
    Object.assign(waiting, { operation: PASS, settle: undefined })
    this.measure(waiting)
    settle?.(undefined)
    return true
  }

  /** A new session begins: whatever is not final may have been lost. */
  rewind(): void {
    this.sentInSession = 0
  }

  /** The requests to send now. With `isLast`, all that are not final, however many. */
  take(roomMs: number, isLast = false): Request[] {
    for (const waiting of this.unsent) {
      if (!isLast && (this.open.length >= MAX_OPEN_REQUESTS || this.openLength >= MAX_OPEN_LENGTH)) break
      this.unsent.delete(waiting)
      const { operation, askedMs = Math.round(roomMs) } = waiting
      const request = Object.assign(waiting, {
        askedMs,
        operation: typeof operation === 'function' ? operation() : operation,
      })
      if (request.operation !== operation) this.measure(request)
      this.open.push(request)
      this.openLength += request.length
    }
    const first = isLast ? 0 : this.sentInSession
    this.sentInSession = this.open.length
    return this.open.slice(first).map(({ serial, askedMs, operation }) => ({ serial, askedMs, operation }))
  }

  /** Settles, in order, the requests that have a result. */
  settle(resultOf: (serial: number) => Result | undefined): void {
    for (let waiting = this.open[0]; waiting; waiting = this.open[0]) {
      const result = resultOf(waiting.serial)
      if (result === undefined) return
      this.open.shift()
      this.sentInSession = Math.max(0, this.sentInSession - 1)
      this.openLength -= waiting.length
      this.waitingLength -= waiting.length
      waiting.settle?.(result)
    }
  }

  clear(): void {
    this.open.length = 0
    this.unsent.clear()
  }

  private measure(waiting: Waiting): void {
    const length = JSON.stringify(waiting.operation)?.length ?? 0
    this.waitingLength += length - waiting.length
    waiting.length = length
  }
}
