/**
 * Carries out what the rows say of this node's entities, one step of `life.ts` at a time. An entity keeps its handle
 * through any change of owner, and goes on from the newest values that have come for it, by a link or by the log.
 */
import type { EntityState } from '../../protocol/entity-state.js'
import { RecentMap } from '../../protocol/recent-map.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { Row } from '../../protocol/world.js'
import type { EntityId } from '../api/entity.js'
import { assert } from '../api/error.js'
import type { MotionSample } from '../api/motion.js'
import { createPose } from '../motion/pose.js'
import { distance, length } from '../motion/vector.js'
import { creatorOf, isSceneObject } from './context.js'
import { EntityRecord, type EntitySet } from './entity.js'
import { isSame, NO_FIELDS } from './fields.js'
import { type Life, transition } from './life.js'
import type { Announcement } from './receive/peer-receiver.js'
import type { Receiver } from './receive/receiver.js'
import type { Sender } from './send/sender.js'
import { allStamped, asLastWord, isLater, mergeStates, PLACE_KEY, stampOf, withOwn } from './stamps.js'
import {
  heardState,
  identityOf,
  ownState,
  putLate,
  putSettings,
  putValues,
  sampleOf,
  standingState,
} from './values.js'

const MAX_REMEMBERED_ENDS = 16_384
const MAX_LAST_HEARD = 256
/** A state that is older than this says where an entity was, and nothing of how it moves. */
const FRESH_MS = 1500
/** A new owner goes on from the pose that it drew, if that is within this much travel of the one that it was handed. */
const DRAWN_WITHIN_S = 0.1
const RADIUS_CHECK_MS = 250

export class Lifecycle {
  /** The entities that have ended lately: true if an owner despawned it, and false if its row went for some other reason. */
  private readonly ended = new RecentMap<EntityId, boolean>(MAX_REMEMBERED_ENDS)
  /** Of entities whose owner went or fell silent before they had a row. A request that was on its way may still give them one. */
  private readonly lastHeard = new RecentMap<EntityId, EntityState>(MAX_LAST_HEARD)
  private readonly parked = new Set<EntityRecord>()
  private readonly latestReports = new WeakMap<EntityRecord, () => void>()
  private nextRadiusCheckMs = 0

  constructor(
    private readonly set: EntitySet,
    private readonly sender: Sender,
    private readonly receiver: Receiver,
  ) {}

  private get world() {
    return this.set.context.world()
  }

  private get mesh() {
    return this.set.context.mesh
  }

  /** Whether it is known to be over, so that no late announcement or request may bring it back. */
  isOver(id: EntityId): boolean {
    const row = this.world.rowOf(id)
    return this.ended.get(id) === true || (row ? row.away === 'ended' : this.ended.has(id))
  }

  /** The newest values that this node has. */
  stateOf(id: EntityId): EntityState | undefined {
    const entity = this.set.all.get(id)
    const held = this.world.valuesOf(id)
    const logged = held && mergeStates(this.lastHeard.get(id), held)
    if (entity?.owned) return withOwn(logged, ownState(entity), entity.epoch)
    // A release says just what its owner had set, where a link only shows what changed under it.
    const { by, epoch = 0 } = this.world.rowOf(id) ?? {}
    const isReleased = by === 'release' && entity?.source?.isHandedOver && epoch > entity.source.epoch
    if (entity?.source && !isReleased) return mergeStates(logged, heardState(entity, entity.source))
    return entity && logged ? standingState(entity, logged) : logged
  }

  /** To be called before an entity loses what it has heard or set: the world then holds that for it. */
  keepValues(id: EntityId): EntityState | undefined {
    const { source, frozen } = this.set.all.get(id) ?? {}
    const hasRow = this.world.rowOf(id) !== undefined
    const isStranded = source && (frozen || !this.mesh.hasPeer(source.ownerId)) && !this.ended.has(id)
    const state = hasRow || isStranded ? this.stateOf(id) : undefined
    if (state && hasRow) this.world.keepValues(state)
    else if (state) this.lastHeard.set(id, state)
    return state
  }

  /** An earlier owner's last fields may have reached this node, and never the owner that now announces the entity. */
  passOnWrites({ id, epoch, stamps, fields }: Announcement): void {
    const state = this.keepValues(id)
    if (!state || this.mesh.isSpectator) return
    const isMissed = (name: string): boolean => {
      const stamp = stampOf(state.stamps, `f${name}`)
      const isNewer = stamp[0] < epoch && isLater(stamp, stampOf(stamps, `f${name}`))
      return isNewer && !isSame(state.fields?.[name], fields.values[name])
    }
    if (Object.keys({ ...state.fields, ...fields.values }).some(isMissed)) this.world.write([state])
  }

  /** To be called when a row has changed or gone. */
  reconcile(id: EntityId): void {
    const row = this.world.rowOf(id)
    if (row && row.away !== 'ended' && this.ended.get(id)) {
      this.world.onDespawned(id, row.owner === this.mesh.id, 0)
      return
    }
    const entity = this.receiver.living(id)
    const step = transition(entity?.life, row, this.mesh.id)
    if (step === 'end' || !row) {
      this.lose(entity)
      this.end(id, false)
      return
    }
    if (step === 'take') this.take(id, row)
    else if (step === 'park') this.park(id, row)
    else if (step === 'sleep') this.remove(entity)
    else if (step === 'follow') this.follow(id, row)
    else if (step === 'surrender') {
      assert(entity, 'only an entity that is held is surrendered')
      this.world.write([asLastWord(this.letGo(entity, row.owner), entity.epoch)])
      this.reconcile(id)
    }
  }

  /** To be called when the log has brought values. They may be from an earlier owner, that was out of reach. */
  takeValues(id: EntityId): void {
    const entity = this.set.all.get(id)
    const logged = this.world.valuesOf(id)
    if (entity?.life.is === 'parked') this.reconcile(id)
    if (!entity?.owned || !logged) return
    const own = ownState(entity)
    const merged = withOwn(logged, own, entity.epoch)
    if (isSame(merged.stamps, own.stamps)) return
    putLate(entity, merged, isLater(stampOf(merged.stamps, PLACE_KEY), stampOf(own.stamps, PLACE_KEY)))
    entity.stamps = merged.stamps
    entity.written = undefined
  }

  /** Stops writing, and returns all that was set. If the row stays this node's, `resume` takes it back. */
  letGo(entity: EntityRecord, to: NodeId): EntityState {
    const { owned, epoch } = entity
    assert(owned, 'only an owner lets go')
    const state = withOwn(this.world.valuesOf(entity.id), ownState(entity), epoch)
    this.world.keepValues(state)
    this.sender.remove(owned, 'handover')
    entity.play(owned.pdu, true)
    if (owned.pdu.channels) entity.playChannels().receive(owned.pdu, owned.channelNames, this.mesh.roomNow())
    this.change(entity, { is: 'passing', owner: to, epoch })
    this.receiver.setAdrift(entity)
    return state
  }

  resume(id: EntityId): void {
    const row = this.world.rowOf(id)
    if (row?.owner === this.mesh.id && this.set.all.get(id)?.life.is === 'passing') this.take(id, row)
  }

  end(id: EntityId, isDespawn: boolean): void {
    this.lastHeard.delete(id)
    this.ended.set(id, isDespawn || (this.ended.get(id) ?? false))
    this.remove(this.set.all.get(id))
  }

  /** Its owner says that it has despawned it, and it goes when that moment is drawn. */
  noteDespawn(id: EntityId): void {
    this.ended.set(id, true)
  }

  /** For a node that cannot put a despawn in the log, and finds that nobody else has. */
  overrule(id: EntityId): void {
    this.ended.delete(id)
    this.reconcile(id)
  }

  /** A scene object is not the one that it was. And unless that world has taken this one in, what has ended may be back. */
  onAnotherWorld(isUnrelated: boolean): void {
    if (isUnrelated) this.lastHeard.clear()
    for (const id of this.ended.keys()) if (isUnrelated || isSceneObject(id)) this.ended.delete(id)
    for (const entity of this.set.all.values()) {
      if (!isSceneObject(entity.id)) continue
      entity.source = entity.written = undefined
      entity.stamps = allStamped(0)
      // The two worlds may have given it the same epoch, and this node's tenure in the last is none in this.
      if (entity.owned && this.world.rowOf(entity.id)) entity.life = { ...entity.life, epoch: -1 }
    }
  }

  /** With no mark that it has ended, so that it can come back. */
  remove(entity: EntityRecord | undefined): void {
    if (!entity) return
    this.parked.delete(entity)
    if (entity.owned) this.sender.remove(entity.owned)
    this.receiver.remove(entity, 'despawn')
  }

  /** The user did not despawn it, and so is told even if it was this node's from the start. */
  lose(entity: EntityRecord | undefined): void {
    if (entity?.owned) entity.wasReplica = true
    this.remove(entity)
  }

  /** No owner holds a parked entity against this node's radius, so it does so itself. */
  poll(localMs: number): number {
    if (this.parked.size === 0) return Infinity
    if (localMs >= this.nextRadiusCheckMs) {
      for (const entity of this.parked) this.showIfNear(entity, 'enter')
      this.nextRadiusCheckMs = localMs + RADIUS_CHECK_MS
    }
    return this.set.context.roomSettings.visibility ? this.nextRadiusCheckMs : Infinity
  }

  private take(id: EntityId, row: Row): void {
    const { set, mesh } = this
    const state = this.stateOf(id)
    if (!state) {
      this.world.onDespawned(id, true, 0)
      return
    }
    // Listeners must hear of the hits that the last owner handled while `isMine` is still false.
    if (this.world.tellHits(id, state.mark ?? 0)) {
      set.context.events.later('a change of owner', () => mesh.hasLeft || this.takeAgain(id))
      return
    }
    const entity = this.hold(state)
    const { owned, pdu, present } = entity
    const drawn =
      present && !owned && entity.parentId === state.place.parent ? this.drawnPose(entity) : undefined
    const sample = this.startOf(entity, state, row, drawn)
    this.world.keepValues(state)
    if (owned) this.sender.remove(owned, 'handover')
    this.receiver.forget(entity)
    set.setFrozen(entity, false)
    entity.source = entity.written = undefined
    putValues(entity, state)
    if (!owned) putSettings(entity, state)
    entity.stamps = state.stamps
    const isJump = drawn !== undefined && distance(drawn.position, sample.position) > entity.settings.metre
    // Announcing it reads the epoch.
    const before = entity.life
    entity.life = { is: 'owned', owner: mesh.id, epoch: row.epoch }
    entity
      .own(() => this.sender.add(entity, sample, pdu, state.coast ?? false), isJump)
      .startFieldsAt(mesh.roomNow())
    this.breakIfOrphaned(entity)
    this.change(entity, entity.life, before)
    if ((before.is === 'parked' || !(entity.wasReplica || present)) && row.by !== 'return')
      set.restored.add(entity.handle)
    set.show(entity, entity.wasReplica ? 'enter' : 'spawn')
    if (entity.owned) this.world.onPdu(id, entity.owned.pdu)
    this.world.onTaken(id)
  }

  private takeAgain(id: EntityId): void {
    this.resume(id)
    if (this.world.rowOf(id)) this.reconcile(id)
  }

  private drawnPose(entity: EntityRecord): MotionSample | undefined {
    const { clock, frameTime } = this.set.context
    if (!entity.playback) return undefined
    return entity.frozen ? entity.localPose : entity.playback.poseAt(clock.toRoom(frameTime()), createPose())
  }

  /** What is handed over moves on meanwhile. What was left behind starts where it was left. */
  private startOf(
    entity: EntityRecord,
    { place, coast }: EntityState,
    row: Row,
    drawn: MotionSample | undefined,
  ): MotionSample {
    const ageMs = Math.max(0, this.mesh.roomNow() - place.atMs)
    const isHandedOver = row.by === 'release' || row.by === 'seizure' || entity.life.is === 'passing'
    if (coast) return sampleOf(place, ageMs)
    if (row.by === 'return' && !entity.owned) return sampleOf(place, undefined)
    // Nothing says when a feed's next fix will come, or that one will.
    if (ageMs > FRESH_MS || entity.settings.preset === 'feed') return sampleOf(place, undefined)
    const sample = sampleOf(place, isHandedOver ? ageMs : 0)
    const isDrawnTruly =
      drawn &&
      !entity.isDelayed &&
      distance(drawn.position, sample.position) < DRAWN_WITHIN_S * length(sample.velocity)
    return isHandedOver && isDrawnTruly ? drawn : sample
  }

  private park(id: EntityId, { owner, epoch }: Row): void {
    const state = this.stateOf(id)
    if (!state) return
    const entity = this.hold(state)
    this.world.keepValues(state)
    this.receiver.forget(entity)
    entity.source = undefined
    putValues(entity, state)
    entity.refreshSettings()
    const wasFrozen = entity.frozen
    entity.frozen = false
    this.set.stand(entity, sampleOf(state.place, undefined))
    entity.setFrozen(true, this.mesh.roomNow())
    if (entity.present && !wasFrozen) this.set.context.events.emit('freeze', entity.handle)
    this.breakIfOrphaned(entity)
    this.change(entity, { is: 'parked', owner, epoch })
    this.parked.add(entity)
    this.showIfNear(entity, entity.wasReplica ? 'enter' : 'spawn')
    this.mesh.wake()
  }

  private follow(id: EntityId, { owner, epoch, away }: Row): void {
    const entity = this.set.all.get(id)
    const { is, owner: lastOwner, epoch: lastEpoch } = entity?.life ?? {}
    if (entity && (is !== 'replica' || lastOwner !== owner || lastEpoch !== epoch)) {
      if (lastOwner === '') this.receiver.placeholders.add(entity)
      this.receiver.setAdrift(entity)
      this.change(entity, { is: 'replica', owner, epoch })
    }
    if (away && !this.mesh.hasPeer(owner)) this.remove(entity)
    else this.receiver.bind(id)
  }

  /** The entity, with all that was waiting to be drawn of it done. */
  private hold(state: EntityState): EntityRecord {
    const { set } = this
    const held = set.all.get(state.id)
    if (held) this.receiver.timeline.flush(held)
    if (held) this.receiver.placeholders.delete(held)
    return held ?? set.takeExited(state.id) ?? new EntityRecord(set, identityOf(state), NO_FIELDS, undefined)
  }

  /** A parent that nobody in the room can bring is not waited for. */
  private breakIfOrphaned({ attachment }: EntityRecord): void {
    if (!attachment || this.set.tree.find(attachment.parentId)) return
    const { parentId } = attachment
    const isExpected = this.world.rowOf(parentId)
      ? !this.isOver(parentId)
      : this.mesh.hasPeer(creatorOf(parentId))
    attachment.isBroken = !isExpected
  }

  private showIfNear(entity: EntityRecord, event: 'spawn' | 'enter'): void {
    const { visibility } = this.set.context.roomSettings
    const awayM = visibility ? distance(entity.root().worldPose().position, visibility.viewpoint) : 0
    if (awayM > (visibility?.radius ?? 0) * (entity.present ? 1.15 : 1)) this.set.hide(entity)
    else this.set.show(entity, event)
  }

  /** The two nodes concerned are told of a new owner at once. The others see it when they draw that moment. */
  private change(entity: EntityRecord, life: Life, before = entity.life): void {
    entity.life = life
    this.parked.delete(entity)
    this.set.list(entity)
    if (before.owner === life.owner) return
    const report = (): void => {
      entity.shownOwnerId = this.latestReports.get(entity) === report ? undefined : life.owner
      if (entity.present) this.set.context.events.emit('owner', entity.handle)
    }
    this.latestReports.set(entity, report)
    if (!entity.present || life.is !== 'replica' || before.is !== 'replica' || before.owner === '') {
      report()
      return
    }
    entity.shownOwnerId ??= before.owner
    this.receiver.timeline.add(entity, undefined, report)
  }
}
