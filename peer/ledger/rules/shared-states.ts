import type { Json } from '../../../protocol/json.js'
import {
  decodeJsonText,
  type Entry,
  type HeldState,
  type LedgerMessage,
  MAX_STATE_BYTES,
  type MessageOf,
} from '../../../protocol/ledger.js'
import type { OperationOf, Result } from '../../../protocol/ledger-operations.js'
import type { NodeId } from '../../../protocol/signaling.js'
import { checkFunction, invalid } from '../../api/check.js'
import type { Reducer, SharedState, Transaction } from '../../api/world.js'
import { checkKey, toJsonText } from '../arguments.js'
import type { Ledger } from '../ledger.js'
import type { Restoration, Rule } from '../rule.js'
import { StateCopy } from './state-copy.js'

/** The first keeper sends a checksum this long after a transaction, or a change of keepers. */
const CHECKSUM_AFTER_MS = 1000
const MAX_UNVERIFIED = 64
const MAX_STATES = 256

interface Share {
  readonly copy: StateCopy
  readonly wants: Map<NodeId, MessageOf<'want'>>
  isRegistering: boolean
  /** The saved value, from the moment that this node is chosen to found the state. */
  seed?: string | undefined
  askedOf?: NodeId | undefined
  /** A keeper's answer, until the log shows whether its entry was lost. */
  offered?: HeldState | undefined
  checksumDueMs: number
  /** Checksums of entries that have not run here yet. */
  toVerify: MessageOf<'checksum'>[]
}

/**
 * Users' reducers. The arbiter may be a node without them, so the log only lists each state's *keepers*, the
 * nodes that hold it. A newcomer gets the state from one of them, and the first is the reference for checksums.
 */
export class SharedStates implements Rule {
  private readonly shares = new Map<string, Share>()
  /** From a leaver, for a `share` that is yet to be called. A transaction that runs first outdates them. */
  private inherited: HeldState[] = []

  constructor(private readonly ledger: Ledger) {}

  share<State>(name: string, initial: State, reducer: Reducer<State>): SharedState<State> {
    checkKey('name', name)
    if (this.shares.has(name)) throw invalid('name', 'one that this node does not share yet', name)
    if (this.shares.size >= MAX_STATES)
      throw invalid('name', `one of at most ${MAX_STATES} shared states`, name)
    checkFunction('reducer', reducer)
    const text = toJsonText('initial', initial, MAX_STATE_BYTES)
    const { emit, ranThrough } = this.ledger
    const copy = new StateCopy(name, text, reducer as unknown as Reducer<Json>, emit, ranThrough)
    const share: Share = {
      copy,
      wants: new Map(),
      toVerify: [],
      isRegistering: false,
      checksumDueMs: Infinity,
    }
    this.shares.set(name, share)
    this.adoptInherited(copy)
    // At once, so that it comes before this node's next transaction.
    this.register(share)
    return {
      get value() {
        return copy.value as State
      },
      get ready() {
        return copy.ready
      },
    }
  }

  reduce(transaction: Transaction, index: number): void {
    this.inherited = this.inherited.filter((state) => state.index >= index)
    for (const share of this.shares.values()) {
      share.copy.run(transaction, index)
      this.checkSoon(share)
    }
  }

  /** The states that this node holds, for the ledger's checksum. */
  texts(): string[] {
    return [...this.shares].map(([name, { copy }]) => name + copy.text).sort()
  }

  /** Undefined if this node does not share it. */
  copyOf(name: string): StateCopy | undefined {
    return this.shares.get(name)?.copy
  }

  apply({ operation, from }: Entry): Result | undefined {
    if (operation.op === 'keep') return this.keep(operation, from)
    if (operation.op !== 'left') return undefined
    for (const [name] of this.ledger.tables.keepers.list()) this.removeKeeper(name, operation.node)
    return undefined
  }

  restore({ snapshot, fromIndex, isReset }: Restoration): void {
    const index = snapshot?.index ?? 0
    if (index === fromIndex && !isReset) return
    this.inherited = []
    for (const share of this.shares.values()) {
      share.copy.invalidate(index, isReset)
      share.askedOf = share.offered = undefined
      share.toVerify = []
    }
  }

  handOff(): HeldState[] {
    const copies = [...this.shares.values()].map(({ copy }) => copy).filter(({ ready }) => ready)
    return [...copies.map((copy) => this.hold(copy)), ...this.inherited]
  }

  inherit(states: HeldState[]): void {
    this.inherited = states.filter(({ epoch, index }) => this.ledger.log.epochAt(index) === epoch)
    for (const { copy } of this.shares.values()) this.adoptInherited(copy)
  }

  onLinkLost(peerId: NodeId): void {
    for (const share of this.shares.values()) {
      share.wants.delete(peerId)
      if (share.askedOf === peerId) share.askedOf = undefined
      if (this.keepersOf(share.copy.name).includes(peerId)) this.checkSoon(share)
    }
  }

  onMessage(peerId: NodeId, message: LedgerMessage): void {
    if (!('name' in message)) return
    const share = this.shares.get(message.name)
    if (!share) return
    if (message.type === 'want') share.wants.set(peerId, message)
    else if (message.type === 'checksum') {
      if (peerId === this.referenceAmong(this.keepersOf(message.name))) share.toVerify.push(message)
      share.toVerify.length = Math.min(share.toVerify.length, MAX_UNVERIFIED)
    } else if (peerId === share.askedOf) {
      decodeJsonText(message.text)
      share.offered = message
    }
  }

  poll(roomMs: number): number {
    if (!this.ledger.hasJoined) return Infinity
    let nextMs = Infinity
    for (const share of this.shares.values()) {
      this.adoptOffered(share)
      this.verify(share)
      const keepers = this.keepersOf(share.copy.name)
      const isListed = keepers.includes(this.ledger.mesh.id)
      if (!share.isRegistering && (isListed !== share.copy.ready || keepers.length === 0))
        this.register(share)
      if (share.copy.ready) this.serve(share, keepers, roomMs)
      else this.ask(share, keepers)
      if (share.copy.ready) nextMs = Math.min(nextMs, share.checksumDueMs)
    }
    return nextMs
  }

  private adoptInherited(copy: StateCopy): void {
    const state = this.inherited.find(({ name }) => name === copy.name)
    this.inherited = this.inherited.filter((other) => other !== state)
    if (state && !copy.ready) copy.adopt(state.text, state.index)
  }

  private adoptOffered(share: Share): void {
    const { copy, offered } = share
    const isOfThisLog = offered && this.ledger.log.hasFinal(offered)
    if (!offered || isOfThisLog === undefined) return
    share.askedOf = share.offered = undefined
    if (isOfThisLog && !copy.ready && offered.index >= copy.index) copy.adopt(offered.text, offered.index)
  }

  private hold({ name, index, text }: StateCopy): HeldState {
    return { name, ...this.ledger.log.idAt(Math.max(this.ledger.ranThrough, index)), text }
  }

  private checkSoon(share: Share): void {
    share.checksumDueMs = Math.min(share.checksumDueMs, this.ledger.mesh.roomNow() + CHECKSUM_AFTER_MS)
  }

  private keepersOf(name: string): readonly NodeId[] {
    return this.ledger.tables.keepers.get(name) ?? []
  }

  /** The keeper whose copy the others must match. A spectator could not reach the other spectators. */
  private referenceAmong(keepers: readonly NodeId[]): NodeId | undefined {
    return keepers.find((node) => !this.ledger.mesh.players.isSpectator(node))
  }

  /** True if the sender is now the only keeper. */
  private keep({ name, holds }: OperationOf<'keep'>, from: NodeId): boolean {
    this.removeKeeper(name, from)
    const others = this.keepersOf(name)
    if (others.length > 0 && !holds) return false
    this.ledger.tables.keepers.set(name, [...others, from])
    this.ledger.tables.presence.set(from, null)
    const share = this.shares.get(name)
    if (share && from === this.ledger.mesh.id) share.seed = this.ledger.tables.seeds.get(name)
    this.ledger.tables.seeds.delete(name)
    return others.length === 0
  }

  private removeKeeper(name: string, node: NodeId): void {
    const rest = this.keepersOf(name).filter((keeper) => keeper !== node)
    if (rest.length > 0) this.ledger.tables.keepers.set(name, rest)
    else this.ledger.tables.keepers.delete(name)
    const share = this.shares.get(name)
    if (share) this.checkSoon(share)
  }

  private register(share: Share): void {
    const { copy } = share
    const { ledger } = this
    share.isRegistering = true
    const settle = (isOnlyKeeper: Result | undefined): void => {
      const index = ledger.log.final
      ledger.afterTick(() => {
        share.isRegistering = false
        this.adoptOffered(share)
        if (isOnlyKeeper && !copy.ready && copy.index <= index) copy.found(index, share.seed)
      })
    }
    ledger.submit({ operation: { op: 'keep', name: copy.name, holds: copy.ready }, settle })
  }

  private ask(share: Share, keepers: readonly NodeId[]): void {
    const keeper = keepers.find((node) => this.ledger.hears(node))
    if (keeper === undefined || keeper === share.askedOf) return
    share.askedOf = keeper
    const { log } = this.ledger
    const { name, index } = share.copy
    this.ledger.send(keeper, { type: 'want', name, index, final: log.idAt(log.final) })
  }

  private serve(share: Share, keepers: readonly NodeId[], roomMs: number): void {
    const { name, epoch, index, text } = this.hold(share.copy)
    for (const [peerId, wanted] of share.wants) {
      if (wanted.index > index || !this.ledger.log.hasFinal(wanted.final)) continue
      share.wants.delete(peerId)
      this.ledger.send(peerId, { type: 'state', name, epoch, index, text })
    }
    if (roomMs < share.checksumDueMs) return
    share.checksumDueMs = Infinity
    const reference = this.referenceAmong(keepers)
    const checksum = share.copy.checksumAt(index)
    if (reference !== this.ledger.mesh.id || checksum === undefined) return
    for (const keeper of keepers)
      if (keeper !== reference) this.ledger.send(keeper, { type: 'checksum', name, epoch, index, checksum })
  }

  private verify(share: Share): void {
    const { copy, toVerify } = share
    const { ranThrough } = this.ledger
    share.toVerify = toVerify.filter(({ index }) => index > ranThrough)
    const hasDiverged = toVerify
      .filter((sent) => sent.index <= ranThrough && this.ledger.log.hasFinal(sent))
      .some(({ index, checksum }) => checksum !== (copy.checksumAt(index) ?? checksum))
    if (!copy.ready || !hasDiverged) return
    copy.invalidate(ranThrough)
    this.ledger.emit('diverged', { name: copy.name })
  }
}
