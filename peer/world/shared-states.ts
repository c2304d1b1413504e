/**
 * Users' reducers. The world holds each state as a checkpoint and the transactions since, so it lasts whether or not any
 * node shares it. One that does replays those, and now and then puts its checksum in the log, or a new checkpoint.
 */
import { MAX_STATE_BYTES } from '../../protocol/acts.js'
import type { Json } from '../../protocol/json.js'
import type { Act, StateRecord, TransactionRecord } from '../../protocol/world.js'
import { checkFunction, invalid } from '../api/check.js'
import { ReckonError } from '../api/error.js'
import type { Reducer, SharedState } from '../api/world.js'
import { PASS } from '../ledger/log/requests.js'
import { checkKey, toJsonText } from './arguments.js'
import type { Claims } from './claims.js'
import { fullError, type WorldContext } from './context.js'
import { TRANSACTIONS } from './forecast.js'
import { MAX_STATES, transactionOf } from './rules/states.js'
import { isEqual, seal, summaryOf } from './sealed.js'
import { StateCopy } from './state-copy.js'
import { FULL } from './tables.js'
import type { Transactions } from './transactions.js'

/** The oldest player checks this long after a transaction. Each of the others waits a turn more, in case it does not. */
const CHECK_AFTER_MS = 1000
const TURN_MS = 700
/** A checkpoint is renewed once the transactions since are as long as the state, and at least this. */
const LEAST_BACKLOG_LENGTH = 32 * 1024

interface Share {
  readonly name: string
  readonly copy: StateCopy
  /** `local`: a spectator's, of a state that no player has shared. `diverged`: it waits for a checkpoint. */
  status: 'waiting' | 'local' | 'ready' | 'diverged'
  isAsking: boolean
  /** The last check that it was compared with, and the checkpoint of that time. */
  verified: StateRecord['check']
  /** Since when there has been something to check, and how many transactions that covered. */
  unchecked: { sinceMs: number; ran: number } | undefined
  toldValue: Json
  toldPredicted: Json
}

export class SharedStates {
  private readonly shares = new Map<string, Share>()
  /** The transactions that are final and wait for their tick. They follow the first `ran`. */
  private readonly due: TransactionRecord[] = []
  private ran = 0
  private readonly records = new WeakMap<Act, TransactionRecord>()

  constructor(
    private readonly world: WorldContext,
    private readonly transactions: Transactions,
    private readonly claims: Claims,
  ) {}

  share<State>(name: string, initial: State, reducer: Reducer<State>): SharedState<State> {
    checkKey('name', name)
    if (this.shares.has(name)) throw invalid('name', 'one that this node does not share yet', name)
    if (this.shares.size >= MAX_STATES)
      throw invalid('name', `one of at most ${MAX_STATES} shared states`, name)
    checkFunction('reducer', reducer)
    const value = parse(toJsonText('initial', initial, MAX_STATE_BYTES))
    const copy = new StateCopy(value, reducer as unknown as Reducer<Json>, (record) =>
      this.transactions.admit(record),
    )
    const share: Share = {
      name,
      copy,
      status: 'waiting',
      isAsking: false,
      verified: undefined,
      unchecked: undefined,
      toldValue: value,
      toldPredicted: value,
    }
    this.shares.set(name, share)
    // At once, so that a state is founded before this node's next transaction.
    this.rebuild(share)
    const predict = (): Json => copy.predict(this.expectedAfter(copy.ran ?? 0))
    return {
      get value() {
        return copy.value as State
      },
      get predicted() {
        return predict() as State
      },
      get ready() {
        return share.status === 'ready' || share.status === 'local'
      },
    }
  }

  /** To be called as a transaction becomes final. Returns what to do on its tick. */
  expect(record: TransactionRecord): () => void {
    this.due.push(record)
    return () => {
      this.due.shift()
      this.ran++
      for (const share of this.shares.values()) {
        if (share.copy.ran !== this.ran - 1) continue
        share.copy.run(record, (cause) => this.reportFailure(share, record, cause))
        share.unchecked ??= { sinceMs: this.world.mesh.roomNow(), ran: this.ran }
        this.verify(share)
        this.tell(share)
      }
    }
  }

  /** To be called when the world was replaced, and no transaction waits for its tick. */
  restart(): void {
    this.ran = this.world.tables.head.transactions
    for (const share of this.shares.values()) this.rebuild(share)
  }

  show(name: string): void {
    const share = this.shares.get(name)
    if (share?.status === 'waiting' || share?.status === 'local') this.rebuild(share)
    else if (share) this.verify(share)
  }

  showForecast(): void {
    if (!this.world.events.has('predicted')) return
    for (const share of this.shares.values()) {
      const value = share.copy.predict(this.expectedAfter(share.copy.ran ?? 0))
      if (!isEqual(value, share.toldPredicted))
        this.world.events.emit('predicted', { name: share.name, value })
      share.toldPredicted = value
    }
  }

  /** A checkpoint as of now, so that a save does not depend on a reducer that may have changed by the time it is opened. */
  checkpointOf(name: string): StateRecord | undefined {
    const share = this.shares.get(name)
    if (share?.status !== 'ready') return undefined
    const { copy } = share
    const ran = copy.ran ?? 0
    const due = this.due.slice(Math.max(0, ran - this.ran))
    return { text: JSON.stringify(copy.predict(due)), ran: ran + due.length }
  }

  checksums(): unknown {
    return [...this.shares].map(([name, { copy }]) => name + summaryOf(copy.value).checksum).sort()
  }

  poll(roomMs: number): number {
    const { mesh, tables, ledger } = this.world
    let nextMs = Infinity
    for (const share of this.shares.values()) {
      const row = tables.states.get(share.name)
      const { copy, status } = share
      if (!row || copy.ran === undefined || share.isAsking || !ledger.hasJoined) continue
      if (mesh.isSpectator && status !== 'diverged') continue
      if (row.isDoubted) share.unchecked ??= { sinceMs: roomMs, ran: Infinity }
      else if (share.unchecked && (row.check?.[0] ?? row.ran) >= Math.min(share.unchecked.ran, copy.ran))
        share.unchecked =
          (row.check?.[0] ?? row.ran) < copy.ran ? { sinceMs: roomMs, ran: copy.ran } : undefined
      const players = share.unchecked && mesh.view?.members.filter((node) => !mesh.players.isSpectator(node))
      if (!share.unchecked || !players) continue
      const behind = ((copy.ran - row.ran) * tables.backlog.length) / Math.max(tables.backlog.size, 1)
      const isRenewal = row.isDoubted || behind > Math.max(LEAST_BACKLOG_LENGTH, summaryOf(copy.value).bytes)
      if (!isRenewal && mesh.view?.members.length === 1) continue
      // One that has diverged is the reference only if no other is left.
      const turn = Math.max(0, players.indexOf(mesh.id)) + (status === 'diverged' ? players.length + 2 : 0)
      const dueMs = share.unchecked.sinceMs + (isRenewal ? 0 : CHECK_AFTER_MS) + turn * TURN_MS
      if (roomMs < dueMs) nextMs = Math.min(nextMs, dueMs)
      else if (!mesh.isSpectator) this.check(share, isRenewal)
      // No player has the reducer, so no checkpoint will come.
      else if (row.isDoubted) share.status = 'ready'
    }
    return nextMs
  }

  private check(share: Share, withText: boolean): void {
    const { name, copy } = share
    share.isAsking = true
    const operation = () => ({
      op: 'check' as const,
      name,
      branch: this.world.tables.head.branch,
      ran: copy.ran ?? 0,
      checksum: summaryOf(copy.value).checksum,
      text: withText ? JSON.stringify(copy.value) : undefined,
    })
    this.world.ledger.submit(operation, () => {
      share.isAsking = false
      share.unchecked &&= { sinceMs: this.world.mesh.roomNow(), ran: share.unchecked.ran }
    })
  }

  private rebuild(share: Share): void {
    const { tables, mesh, ledger, events } = this.world
    const { name, copy } = share
    const row = tables.states.get(name)
    share.verified = share.unchecked = undefined
    if (row) {
      copy.start(parse(row.text, copy.initial), row.ran)
      const skipped = Math.min(this.ran, tables.head.transactions - tables.backlog.size) - row.ran
      copy.ran = row.ran + Math.max(0, skipped)
      while (copy.ran < this.ran) copy.run(tables.backlog.get(String(copy.ran + 1)))
      const message = `the state "${name}" has skipped ${skipped} transactions, since too many ran while no node shared it`
      if (skipped > 0) events.emit('error', new ReckonError('limit-exceeded', message))
      share.status = 'ready'
      this.verify(share)
    } else if (mesh.isSpectator && tables.head.id) {
      copy.start(share.status === 'local' ? copy.value : copy.initial, this.ran)
      share.status = 'local'
    } else {
      copy.start(copy.initial, undefined)
      share.status = 'waiting'
      if (!share.isAsking && !mesh.isSpectator) this.found(share)
    }
    this.tell(share)
    ledger.wake()
  }

  private found(share: Share): void {
    const { tables, ledger, events } = this.world
    const { name, copy } = share
    share.isAsking = true
    const operation = () =>
      tables.states.get(name) ? PASS : { op: 'share' as const, name, text: JSON.stringify(copy.initial) }
    ledger.submit(operation, (result) => {
      share.isAsking = false
      if (result === FULL) events.emit('error', fullError())
      else if (share.status === 'waiting') this.rebuild(share)
    })
  }

  private verify(share: Share): void {
    const { tables, events, ledger } = this.world
    const { name, copy } = share
    const row = tables.states.get(name)
    if (!row?.check || row.check === share.verified || row.check[0] > (copy.ran ?? 0)) return
    share.verified = row.check
    const [ran, checksum] = row.check
    const own = copy.checksumAt(ran)
    if (own === checksum || (own === undefined && share.status !== 'diverged')) {
      share.status = 'ready'
      return
    }
    if (share.status !== 'diverged') events.emit('diverged', { name })
    share.status = 'diverged'
    // A checkpoint that does not have its own checksum would be taken again and again.
    if (row.ran === ran && summaryOf(parse(row.text, copy.initial)).checksum === checksum) this.rebuild(share)
    else if (!row.isDoubted && row.ran !== ran) ledger.submit({ op: 'doubt', name })
  }

  private tell(share: Share): void {
    const { name, copy, toldValue } = share
    share.toldValue = copy.value
    const isReordered = (): boolean =>
      copy.value !== toldValue && JSON.stringify(copy.value) !== JSON.stringify(toldValue)
    if (!isEqual(copy.value, toldValue) || isReordered())
      this.world.events.emit('state', { name, value: copy.value })
  }

  private expectedAfter(ran: number): TransactionRecord[] {
    const expected = this.due.slice(Math.max(0, ran - this.ran))
    for (const act of this.world.forecast.of(TRANSACTIONS)) {
      const record = this.records.get(act) ?? transactionOf(act)
      if (!record || (act.operation.op === 'claim' && !this.claims.wins(act.operation.key, act))) continue
      this.records.set(act, record)
      expected.push(record)
    }
    return expected
  }

  private reportFailure({ name }: Share, { type }: TransactionRecord, cause: unknown): void {
    const reason = cause instanceof Error ? cause.message : 'see the cause'
    const message = `the reducer of "${name}" failed on "${type}", which it skips: ${reason}`
    this.world.events.emit('error', new ReckonError('handler-threw', message, { cause }))
  }
}

/** A peer's checkpoint may be anything. */
function parse(text: string, otherwise: Json = null): Json {
  try {
    return seal(JSON.parse(text), undefined, 'the state')
  } catch {
    return otherwise
  }
}
