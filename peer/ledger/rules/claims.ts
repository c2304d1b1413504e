import type { Entry } from '../../../protocol/ledger.js'
import type { Operation, OperationOf, Result } from '../../../protocol/ledger-operations.js'
import type { PlayerId } from '../../../protocol/players.js'
import type { NodeId } from '../../../protocol/signaling.js'
import { checkBoolean } from '../../api/check.js'
import type { ClaimOptions, ReleaseOptions } from '../../api/world.js'
import { Deadlines } from '../../deadlines.js'
import { checkKey, checkMs, checkOptions } from '../arguments.js'
import type { Ledger } from '../ledger.js'
import type { Restoration, Rule } from '../rule.js'
import { FULL } from '../tables.js'

/** Pickups: the first claim on a key wins, until it is released. */
export class Claims implements Rule {
  /** By key: how many of this node's claims have not settled. */
  private readonly pending = new Map<string, number>()
  private readonly expiries = new Deadlines<string>()

  constructor(private readonly ledger: Ledger) {}

  claim(key: string, options: ClaimOptions = {}): Promise<boolean> {
    checkKey('key', key)
    checkOptions(options, { releaseAfterMs: checkMs, releaseOnLeave: checkBoolean })
    return this.ledger.request(options, {
      operation: { op: 'claim', key, lifeMs: options.releaseAfterMs, lapses: options.releaseOnLeave },
      begin: () => this.countPending(key, 1),
      settle: () => this.countPending(key, -1),
      read: (result) => result === true,
    })
  }

  release(key: string, options: ReleaseOptions = {}): Promise<boolean> {
    checkKey('key', key)
    checkOptions(options, { force: checkBoolean })
    const claim = this.ledger.tables.claims.get(key)
    // Naming the grant keeps a slow release from freeing a later claim.
    const grant = claim && (options.force || this.ledger.isAbsent(claim.holder)) ? claim.grant : undefined
    return this.ledger.request(options, {
      operation: { op: 'release', key, grant },
      read: (result) => result === true,
    })
  }

  holderOf(key: string): NodeId | undefined {
    return this.ledger.tables.claims.get(key)?.holder
  }

  playerOf(key: string): PlayerId | undefined {
    const claim = this.ledger.tables.claims.get(key)
    return claim && (claim.player ?? claim.holder)
  }

  isTaken(key: string): boolean {
    return this.pending.has(key) || this.holderOf(key) !== undefined
  }

  apply(entry: Entry, index: number): Result | undefined {
    const { operation, from, player = from, atMs } = entry
    if (operation.op === 'claim') return this.grant(operation, entry, index)
    if (operation.op === 'release') {
      const claim = this.ledger.tables.claims.get(operation.key)
      if (!claim || (this.playerOf(operation.key) !== player && claim.grant !== operation.grant)) return false
      this.free(operation.key)
      return true
    }
    if (operation.op === 'expire') this.freeExpired(atMs)
    if (operation.op === 'left') this.freeLapsed(operation.node)
    return undefined
  }

  duty(roomMs: number, order: (operation: Operation) => void): number {
    if (roomMs < this.expiries.nextMs) return this.expiries.nextMs
    order({ op: 'expire' })
    return Infinity
  }

  restore({ before }: Restoration): void {
    const holders = new Map(before.claims.map(([key, { holder }]) => [key, holder]))
    const keys = new Set([...holders.keys(), ...this.ledger.tables.claims.list().map(([key]) => key)])
    for (const key of keys) {
      if (holders.get(key) !== this.holderOf(key)) this.report(key)
      this.expiries.set(key, this.ledger.tables.claims.get(key)?.untilMs ?? Infinity)
    }
  }

  private grant(
    { key, lifeMs, lapses }: OperationOf<'claim'>,
    { from, player, atMs }: Entry,
    index: number,
  ): Result {
    const { claims, presence } = this.ledger.tables
    if (claims.get(key)) return false
    if (claims.isFull) return FULL
    const untilMs = lifeMs === undefined ? undefined : Math.ceil(atMs + lifeMs)
    claims.set(key, { holder: from, player, grant: index, untilMs, lapses })
    if (lapses) presence.set(from, null)
    this.expiries.set(key, untilMs ?? Infinity)
    this.report(key)
    return true
  }

  private free(key: string): void {
    this.ledger.tables.claims.delete(key)
    this.expiries.set(key, Infinity)
    this.report(key)
  }

  private freeLapsed(node: NodeId): void {
    for (const [key, { holder, lapses }] of this.ledger.tables.claims.list()) {
      if (holder === node && lapses) this.free(key)
    }
  }

  /** In the order of their grants, which every node agrees on however its heap came to be. */
  private freeExpired(roomMs: number): void {
    const grantOf = (key: string): number => this.ledger.tables.claims.get(key)?.grant ?? 0
    for (const key of this.expiries.takeDue(roomMs).sort((a, b) => grantOf(a) - grantOf(b))) this.free(key)
  }

  private countPending(key: string, change: number): void {
    const wasTaken = this.isTaken(key)
    const count = (this.pending.get(key) ?? 0) + change
    if (count > 0) this.pending.set(key, count)
    else this.pending.delete(key)
    if (wasTaken !== this.isTaken(key)) this.report(key)
  }

  private report(key: string): void {
    this.ledger.emit('claim', {
      key,
      holder: this.holderOf(key),
      playerId: this.playerOf(key),
      taken: this.isTaken(key),
    })
  }
}
