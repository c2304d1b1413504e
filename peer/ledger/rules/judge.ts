import { MAX_KEY_LENGTH } from '../../../protocol/ledger-operations.js'
import type { EntityId } from '../../api/entity.js'
import { ReckonError } from '../../api/error.js'
import type { Hit, HitRule } from '../../api/world.js'
import type { Entities } from '../entities.js'
import type { Emit } from '../rule.js'
import { HISTORY_MS, type History } from './history.js'

const MAX_CLOCK_ERROR_MS = 200

/** The arbiter's check of a hit: the built-in rule, and then the user's, if there is one. */
export class Judge {
  constructor(
    private readonly entities: Entities,
    private readonly history: History,
    private readonly emit: Emit,
    private readonly radius: number,
    private readonly rule: HitRule | undefined,
  ) {}

  /**
   * Returns the reason to refuse the hit, if there is one. The shooter drew the target `drawDelayMs` in the
   * past, and its own projectile in the present.
   */
  judge(hit: Hit, roomMs: number, drawDelayMs: number): string | undefined {
    const objection = this.findObjection(hit, roomMs, drawDelayMs)
    if (!this.rule) return objection
    try {
      const reason = this.rule(hit, {
        target: this.entities.get(hit.targetId),
        objection,
        poseAt: (id, timeMs) => this.history.poseAt(id, timeMs),
      })
      return reason === undefined ? undefined : String(reason).slice(0, MAX_KEY_LENGTH)
    } catch (cause) {
      this.emit(
        'error',
        new ReckonError('handler-threw', 'hitRule threw, so the built-in rule decided', { cause }),
      )
      return objection
    }
  }

  private findObjection(hit: Hit, roomMs: number, drawDelayMs: number): string | undefined {
    const ageMs = Math.round(roomMs - hit.atMs)
    if (ageMs > HISTORY_MS) return `the hit is ${ageMs} ms old, and history goes back ${HISTORY_MS} ms`
    if (ageMs < -MAX_CLOCK_ERROR_MS) return `the hit is ${-ageMs} ms in the future`
    const missed = this.findMiss('target', hit.targetId, hit, hit.atMs)
    if (missed || hit.projectileId === undefined) return missed
    return this.findMiss('projectile', hit.projectileId, hit, hit.atMs + drawDelayMs)
  }

  private findMiss(role: string, id: EntityId, { point }: Hit, atMs: number): string | undefined {
    const entity = this.entities.get(id)
    const metres = this.history.closestApproach(id, point, atMs)
    if (!entity || metres === Infinity) return `the ${role} does not exist`
    const allowed = this.radius + entity.settings.threshold
    if (metres <= allowed) return undefined
    return `the ${role} was ${metres.toFixed(1)} m from the point, and at most ${allowed.toFixed(1)} m counts`
  }
}
