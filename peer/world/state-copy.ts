import { MAX_STATE_BYTES } from '../../protocol/acts.js'
import { copyJson, type Json } from '../../protocol/json.js'
import type { TransactionRecord } from '../../protocol/world.js'
import type { Reducer, Transaction } from '../api/world.js'
import { isSame } from '../entities/fields.js'
import { draftOf, drafts } from './draft.js'
import { isEqual, seal, summaryOf } from './sealed.js'

const MAX_CHECKSUMS = 1024

/** This node's copy of one shared state: what its reducer makes of a checkpoint and the transactions since. */
export class StateCopy {
  value: Json
  /** How many transactions are in it. Undefined until it has the room's value. */
  ran: number | undefined
  /** After each of the latest of those. */
  private checksums: number[] = []
  /** What each expected transaction made of the value, so that one more costs one call of the reducer. */
  private forecast: { from: Json; steps: { record: TransactionRecord; value: Json }[] } | undefined

  constructor(
    readonly initial: Json,
    private readonly reducer: Reducer<Json>,
    private readonly admit: (record: TransactionRecord) => Transaction | undefined,
  ) {
    this.value = initial
  }

  /** Undefined if that is too long ago, or still to come. */
  checksumAt(ran: number): number | undefined {
    return this.checksums[this.checksums.length - 1 - ((this.ran ?? 0) - ran)]
  }

  start(value: Json, ran: number | undefined): void {
    this.value = value
    this.ran = ran
    this.checksums = ran === undefined ? [] : [summaryOf(value).checksum]
  }

  /** Runs the next transaction. One that is missing, or on which the reducer fails, changes nothing. */
  run(record: TransactionRecord | undefined, onFailure?: (cause: unknown) => void): void {
    const [expected] = this.forecast?.from === this.value ? this.forecast.steps : []
    if (record) this.value = this.reduce(this.value, record, onFailure)
    if (
      this.forecast &&
      expected &&
      record &&
      isAlike(expected.record, record) &&
      isEqual(expected.value, this.value)
    )
      this.forecast = { from: this.value, steps: this.forecast.steps.slice(1) }
    this.ran = (this.ran ?? 0) + 1
    if (this.checksums.push(summaryOf(this.value).checksum) > 2 * MAX_CHECKSUMS)
      this.checksums.splice(0, MAX_CHECKSUMS)
  }

  predict(expected: readonly TransactionRecord[]): Json {
    const known = this.forecast?.from === this.value ? this.forecast.steps : []
    const differs = known.findIndex(({ record }, index) => !isAlike(record, expected[index]))
    const steps = differs < 0 ? known : known.slice(0, differs)
    const last = (): Json => (steps.length > 0 ? (steps.at(-1)?.value as Json) : this.value)
    for (const record of expected.slice(steps.length))
      steps.push({ record, value: this.reduce(last(), record) })
    this.forecast = { from: this.value, steps }
    return last()
  }

  /** The reducer gets a draft, which it may change. So one that throws half way changes nothing. */
  private reduce(value: Json, record: TransactionRecord, onFailure?: (cause: unknown) => void): Json {
    try {
      const transaction = this.admit(record)
      if (!transaction) return value
      const sealed = seal(this.call(value, transaction), value, 'the state it returned')
      const { bytes } = summaryOf(sealed)
      if (bytes <= MAX_STATE_BYTES) return sealed
      throw new RangeError(
        `the state it returned is ${bytes} bytes of JSON, and the limit is ${MAX_STATE_BYTES}`,
      )
    } catch (cause) {
      onFailure?.(cause)
      return value
    }
  }

  private call(value: Json, transaction: Transaction): Json {
    try {
      const draft = draftOf(value)
      const next = this.reducer(draft, transaction)
      return next === undefined && drafts.get(draft as object)?.isChanged ? draft : next
    } catch (error) {
      // `structuredClone` refuses a draft.
      if ((error as Error | undefined)?.name !== 'DataCloneError') throw error
      return this.reducer(copyJson(value), transaction)
    }
  }
}

/** The tick of one that is not final is a guess. If the reducer reads it, the value shows that when it has run. */
function isAlike(a: TransactionRecord, b: TransactionRecord | undefined): boolean {
  return a === b || (a.from === b?.from && a.type === b.type && isSame(a.data, b.data))
}
