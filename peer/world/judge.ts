import { MAX_KEY_LENGTH } from '../../protocol/acts.js'
import type { Vec3 } from '../../protocol/geometry.js'
import { MAX_ATTACHMENT_DEPTH } from '../../protocol/limits.js'
import type { Pdu } from '../../protocol/pdu.js'
import type { EntityId } from '../api/entity.js'
import { ReckonError } from '../api/error.js'
import type { Pose } from '../api/motion.js'
import type { Hit, HitRule } from '../api/world.js'
import { type Frame, OBJECT_PREFIX } from '../entities/attachment.js'
import { KnownPath } from '../entities/receive/known-path.js'
import { toWorld } from '../motion/frames.js'
import { createPose } from '../motion/pose.js'
import { rotate } from '../motion/quaternion.js'
import { predict } from '../motion/shadow.js'
import { shiftPdu } from '../motion/shift.js'
import { addScaled, createVector, distance, dot, subtract } from '../motion/vector.js'
import type { WorldContext } from './context.js'

const HISTORY_MS = 2000
/** A shooter may draw from a PDU for this long after the next was issued: latency, a repair and a blend. */
const STALE_MS = 600
/** What it drew may be a frame or two old, and its clock a little off. */
const EARLY_MS = 80
const LATE_MS = 30
/** History is kept this much longer, for shooters that draw in the past. A feed's is kept for its own delay. */
const MAX_DELAY_MS = 1000
const MAX_PDUS_PER_ENTITY = 256
const TRIM_EVERY = 8

function distanceToSegment(point: Readonly<Vec3>, start: Vec3, end: Vec3): number {
  const along = subtract(createVector(), end, start)
  const reach = dot(subtract(createVector(), point, start), along) / (dot(along, along) || 1)
  return distance(point, addScaled(start, start, along, Math.min(Math.max(reach, 0), 1)))
}

/** The recent PDUs of every entity. Every node keeps them, since any may be the next arbiter. */
export class History {
  private readonly paths = new Map<EntityId, Pdu[]>()

  constructor(private readonly objectOf: (key: string) => Frame | undefined) {}

  record(id: EntityId, pdu: Pdu): void {
    let path = this.paths.get(id)
    if (!path) {
      path = []
      this.paths.set(id, path)
    }
    // Time goes back when the owner or the room's clock changes; the newer word stands.
    while ((path.at(-1)?.timeMs ?? -Infinity) > pdu.timeMs) path.pop()
    // Looking at the oldest means waiting for memory, so where PDUs are frequent it is done only now and then.
    const isFrequent = pdu.timeMs - (path.at(-1)?.timeMs ?? pdu.timeMs) < HISTORY_MS
    if (path.push(pdu) % TRIM_EVERY > 0 && isFrequent) return
    const horizonMs = pdu.timeMs - HISTORY_MS - STALE_MS - Math.max(MAX_DELAY_MS, pdu.path?.holdMs ?? 0)
    while (path.length > MAX_PDUS_PER_ENTITY || (path[1]?.timeMs ?? Infinity) < horizonMs) path.shift()
  }

  /** In the world. The id may also be that of a world object, as a parent. */
  poseAt(id: EntityId, roomMs: number, depth = 0): Pose | undefined {
    if (id.startsWith(OBJECT_PREFIX)) return this.objectOf(id.slice(1))?.worldPoseAt(roomMs, createPose())
    const { pose, parentId } = this.localPoseAt(id, roomMs) ?? {}
    if (!pose || parentId === undefined) return pose
    const frame = depth < MAX_ATTACHMENT_DEPTH ? this.poseAt(parentId, roomMs, depth + 1) : undefined
    return frame && toWorld(pose, pose, frame)
  }

  /** How close to a point the entity could have been drawn at a time, by any node. */
  closestApproach(id: EntityId, point: Readonly<Vec3>, roomMs: number, depth = 0): number {
    const path = this.paths.get(id) ?? []
    const distances = path.map((pdu, index) => {
      const replacedAtMs = path[index + 1]?.timeMs ?? Infinity
      if (pdu.timeMs > roomMs + LATE_MS || replacedAtMs < roomMs - STALE_MS) return Infinity
      if (pdu.parentId !== undefined) return Infinity
      const start = predict(pdu, Math.max(roomMs - EARLY_MS, pdu.timeMs), createPose()).position
      return distanceToSegment(point, start, predict(pdu, roomMs + LATE_MS, createPose()).position)
    })
    const [early, late] = [this.poseAt(id, roomMs - EARLY_MS), this.poseAt(id, roomMs + LATE_MS)]
    const onPath = this.poseAt(id, roomMs)
    const isOnPath = id.startsWith(OBJECT_PREFIX) || path.some((pdu) => pdu.path)
    for (const end of [early, late])
      if (onPath && end && isOnPath) distances.push(distanceToSegment(point, end.position, onPath.position))
    // A child may be drawn later than its parent, and so still be on one that it has left.
    for (const childMs of depth < MAX_ATTACHMENT_DEPTH ? [roomMs, roomMs - STALE_MS / 2] : []) {
      const { pose, parentId } = this.localPoseAt(id, childMs) ?? {}
      const frame = parentId === undefined ? undefined : this.poseAt(parentId, roomMs)
      if (!pose || !frame || parentId === undefined) continue
      // It is as far from the point as its parent is from the point less the arm between them.
      const arm = rotate(pose.position, pose.position, frame.orientation)
      distances.push(this.closestApproach(parentId, subtract(arm, point, arm), roomMs, depth + 1))
    }
    return Math.min(...distances)
  }

  private localPoseAt(
    id: EntityId,
    roomMs: number,
  ): { pose: Pose; parentId: string | undefined } | undefined {
    const pdus = this.paths.get(id) ?? []
    const index = pdus.findLastIndex(({ timeMs }) => timeMs <= roomMs)
    const [pdu, next] = [pdus[index], pdus[index + 1]]
    if (!pdu) return undefined
    const { parentId } = pdu
    if (!next?.path || next.parentId !== parentId)
      return { pose: predict(pdu, roomMs, createPose()), parentId }
    // The next PDU tells where the entity really went, and that is what was drawn.
    const known = new KnownPath(pdu)
    known.add(next)
    return { pose: known.poseAt(roomMs, createPose()), parentId }
  }

  /** To be called when the room clock has stepped. */
  shift(clock: { shiftOf(roomMs: number): number }): void {
    for (const [id, path] of this.paths)
      this.paths.set(
        id,
        path.map((pdu) => shiftPdu(pdu, clock.shiftOf(pdu.timeMs))),
      )
  }

  forget(id: EntityId): void {
    this.paths.delete(id)
  }
}

const MAX_CLOCK_ERROR_MS = 200

/** The arbiter's check of a hit: the built-in rule, and then the user's, if there is one. */
export class Judge {
  constructor(
    private readonly world: WorldContext,
    private readonly history: History,
    private readonly radius: number,
    private readonly rule: HitRule | undefined,
  ) {}

  /**
   * Returns the reason to refuse the hit, if there is one. The shooter drew the target `drawDelayMs` in the
   * past, and its own projectile in the present.
   */
  judge(reported: Hit, roomMs: number, drawDelayMs: number): string | undefined {
    // The room clock may have shifted while the report was on its way.
    const shiftMs = this.world.entities.context.clock.shiftOf(reported.atMs + drawDelayMs)
    const hit = { ...reported, atMs: reported.atMs + shiftMs }
    const objection = this.findObjection(hit, roomMs, drawDelayMs)
    if (!this.rule) return objection
    try {
      const reason = this.rule(hit, {
        target: this.world.entities.get(hit.targetId),
        objection,
        poseAt: (id, timeMs) => this.history.poseAt(id, timeMs),
      })
      return reason === undefined ? undefined : String(reason).slice(0, MAX_KEY_LENGTH)
    } catch (cause) {
      this.world.events.emit(
        'error',
        new ReckonError('handler-threw', 'hitRule threw, so the built-in rule decided', { cause }),
      )
      return objection
    }
  }

  private findObjection(hit: Hit, roomMs: number, drawDelayMs: number): string | undefined {
    const ageMs = Math.round(roomMs - hit.atMs - drawDelayMs)
    if (ageMs > HISTORY_MS) return `the hit is ${ageMs} ms old, and history goes back ${HISTORY_MS} ms`
    if (ageMs < -MAX_CLOCK_ERROR_MS) return `the hit is ${-ageMs} ms in the future`
    const missed = this.findMiss('target', hit.targetId, hit, hit.atMs)
    if (missed || hit.projectileId === undefined) return missed
    return this.findMiss('projectile', hit.projectileId, hit, hit.atMs + drawDelayMs)
  }

  private findMiss(role: string, id: EntityId, { point }: Hit, atMs: number): string | undefined {
    const entity = this.world.entities.get(id)
    const gap = this.history.closestApproach(id, point, atMs)
    if (!entity || gap === Infinity) return `the ${role} does not exist`
    const allowed = this.radius + entity.settings.threshold
    if (gap <= allowed) return undefined
    const [gotM, allowedM] = [gap, allowed].map((length) => (length / entity.room.unitsPerMetre).toFixed(1))
    return `the ${role} was ${gotM} m from the point, and at most ${allowedM} m counts`
  }
}
