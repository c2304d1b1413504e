import { copyJson, type Json } from '../../../protocol/json.js'
import { MAX_STATE_BYTES } from '../../../protocol/ledger.js'
import { ReckonError } from '../../api/error.js'
import type { Reducer, SharedState, Transaction } from '../../api/world.js'
import { toJsonText } from '../arguments.js'
import { checksumOf } from '../checksum.js'
import type { Emit } from '../rule.js'

/** Transactions kept while the state is on its way, and checksums kept for comparing. */
const MAX_REMEMBERED = 1024

/**
 * This node's copy of one shared state. It is kept as JSON text, so a node that got it over the wire holds
 * exactly what the others do, and a reducer that throws half way changes nothing.
 */
export class StateCopy implements SharedState<Json> {
  ready = false
  text: string
  /** While ready: transactions up to here are in it. Until then: those after it are in the backlog. */
  index: number
  private parsed: Json | undefined
  private backlog: { transaction: Transaction; index: number }[] = []
  private checksums: { index: number; checksum: number }[] = []

  constructor(
    readonly name: string,
    private readonly initialText: string,
    private readonly reducer: Reducer<Json>,
    private readonly emit: Emit,
    index: number,
  ) {
    this.text = initialText
    this.index = index
  }

  get value(): Json {
    this.parsed ??= JSON.parse(this.text) as Json
    return this.parsed
  }

  /** The checksum as of an entry that has run, unless that is too long ago. */
  checksumAt(index: number): number | undefined {
    return this.checksums.findLast((change) => change.index <= index)?.checksum
  }

  run(transaction: Transaction, index: number): void {
    if (!this.ready) {
      this.backlog.push({ transaction, index })
      if (this.backlog.length > MAX_REMEMBERED) this.index = this.backlog.shift()?.index ?? index
      return
    }
    if (index <= this.index) return
    this.index = index
    const text = this.reduce(transaction)
    if (text !== this.text) this.change(text)
  }

  /** Takes the state as of an index, and runs the transactions that have come since. */
  adopt(text: string, index: number): void {
    this.ready = true
    this.index = index
    this.checksums = []
    this.change(text)
    for (const missed of this.backlog.splice(0)) this.run(missed.transaction, missed.index)
  }

  /** Nobody else holds the state, so what this node has, or what was saved, becomes the room's. */
  found(index: number, text = this.text): void {
    this.adopt(text, 0)
    this.index = index
    this.checksums = [{ index, checksum: checksumOf(this.text) }]
  }

  /** This copy can no longer be trusted, and what follows `index` is collected until there is a new one. */
  invalidate(index: number, isReset = false): void {
    this.ready = false
    this.index = index
    if (!isReset) return
    this.backlog = []
    this.change(this.initialText)
  }

  private change(text: string): void {
    this.checksums.push({ index: this.index, checksum: checksumOf(text) })
    if (this.checksums.length > MAX_REMEMBERED) this.checksums.shift()
    if (text === this.text) return
    this.text = text
    this.parsed = undefined
    this.emit('state', { name: this.name, value: this.value })
  }

  private reduce(transaction: Transaction): string {
    try {
      const next = this.reducer(JSON.parse(this.text), copyJson(transaction))
      return toJsonText('the state it returned', next, MAX_STATE_BYTES)
    } catch (cause) {
      const reason = cause instanceof Error ? cause.message : 'see the cause'
      const message = `the reducer of "${this.name}" failed on "${transaction.type}", which it skips: ${reason}`
      this.emit('error', new ReckonError('handler-threw', message, { cause }))
      return this.text
    }
  }
}
