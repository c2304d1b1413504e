import type { Json } from '../../protocol/json.js'
import type { PlayerId } from '../../protocol/players.js'
import type { NodeId } from '../../protocol/signaling.js'
import { type Act, idOf } from '../../protocol/world.js'
import { checkBoolean, checkProperties } from '../api/check.js'
import type { ClaimOptions, ReleaseOptions } from '../api/world.js'
import { Deadlines } from '../deadlines.js'
import { checkKey, checkLater, checkMs, checkOptions } from './arguments.js'
import { answer, isGranted, type WorldContext } from './context.js'
import { nextClaim } from './rules/claims.js'

/** Pickups: the first claim on a key wins, until it is released. */
export class Claims {
  /** For the arbiter, in room time. */
  readonly expiries = new Deadlines<string>()
  /** What users were last told of each key that is held or taken. */
  private readonly told = new Map<string, { holder: NodeId | undefined; taken: boolean }>()

  constructor(
    private readonly world: WorldContext,
    private readonly checkTransaction: (type: string, data: Json | undefined) => Json,
  ) {}

  claim(key: string, options: ClaimOptions = {}): Promise<boolean> {
    checkKey('key', key)
    const checkTransact = (name: string, value: unknown): void =>
      checkProperties(name, value, { type: checkKey, data: checkLater })
    checkOptions(options, { releaseAfterMs: checkMs, releaseOnLeave: checkBoolean, transact: checkTransact })
    const { releaseAfterMs: lifeMs, releaseOnLeave, transact: asked } = options
    const transact = asked && {
      type: asked.type,
      data: this.checkTransaction(asked.type, asked.data as Json),
    }
    const operation = { op: 'claim', key, lifeMs, lapses: releaseOnLeave || undefined, transact } as const
    return this.world.ledger.request(options, operation, answer(this.world, isGranted))
  }

  release(key: string, options: ReleaseOptions = {}): Promise<boolean> {
    checkKey('key', key)
    checkOptions(options, { force: checkBoolean })
    const { tables, ledger } = this.world
    const claim = tables.claims.get(key)
    // Naming the grant keeps a slow release from freeing a later claim.
    const grant = claim && (options.force || ledger.isGone(claim.from)) ? claim.grant : undefined
    return ledger.request(options, { op: 'free', key, grant }, answer(this.world, isGranted))
  }

  holderOf(key: string): NodeId | undefined {
    return this.world.tables.claims.get(key)?.from
  }

  playerOf(key: string): PlayerId | undefined {
    const claim = this.world.tables.claims.get(key)
    return claim && (claim.player ?? claim.from)
  }

  isTaken(key: string): boolean {
    return this.world.forecast.predict(`c${key}`, this.world.tables.claims.get(key), nextClaim) !== undefined
  }

  /** Whether a claim that is not final is expected to win. */
  wins(key: string, claim: Act): boolean {
    let hasWon = false
    this.world.forecast.predict(`c${key}`, this.world.tables.claims.get(key), (old, act) => {
      const next = nextClaim(old, act)
      hasWon ||= next !== false && idOf(act) === idOf(claim)
      return next
    })
    return hasWon
  }

  show(key: string): void {
    const [holder, taken] = [this.holderOf(key), this.isTaken(key)]
    const { holder: toldHolder, taken: toldTaken = false } = this.told.get(key) ?? {}
    this.expiries.set(key, this.world.tables.claims.get(key)?.untilMs ?? Infinity)
    if (holder === toldHolder && taken === toldTaken) return
    if (holder || taken) this.told.set(key, { holder, taken })
    else this.told.delete(key)
    this.world.events.emit('claim', { key, holder, playerId: this.playerOf(key), taken })
  }
}
