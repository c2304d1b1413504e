import { decodeEntityMessage } from '../../protocol/entity-messages.js'
import { MAX_ENTITIES_PER_NODE, MAX_ENTITY_ID_LENGTH } from '../../protocol/limits.js'
import { RecentMap } from '../../protocol/recent-map.js'
import type { NodeId } from '../../protocol/signaling.js'
import { text } from '../api/check.js'
import { checkSample } from '../api/check-sample.js'
import type { Entity, EntityId, SpawnOptions } from '../api/entity.js'
import { ReckonError } from '../api/error.js'
import type { MotionSample } from '../api/motion.js'
import type { StateChannel } from '../mesh/link-context.js'
import { type Service, Topic } from '../mesh/service.js'
import { ZERO } from '../motion/vector.js'
import { OBJECT_PREFIX } from './attachment.js'
import { type EntityContext, ownershipOf } from './context.js'
import { createRecord } from './create-record.js'
import type { EntityRecord, EntitySet } from './entity.js'
import { EntityHandle } from './entity-handle.js'
import { Lifecycle } from './lifecycle.js'
import type { Announcement } from './receive/peer-receiver.js'
import { PoseBatch } from './receive/pose-batch.js'
import { Receiver } from './receive/receiver.js'
import { SendRule } from './send/send-rule.js'
import { Sender } from './send/sender.js'
import { Tree } from './tree.js'

const FRAMES_MISSING_MS = 100
const MAX_REMEMBERED_EXITS = 4096

/** All of a node's entities, as one service on the mesh: which it holds and shows, and the events that say so. */
export class Entities implements Service, EntitySet {
  readonly topic = Topic.entities
  readonly all = new Map<EntityId, EntityRecord>()
  readonly replicas = new Map<EntityId, Entity>()
  readonly owned = new Map<EntityId, Entity>()
  readonly sender: Sender
  readonly tree: Tree = new Tree(this)
  readonly channels = new Map<NodeId, StateChannel>()
  readonly restored = new WeakSet<Entity>()
  readonly receiver: Receiver
  readonly lifecycle: Lifecycle
  private readonly batch = new PoseBatch()
  /** The replicas that need more than their playback, and so are drawn one by one. */
  private readonly unbatched = new Set<EntityRecord>()
  /** A user who kept the handle of a replica that left the radius gets the same one when it returns. */
  private readonly exited = new RecentMap<EntityId, WeakRef<EntityRecord>>(MAX_REMEMBERED_EXITS)
  private nextSerial = 0
  private lastUpdateMs = -Infinity

  constructor(readonly context: EntityContext) {
    this.sender = new Sender(context)
    this.receiver = new Receiver(context, this, ({ id, mark }) => {
      this.lifecycle.noteDespawn(id)
      context.world().onDespawned(id, false, mark)
    })
    this.lifecycle = new Lifecycle(this, this.sender, this.receiver)
  }

  get hasFrames(): boolean {
    return this.lastUpdateMs > -Infinity
  }

  get frameMs(): number {
    return this.batch.frame.roomMs
  }

  get(id: EntityId): Entity | undefined {
    return this.all.get(id)?.handle
  }

  isOver(id: EntityId): boolean {
    return this.lifecycle.isOver(id)
  }

  passOnWrites(next: Announcement): void {
    this.lifecycle.passOnWrites(next)
  }

  spawn(given: SpawnOptions): Entity {
    if (this.context.mesh.isSpectator)
      throw new ReckonError('unauthorized', 'a spectator cannot spawn; join as a player')
    const options = checkSample(given)
    if (this.owned.size >= MAX_ENTITIES_PER_NODE) {
      throw new ReckonError(
        'limit-exceeded',
        `a node can own ${MAX_ENTITIES_PER_NODE} entities; despawn some`,
      )
    }
    const entity = createRecord(this, `${this.context.mesh.id}.${this.nextSerial}`, options)
    this.nextSerial += 1
    entity.life = { is: 'owned', owner: this.context.mesh.id, epoch: 0 }
    entity.present = true
    entity.shownParent = entity.parentId === undefined ? undefined : this.tree.find(entity.parentId)
    const owned = entity.own(() => this.sender.add(entity, options, undefined, options.coast ?? false))
    this.list(entity)
    owned.reportMove(options, owned.timeOf(options), false)
    owned.reportPdu('spawn')
    if (entity.persistent) this.context.world().onLasting(entity.id)
    return entity.handle
  }

  /** A scene object: shown at once where it was declared, and at rest until the ledger names its owner. */
  declare(key: string, given: SpawnOptions): Entity {
    text(1, MAX_ENTITY_ID_LENGTH - 1)('key', key)
    const options = checkSample(given)
    const entity = createRecord(this, `@${key}`, { ...options, persistent: true })
    const known = this.all.get(entity.id)
    if (known) {
      known.handle.configure(entity.ownSettings ?? {})
      return known.handle
    }
    const { position, orientation } = options
    this.stand(entity, { position, orientation, velocity: ZERO })
    this.list(entity)
    this.show(entity, 'spawn')
    if (this.context.world().rowOf(entity.id)) this.lifecycle.reconcile(entity.id)
    else this.context.world().onLasting(entity.id)
    return entity.handle
  }

  stand(entity: EntityRecord, sample: MotionSample): void {
    const { clock } = this.context
    const { settings, localPose, parentId } = entity
    const { pdu } = new SendRule(
      settings,
      clock,
      false,
      sample,
      this.context.frameTime(),
      undefined,
      localPose,
      { parentId },
    )
    entity.play(pdu, false)
    this.context.world().onPdu(entity.id, pdu)
  }

  /** To be called when a world object has come or gone. */
  objectChanged(key: string, isGone: boolean): void {
    this.tree.parentChanged(OBJECT_PREFIX + key, isGone)
  }

  despawn(entity: EntityRecord): void {
    this.context.world().onDespawned(entity.id, true, entity.mark)
    this.lifecycle.end(entity.id, true)
  }

  takeExited(id: EntityId): EntityRecord | undefined {
    const entity = this.exited.get(id)?.deref()
    this.exited.delete(id)
    return entity
  }

  createHandle(entity: EntityRecord): Entity {
    return new EntityHandle(entity)
  }

  isVouchedFor(entity: EntityRecord): boolean {
    if (entity.persistent || entity.owned) return true
    // A snapshot can bring a parent just ahead of the news that its child has changed hands.
    return (
      this.receiver.isAnnounced(entity) && ownershipOf(this.context, entity.id).ownerId === entity.ownerId
    )
  }

  list(entity: EntityRecord): void {
    this.all.set(entity.id, entity)
    this.index(entity)
    this.tree.entityChanged(entity)
  }

  show(entity: EntityRecord, event: 'spawn' | 'enter'): void {
    if (entity.present || this.context.mesh.hasLeft) return
    entity.awaitedEvent ??= event
    if (this.tree.hides(entity)) return
    // First, so that it comes before those of its children.
    this.context.events.emit(entity.awaitedEvent, entity.handle)
    entity.awaitedEvent = undefined
    entity.present = true
    entity.wasReplica = true
    entity.draw(this.context.mesh.roomNow())
    this.list(entity)
    if (entity.attachment) entity.worldPose()
  }

  hide(entity: EntityRecord, awaitedEvent?: 'enter'): void {
    if (entity.present || !awaitedEvent) entity.awaitedEvent = awaitedEvent
    if (!entity.present) return
    entity.present = false
    this.list(entity)
    this.context.events.emit('exit', entity.handle)
  }

  setFrozen(entity: EntityRecord, frozen: boolean): void {
    if (entity.frozen === frozen) return
    entity.setFrozen(frozen, this.context.mesh.roomNow())
    if (entity.present) this.context.events.emit('freeze', entity.handle)
  }

  remove(entity: EntityRecord, event: 'despawn' | 'exit'): void {
    if (this.all.get(entity.id) !== entity) return
    const wasPresent = entity.present
    if (entity.source) this.lifecycle.keepValues(entity.id)
    entity.source = undefined
    this.all.delete(entity.id)
    // While it is still present, so that its children stay where it was last drawn.
    this.tree.entityChanged(entity, event === 'despawn')
    entity.present = false
    entity.awaitedEvent = undefined
    this.index(entity)
    if (event === 'exit') this.exited.set(entity.id, new WeakRef(entity))
    this.context.world().onRemoved(entity.id)
    if (entity.wasReplica && (wasPresent || event === 'despawn'))
      this.context.events.emit(event, entity.handle)
  }

  whenDrawn(id: EntityId, atMs: number, run: () => void, bytes: number): void {
    const entity = this.all.get(id)
    if (entity) this.receiver.timeline.add(entity, atMs, run, bytes)
    else run()
  }

  inTurn(senderId: NodeId, run: () => void, bytes: number): void {
    this.receiver.timeline.addMessage(senderId, run, bytes)
  }

  update(localMs: number): void {
    this.lastUpdateMs = this.context.mesh.localNow()
    this.draw(localMs)
  }

  /** In a hidden tab or a headless node no frame updates the replicas, and steps would see old poses. */
  beforeStep(stepMs: number): void {
    if (stepMs - this.lastUpdateMs > FRAMES_MISSING_MS) this.draw(stepMs)
  }

  private draw(localMs: number): void {
    const roomMs = this.context.clock.toRoom(localMs)
    this.batch.draw(roomMs)
    if (this.unbatched.size > 0) for (const entity of this.unbatched) entity.draw(roomMs)
    this.sender.advanceCoasting(localMs)
    // Reading a child's pose would do this, but users also keep its vectors and read those.
    const { attached } = this.tree
    if (attached.size > 0) for (const child of attached.keys()) if (child.present) child.worldPose()
  }

  refreshSettings(ids: Iterable<EntityId> = this.all.keys()): void {
    for (const id of ids) this.all.get(id)?.refreshSettings()
    this.sender.reviewSoon()
  }

  onOpen(peerId: NodeId): void {
    const sender = this.sender.open(peerId)
    const receiver = this.receiver.open(peerId)
    this.channels.set(peerId, {
      get isDue() {
        return sender.packets.isDue
      },
      get wantsPromptAck() {
        return sender.packets.wantsPromptAck || sender.packets.repair.wantsAck
      },
      write: (writer, sequence, sentAtMs) => sender.packets.write(writer, sequence, sentAtMs),
      loosen: (looseness) => sender.loosen(looseness),
      settle: (sequence, delivered) => sender.packets.repair.settle(sequence, delivered),
      read: (reader, sentAtMs) => receiver.readPdus(reader, sentAtMs),
      takeNote: (localMs) => sender.ownViewpoint.takeNote(this.context.roomSettings.visibility, localMs),
      readNote: (note) => sender.peerViewpoint.receiveNote(note),
    })
  }

  onMessage(peerId: NodeId, bytes: unknown): void {
    const { message, pdu } = decodeEntityMessage(bytes)
    if (message.type === 'interest') this.sender.setInterest(peerId, message.within)
    else if (message.type === 'pin') this.sender.setPins(peerId, message.ids)
    else if (message.type === 'complete') this.receiver.complete(peerId)
    else this.receiver.peers.get(peerId)?.receive(message, pdu)
  }

  onSilence(peerId: NodeId, silent: boolean): void {
    this.receiver.setSilent(peerId, silent)
  }

  onClose(peerId: NodeId, heardAtMs: number): void {
    this.channels.delete(peerId)
    this.sender.close(peerId)
    this.receiver.close(peerId, heardAtMs)
  }

  onClockStep(shiftMs: number): void {
    this.sender.clockStepped(shiftMs)
    this.receiver.clockStepped(shiftMs)
  }

  onLeave(): void {
    for (const peerId of this.channels.keys()) this.sender.close(peerId)
    this.channels.clear()
    this.receiver.peers.clear()
    for (const entity of this.all.values()) {
      entity.source = undefined
      this.lifecycle.remove(entity)
      this.receiver.timeline.flush(entity)
    }
  }

  poll(localMs: number): number {
    return Math.min(
      this.lifecycle.poll(localMs),
      this.receiver.poll(localMs),
      this.tree.poll(localMs),
      this.sender.poll(localMs),
    )
  }

  index(entity: EntityRecord): void {
    const { id, present, isPlain } = entity
    const playback = present ? entity.playback : undefined
    this.batch.list(entity, isPlain ? playback : undefined)
    if (playback && !isPlain) this.unbatched.add(entity)
    else this.unbatched.delete(entity)
    const list = present ? (entity.owned ? this.owned : this.replicas) : undefined
    // One that is deleted and set again would come round twice in a user's loop over the list.
    for (const other of [this.owned, this.replicas]) if (other !== list) other.delete(id)
    list?.set(id, entity.handle)
    entity.wasReplica ||= list === this.replicas
  }
}
