import type { Vec3 } from '../../../protocol/geometry.js'
import { ReckonError } from '../../api/error.js'
import type { AnyEntity } from '../../api/world.js'
import { createPose } from '../../motion/pose.js'
import { distance, isZero } from '../../motion/vector.js'

/** After a change of owner or a refusal, contact asks for nothing for this long. */
export const HOLD_MS = 500
/** If the ledger is this slow, the body follows its owner again while it waits. */
const MAX_OPTIMISM_MS = 1500
const HEARD_M = 0.001

const scratch = createPose()

/** Asks the ledger for a body, and says who simulates it while it changes hands. Times are local. */
export class Tenure {
  /** As of the last `watch`. */
  wasMine: boolean
  private timeMs: number
  private requests = 0
  private requestedAtMs = -Infinity
  private holdUntilMs = -Infinity
  private lastOwnerId: string
  private wasOverdue = false
  /** What the last PDU predicts for the moment at which this node let go, until an owner is heard. */
  private lastWord: { roomMs: number; position: Vec3 } | undefined

  constructor(private readonly entity: AnyEntity) {
    this.timeMs = entity.room.localTime()
    this.lastOwnerId = entity.ownerId
    this.wasMine = entity.isMine
  }

  /** Local physics takes over at once, so that a push does not wait a round trip to show. */
  get isExpected(): boolean {
    return this.requests > 0 && this.hasJustAsked
  }

  get hasJustAsked(): boolean {
    return this.timeMs - this.requestedAtMs < MAX_OPTIMISM_MS
  }

  /**
   * Nobody publishes an entity while the ledger hands it over, and its last PDU would take the body through the
   * floor. So the physics of the last owner, and of a node that still waits for it, goes on until the prediction
   * changes, which means that an owner has spoken.
   */
  get isUnheard(): boolean {
    return this.lastWord !== undefined
  }

  /** Whether a contact may ask for it. */
  get mayAsk(): boolean {
    return (
      this.requests === 0 && this.timeMs >= this.holdUntilMs && !this.entity.frozen && !this.entity.isMine
    )
  }

  /** Call before each step. */
  watch(timeMs: number): void {
    this.timeMs = timeMs
    const { entity, lastWord } = this
    const { room } = entity
    const isOverdue = this.requests > 0 && !this.hasJustAsked
    const hasGivenUp = isOverdue && !this.wasOverdue
    this.wasOverdue = isOverdue
    if ((this.wasMine || hasGivenUp) && !entity.isMine) {
      this.lastWord = { roomMs: room.toRoomTime(timeMs), position: entity.shadowAt(timeMs).position }
    } else if (lastWord) {
      const { position } = entity.shadowAt(room.toLocalTime(lastWord.roomMs), scratch)
      const isHeard = distance(position, lastWord.position) > HEARD_M * room.unitsPerMetre
      // A new owner whose body lies where it was handed over has nothing new to say.
      const isAtRest =
        room.toRoomTime(timeMs) - lastWord.roomMs > MAX_OPTIMISM_MS &&
        isZero(entity.shadowAt(timeMs, scratch).velocity)
      if (isHeard || isAtRest || entity.isMine || entity.parent) this.lastWord = undefined
    }
    const isRecent = this.lastWord && room.toRoomTime(timeMs) - this.lastWord.roomMs < MAX_OPTIMISM_MS
    if (isRecent || entity.ownerId !== this.lastOwnerId) this.holdUntilMs = timeMs + HOLD_MS
    this.lastOwnerId = entity.ownerId
    this.wasMine = entity.isMine
  }

  async request(lock: boolean): Promise<boolean> {
    this.requests += 1
    this.requestedAtMs = this.timeMs
    try {
      return await this.entity.room.requestOwnership(this.entity, { lock }).catch(ignoreLeaving)
    } finally {
      this.requests -= 1
      this.holdUntilMs = this.timeMs + HOLD_MS
    }
  }

  /** A node's requests take effect in order, so this also undoes a lock that is still on its way. */
  unlock(): void {
    this.entity.room.lockOwnership(this.entity, false).catch(ignoreLeaving)
  }
}

function ignoreLeaving(error: unknown): false {
  if (error instanceof ReckonError && error.code === 'left') return false
  throw error
}
