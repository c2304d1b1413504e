import type { Entity, Fields } from '../../peer/api/entity.js'
import { ReckonError } from '../../peer/api/error.js'
import type { MotionSample, Predictor } from '../../peer/api/motion.js'
import type { Room } from '../../peer/api/room.js'
import { equals, scale } from '../../peer/motion/vector.js'
import { DEACTIVATED, type EntityStatePdu, type EntityStateUpdate, FROZEN } from '../entity-state.js'
import type { LocalFrame } from '../local-frame.js'
import { formatEntityId, formatEntityType, simulationKey } from '../notation.js'
import { timestampToSeconds } from '../timestamp.js'
import { MovingParts } from './moving-parts.js'
import { DIS_KIND, type GatewaySettings, type GatewaySkipReason } from './options.js'
import { SenderClock } from './sender-clock.js'
import { LONGEST_TIMEOUT_MS, standardTimeoutMs } from './timeouts.js'

/** A timestamp further back than this is no overtaken PDU: its simulation has started again. */
const MAX_REORDERING_S = 2

const STATIC = 1

interface Heard {
  readonly pdu: EntityStatePdu
  readonly heardAtMs: number
}

interface Imported extends Heard {
  readonly entity: Entity
  readonly parts: MovingParts
  readonly timeoutMs: number
}

/** Keeps an entity of the room for each DIS entity. */
export class Inbound {
  private readonly imported = new Map<string, Imported>()
  /** Kept for a while, so that a PDU that was overtaken does not bring its entity back. */
  private readonly deactivated = new Map<string, Heard>()
  private readonly clocks = new Map<string, SenderClock>()

  constructor(
    private readonly room: Room,
    private readonly settings: GatewaySettings,
    /** For every entity, in place of the standard's timeout for its kind. */
    private readonly fixedTimeoutMs: number | undefined,
  ) {}

  get size(): number {
    return this.imported.size
  }

  /** An update, with all that it leaves out taken from its entity's last PDU. */
  completed(update: EntityStateUpdate): EntityStatePdu | undefined {
    const known = this.imported.get(formatEntityId(update.entityId))
    return known && { ...known.pdu, ...update }
  }

  /** Applies a PDU, or says why not all of it. */
  accept(pdu: EntityStatePdu, frame: LocalFrame, arrivalMs: number): GatewaySkipReason | undefined {
    const id = formatEntityId(pdu.entityId)
    const known = this.imported.get(id)
    const newest = known ?? this.deactivated.get(id)
    if (newest && isOvertaken(pdu, newest.pdu)) return 'stale'
    if (pdu.appearance & DEACTIVATED) {
      const hasRoom = this.deactivated.size < this.settings.maxEntities
      if (hasRoom) this.deactivated.set(id, { pdu, heardAtMs: arrivalMs })
      this.remove(id)
      return undefined
    }
    if (!known && this.imported.size >= this.settings.maxEntities) return 'too-many-entities'

    // A new place under an old timestamp shows a sender that does not keep time.
    const unstamped = known?.pdu.timestamp === pdu.timestamp && !equals(known.pdu.location, pdu.location)
    const timeMs = unstamped ? arrivalMs : this.clockOf(pdu).localTimeOf(pdu.timestamp, arrivalMs)
    try {
      const entity = this.apply(pdu, this.sampleOf(pdu, frame, timeMs), known)
      const parts = known?.parts ?? new MovingParts()
      const timeoutMs = this.fixedTimeoutMs ?? standardTimeoutMs(pdu)
      this.imported.set(id, { entity, parts, timeoutMs, pdu, heardAtMs: arrivalMs })
      const allFit = parts.hear(
        pdu.variableRecords,
        timeMs,
        pdu.appearance & FROZEN ? 0 : this.settings.speed,
      )
      entity.setChannels(parts.channelsAt(this.room.localTime()))
      return allFit ? undefined : 'too-many-parts'
    } catch (error) {
      if (!(error instanceof ReckonError)) throw error
      return error.code === 'limit-exceeded' ? 'too-many-entities' : 'nonsensical'
    }
  }

  /** Removes what has not been heard of within its timeout. */
  expire(nowMs: number): void {
    const { speed, timeoutMs: shortestMs } = this.settings
    const isOver = (sinceMs: number, timeoutMs: number): boolean => (nowMs - sinceMs) * speed > timeoutMs
    for (const [id, { heardAtMs, timeoutMs }] of this.imported)
      if (isOver(heardAtMs, timeoutMs)) this.remove(id)
    for (const [id, { heardAtMs }] of this.deactivated)
      if (isOver(heardAtMs, shortestMs)) this.deactivated.delete(id)
    for (const [key, { lastArrivalMs }] of this.clocks) {
      if (isOver(lastArrivalMs, this.fixedTimeoutMs ?? LONGEST_TIMEOUT_MS)) this.clocks.delete(key)
    }
  }

  /** Keeps the parts that have a rate moving between their entities' PDUs. */
  moveParts(nowMs: number): void {
    for (const { entity, parts } of this.imported.values()) {
      if (parts.isMoving && entity.present) entity.setChannels(parts.channelsAt(nowMs))
    }
  }

  clear(): void {
    for (const id of this.imported.keys()) this.remove(id)
    this.deactivated.clear()
    this.clocks.clear()
  }

  private apply(pdu: EntityStatePdu, sample: MotionSample, known: Imported | undefined): Entity {
    const predictor = predictorOf(pdu)
    const fields = fieldsOf(pdu)
    if (!known?.entity.present) {
      return this.room.spawn({ ...sample, kind: DIS_KIND, fields, predictor, coast: true })
    }
    const { entity } = known
    if (entity.settings.predictor !== predictor) entity.configure({ predictor })
    entity.move(sample)
    entity.setFields(fields)
    return entity
  }

  private sampleOf(pdu: EntityStatePdu, frame: LocalFrame, timeMs: number): MotionSample {
    const motion = frame.toLocal(pdu)
    const speed = predictorOf(pdu) === STATIC ? 0 : this.settings.speed
    scale(motion.velocity, motion.velocity, speed)
    scale(motion.acceleration, motion.acceleration, speed ** 2)
    scale(motion.angularVelocity, motion.angularVelocity, speed)
    return { ...motion, timeMs }
  }

  private clockOf(pdu: EntityStatePdu): SenderClock {
    const key = simulationKey(pdu.entityId)
    const clock = this.clocks.get(key) ?? new SenderClock(this.settings.speed)
    if (this.clocks.size < this.settings.maxEntities) this.clocks.set(key, clock)
    return clock
  }

  private remove(id: string): void {
    this.imported.get(id)?.entity.despawn()
    this.imported.delete(id)
  }
}

function isOvertaken(pdu: EntityStatePdu, newest: EntityStatePdu): boolean {
  const newestS = timestampToSeconds(newest.timestamp)
  const behindS = newestS - timestampToSeconds(pdu.timestamp, newestS)
  return behindS > 0 && behindS < MAX_REORDERING_S
}

/** Algorithm 0 is "other": with no way to reckon it, it stays where it was put. */
function predictorOf({ algorithm, appearance }: EntityStatePdu): Predictor {
  return algorithm === 0 || appearance & FROZEN ? STATIC : (algorithm as Predictor)
}

function fieldsOf(pdu: EntityStatePdu): Fields {
  const disId = formatEntityId(pdu.entityId)
  const marking = pdu.marking.trim()
  return {
    // Army and digit-chevron markings are codes, not text.
    marking: /^[ -~\u00a0-\u00ff]+$/.test(marking) ? marking : disId,
    disId,
    force: pdu.forceId,
    entityType: formatEntityType(pdu.entityType),
    appearance: pdu.appearance,
  }
}
