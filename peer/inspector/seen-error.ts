import type { Vec3 } from '../../protocol/geometry.js'
import type { Pdu } from '../../protocol/pdu.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { EntityId } from '../api/entity.js'
import type { Core } from '../core.js'
import { KnownPath } from '../entities/receive/known-path.js'
import type { Playback } from '../entities/receive/playback.js'
import { createPose } from '../motion/pose.js'
import { distance, isZero } from '../motion/vector.js'

const MAX_WATCHED = 64
/** Enough for a heartbeat's wait. */
const MAX_WAITING_SAMPLES = 256
/** The mean fades with about this time, and is forgotten after the second with nothing new. */
const MEMORY_MS = 4000
const FORGET_MS = 12_000

interface Watch {
  readonly playback: Playback
  readonly path: KnownPath
  newest: Pdu
  /** What was drawn, and for which moment, since the newest PDU. */
  drawn: { shownMs: number; position: Vec3 }[]
}

/**
 * The error that this node really sees on peers' moving entities, with latency, loss and blending in it. When a PDU
 * arrives it shows where the entity had been, and that is compared with what was drawn meanwhile.
 */
export class SeenError {
  private readonly watches = new Map<EntityId, Watch>()
  private readonly means = new Map<NodeId, { sum: number; count: number; localMs: number }>()

  constructor(private readonly core: Core) {}

  /** In metres. Undefined if nothing of that node's has moved of late. */
  meanOf(ownerId: NodeId): number | undefined {
    const mean = this.means.get(ownerId)
    return mean && mean.sum / mean.count / this.core.settingsBook.metre
  }

  sample(roomMs: number): void {
    const { all, replicas } = this.core.entities
    const localMs = this.core.mesh.localNow()
    for (const [ownerId, mean] of this.means)
      if (localMs - mean.localMs > FORGET_MS) this.means.delete(ownerId)
    for (const [id, { playback, drawn }] of this.watches) {
      const pose = playback.poseAt(roomMs, createPose())
      const isAtRest = isZero(pose.velocity) && drawn.length === 0
      if (isAtRest || all.get(id)?.playback !== playback || !replicas.has(id)) this.watches.delete(id)
      else if (drawn.length < MAX_WAITING_SAMPLES && !isZero(pose.velocity))
        drawn.push({ shownMs: roomMs - playback.delayAt(roomMs), position: pose.position })
    }
  }

  notePdu(id: EntityId): void {
    const { playback, ownerId = '' } = this.core.entities.all.get(id) ?? {}
    const watch = this.watches.get(id)
    if (!playback) return
    const { pdu } = playback
    if (watch?.playback !== playback || watch.newest.teleports !== pdu.teleports) {
      if (watch || this.watches.size < MAX_WATCHED)
        this.watches.set(id, { playback, path: new KnownPath(pdu), newest: pdu, drawn: [] })
      return
    }
    const { path, drawn } = watch
    path.add(pdu)
    watch.newest = pdu
    watch.drawn = drawn.filter(({ shownMs }) => shownMs > pdu.timeMs)
    for (const { shownMs, position } of drawn)
      if (shownMs <= pdu.timeMs)
        this.count(ownerId, distance(position, path.poseAt(shownMs, createPose()).position))
    path.dropBefore(this.core.mesh.roomNow() - playback.delayAt(this.core.mesh.roomNow()) - MEMORY_MS)
  }

  private count(ownerId: NodeId, error: number): void {
    const localMs = this.core.mesh.localNow()
    const mean = this.means.get(ownerId) ?? { sum: 0, count: 0, localMs }
    const kept = Math.exp((mean.localMs - localMs) / MEMORY_MS)
    this.means.set(ownerId, { sum: mean.sum * kept + error, count: mean.count * kept + 1, localMs })
  }
}
