import { copyJson, type Json } from '../../../protocol/json.js'
import type { Entry } from '../../../protocol/ledger.js'
import type { Transactions as Schemas } from '../../api/messages.js'
import { declarationOf, parseWith } from '../../api/schema.js'
import type { RequestOptions, Transaction } from '../../api/world.js'
import { checkKey, checkOptions, copyData } from '../arguments.js'
import type { Ledger } from '../ledger.js'
import type { Restoration, Rule } from '../rule.js'

/** Users' transactions: each runs on its tick, first through the reducers and then as an event. */
export class Transactions implements Rule {
  ran = 0
  late = 0

  constructor(
    private readonly ledger: Ledger,
    private readonly reduce: (transaction: Transaction, index: number) => void,
    private readonly schemas: Schemas | undefined,
  ) {}

  transact(type: string, data?: Json, options: RequestOptions = {}): Promise<void> {
    checkKey('type', type)
    checkOptions(options)
    this.ledger.checkIsPlayer('transact')
    const copy = copyData(data)
    this.parse(type, copy)
    return this.ledger.request(options, {
      operation: { op: 'transact', type, data: copy },
      onTick: true,
      read: () => undefined,
    })
  }

  apply({ operation, tick, from, player = from }: Entry, index: number): undefined {
    if (operation.op !== 'transact') return
    const transaction = this.admit({
      type: operation.type,
      data: operation.data,
      tick,
      from,
      playerId: player,
    })
    if (!transaction) return
    this.ledger.ticks.add(index, tick, (lateMs) => {
      this.ran++
      if (lateMs > 0) this.late++
      this.reduce(transaction, index)
      // A copy, since the log may yet send this data to another node.
      this.ledger.emit('transaction', { ...transaction, data: copyJson(transaction.data), lateMs })
    })
  }

  /** The log holds what was passed, so that a schema's transform runs once on each node. */
  private parse(type: string, data: Json): Json {
    const schema = declarationOf(this.schemas, type)
    const what = `the transaction "${type}" does not fit its schema`
    return schema ? (parseWith(schema, copyJson(data), what, 'data') as Json) : data
  }

  /** Nodes with the same schemas skip the same transactions, and so stay equal. */
  private admit(transaction: Transaction): Transaction | undefined {
    try {
      return { ...transaction, data: this.parse(transaction.type, transaction.data) ?? null }
    } catch (cause) {
      const { from, playerId } = transaction
      this.ledger.emit('refused', { what: 'transaction', from, playerId, reason: (cause as Error).message })
      return undefined
    }
  }

  restore({ snapshot, fromIndex }: Restoration): void {
    for (const [index, entry] of snapshot?.missed ?? []) {
      if (index > fromIndex) this.apply(entry, index)
    }
  }
}
