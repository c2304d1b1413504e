import { copyJson, type Json } from '../../../protocol/json.js'
import type { Entry } from '../../../protocol/ledger.js'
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
  ) {}

  transact(type: string, data?: Json, options: RequestOptions = {}): Promise<void> {
    checkKey('type', type)
    checkOptions(options)
    return this.ledger.request(options, {
      operation: { op: 'transact', type, data: copyData(data) },
      onTick: true,
      read: () => undefined,
    })
  }

  apply({ operation, tick, from }: Entry, index: number): undefined {
    if (operation.op !== 'transact') return
    const transaction = { type: operation.type, data: operation.data, tick, from }
    this.ledger.ticks.add(index, tick, (lateMs) => {
      this.ran++
      if (lateMs > 0) this.late++
      this.reduce(transaction, index)
      // A copy, since the log may yet send this data to another node.
      this.ledger.emit('transaction', { ...transaction, data: copyJson(transaction.data), lateMs })
    })
  }

  restore({ snapshot, fromIndex }: Restoration): void {
    for (const [index, entry] of snapshot?.missed ?? []) {
      if (index > fromIndex) this.apply(entry, index)
    }
  }
}
