import { copyJson, type Json } from '../../protocol/json.js'
import type { TransactionRecord } from '../../protocol/world.js'
import type { Transactions as Schemas } from '../api/messages.js'
import { declarationOf, parseWith } from '../api/schema.js'
import type { RequestOptions, Transaction } from '../api/world.js'
import { checkKey, checkOptions, copyData } from './arguments.js'
import { answer, checkIsPlayer, type WorldContext } from './context.js'

/** Users' transactions: each runs on its tick, first through the reducers and then as an event. */
export class Transactions {
  ran = 0
  late = 0

  constructor(
    private readonly world: WorldContext,
    private readonly schemas: Schemas | undefined,
  ) {}

  transact(type: string, data?: Json, options: RequestOptions = {}): Promise<void> {
    checkOptions(options)
    const operation = { op: 'transact', type, data: this.check(type, data) } as const
    checkIsPlayer(this.world, 'transact')
    return this.world.ledger.request(
      options,
      operation,
      answer(this.world, () => undefined, true),
    )
  }

  /** Returns a copy of the data. The log holds what was passed, so that a schema's transform runs once on each node. */
  check(type: string, data: Json | undefined): Json {
    checkKey('type', type)
    const copy = copyData(data)
    this.parse(type, copy)
    return copy
  }

  /** `reduce` is called just before the event. */
  runOnTick(record: TransactionRecord, reduce: () => void): void {
    const { ledger, events } = this.world
    ledger.ticks.add(record.tick, (lateMs) => {
      reduce()
      const { from, player: playerId = from } = record
      const refuse = (reason: string): void =>
        events.emit('refused', { what: 'transaction', from, playerId, reason })
      const transaction = this.admit(record, refuse)
      if (!transaction) return
      this.ran++
      if (lateMs > 0) this.late++
      events.emit('transaction', { ...transaction, lateMs })
    })
  }

  /** As users see it, with data of its own. Nodes with the same schemas skip the same ones, and so stay equal. */
  admit(
    { type, data, tick, from, player }: TransactionRecord,
    refuse?: (reason: string) => void,
  ): Transaction | undefined {
    try {
      return { type, data: this.parse(type, data) ?? null, tick, from, playerId: player ?? from }
    } catch (cause) {
      refuse?.((cause as Error).message)
      return undefined
    }
  }

  private parse(type: string, data: Json): Json {
    const schema = declarationOf(this.schemas, type)
    const what = `the transaction "${type}" does not fit its schema`
    return schema ? (parseWith(schema, copyJson(data), what, 'data') as Json) : copyJson(data)
  }
}
