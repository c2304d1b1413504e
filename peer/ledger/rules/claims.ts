import type { Entry } from '../../../protocol/ledger.js'
import type { ClaimRecord, Operation, OperationOf, Result } from '../../../protocol/ledger-operations.js'
import type { NodeId } from '../../../protocol/signaling.js'
import { checkBoolean } from '../../api/check.js'
import type { ClaimOptions, ReleaseOptions } from '../../api/world.js'
import { checkKey, checkMs, checkOptions } from '../arguments.js'
import type { Ledger } from '../ledger.js'
import type { Restoration, Rule } from '../rule.js'
import { FULL } from '../tables.js'

/** Pickups: the first claim on a key wins, until it is released. */
export class Claims implements Rule {
  /** By key: how many of this node's claims have not settled. */
  private readonly pending = new Map<string, number>()
  private nextExpiryMs = Infinity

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

  isTaken(key: string): boolean {
    return this.pending.has(key) || this.holderOf(key) !== undefined
  }

  apply(entry: Entry, index: number): Result | undefined {
    const { operation, from, atMs } = entry
    if (operation.op === 'claim') return this.grant(operation, entry, index)
    if (operation.op === 'release') {
      const claim = this.ledger.tables.claims.get(operation.key)
      if (!claim || (claim.holder !== from && claim.grant !== operation.grant)) return false
      this.free(operation.key)
      return true
    }
    if (operation.op === 'expire') this.freeAll(({ untilMs = Infinity }) => untilMs <= atMs)
    if (operation.op === 'left') this.freeAll(({ holder, lapses }) => holder === operation.node && !!lapses)
    return undefined
  }

  duty(roomMs: number, order: (operation: Operation) => void): number {
    if (roomMs < this.nextExpiryMs) return this.nextExpiryMs
    order({ op: 'expire' })
    return Infinity
  }

  restore({ before }: Restoration): void {
    const holders = new Map(before.claims.map(([key, { holder }]) => [key, holder]))
    const keys = new Set([...holders.keys(), ...this.ledger.tables.claims.list().map(([key]) => key)])
    for (const key of keys) {
      if (holders.get(key) !== this.holderOf(key)) this.report(key)
    }
    this.findNextExpiry()
  }

  private grant({ key, lifeMs, lapses }: OperationOf<'claim'>, { from, atMs }: Entry, index: number): Result {
    const { claims, presence } = this.ledger.tables
    if (claims.get(key)) return false
    if (claims.isFull) return FULL
    const untilMs = lifeMs === undefined ? undefined : Math.ceil(atMs + lifeMs)
    claims.set(key, { holder: from, grant: index, untilMs, lapses })
    if (lapses) presence.set(from, null)
    this.nextExpiryMs = Math.min(this.nextExpiryMs, untilMs ?? Infinity)
    this.report(key)
    return true
  }

  private free(key: string): void {
    this.ledger.tables.claims.delete(key)
    this.report(key)
  }

  private freeAll(isOver: (claim: ClaimRecord) => boolean): void {
    for (const [key, claim] of this.ledger.tables.claims.list()) {
      if (isOver(claim)) this.free(key)
    }
    this.findNextExpiry()
  }

  private findNextExpiry(): void {
    const claims = this.ledger.tables.claims.list()
    this.nextExpiryMs = claims.reduce(
      (next, [, { untilMs }]) => Math.min(next, untilMs ?? Infinity),
      Infinity,
    )
  }

  private countPending(key: string, change: number): void {
    const wasTaken = this.isTaken(key)
    const count = (this.pending.get(key) ?? 0) + change
    if (count > 0) this.pending.set(key, count)
    else this.pending.delete(key)
    if (wasTaken !== this.isTaken(key)) this.report(key)
  }

  private report(key: string): void {
    this.ledger.emit('claim', { key, holder: this.holderOf(key), taken: this.isTaken(key) })
  }
}
