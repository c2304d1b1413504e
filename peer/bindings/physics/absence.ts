// An owner that crashes or sleeps leaves a prediction that knows no wall or floor, and it takes seconds until another
// node adopts the body. Meanwhile every node goes on with its own physics, and the adopter's then becomes the truth.
import type { AnyEntity } from '../../api/world.js'
import { coreOf } from '../../core-of.js'
import { createPose } from '../../motion/pose.js'
import { distance, isZero } from '../../motion/vector.js'
import type { RigidBodyLike } from './body.js'

/** Even an idle link carries a ping more often. It is before a flight is given up, or the replica freezes. */
const ABSENT_AFTER_MS = 4000
/** If the body has met something that the replica went through, an owner that is there says so within this time. */
const BLOCKED_ABSENT_AFTER_MS = 400
const BLOCKED_GAP_M = 0.5
/** An owner that is back has put its prediction right by then, if that is wrong. */
const RETURN_MS = 1000

const scratch = createPose()

/** Notices that a moving body's owner has stopped. Times are local. */
export class Absence {
  /** The owner as it was last heard, while it is absent. */
  private last: { ownerId: string; heardAtMs: number; teleports: number; backAtMs?: number } | undefined

  constructor(
    private readonly body: RigidBodyLike,
    private readonly entity: AnyEntity,
  ) {}

  get isOn(): boolean {
    return this.last !== undefined
  }

  /** Call before each step. */
  watch(timeMs: number, isFlying: boolean): void {
    const { body, entity, last } = this
    const { ownerId, teleports, room } = entity
    const heardAtMs = coreOf(room).mesh.heardAtMs(ownerId)
    const silentMs = timeMs - heardAtMs
    if (entity.isMine || entity.parent) {
      this.last = undefined
    } else if (last) {
      if (!entity.frozen && (ownerId !== last.ownerId || heardAtMs > last.heardAtMs)) last.backAtMs ??= timeMs
      if (teleports !== last.teleports || timeMs - (last.backAtMs ?? timeMs) > RETURN_MS)
        this.last = undefined
    } else if (silentMs > BLOCKED_ABSENT_AFTER_MS && this.wasMovingAt(heardAtMs)) {
      const gapM = distance(entity.poseAt(timeMs, scratch).position, body.translation()) / room.unitsPerMetre
      if (silentMs > ABSENT_AFTER_MS || (!isFlying && gapM > BLOCKED_GAP_M))
        this.last = { ownerId, heardAtMs, teleports }
    }
  }

  /** The prediction may have run out since. */
  private wasMovingAt(timeMs: number): boolean {
    return timeMs > -Infinity && !isZero(this.entity.shadowAt(timeMs, scratch).velocity)
  }
}
