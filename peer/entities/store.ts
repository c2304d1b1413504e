import { DEFAULT_KIND, decodeEntityMessage } from '../../protocol/entity-messages.js'
import { MAX_ENTITIES_PER_NODE, MAX_ENTITY_ID_LENGTH, MAX_KIND_LENGTH } from '../../protocol/limits.js'
import type { NodeId } from '../../protocol/signaling.js'
import { checkBoolean, text } from '../api/check.js'
import { checkSample } from '../api/check-sample.js'
import type { EntityId, SpawnOptions } from '../api/entity.js'
import { ReckonError } from '../api/error.js'
import type { StateChannel } from '../mesh/link-context.js'
import { type Service, Topic } from '../mesh/service.js'
import { ZERO } from '../motion/vector.js'
import type { EntityContext, EntityHooks, EntityHost } from './context.js'
import type { Feed } from './feed.js'
import { mergeOwnFields, NO_FIELDS } from './fields.js'
import { Handle } from './handle.js'
import { type Authority, Handover } from './handover.js'
import type { Inbox } from './inbox.js'
import { Mirror } from './mirror.js'
import { Publisher } from './publisher.js'
import { Registry } from './registry.js'
import { pickSettings } from './settings.js'

const FRAMES_MISSING_MS = 100

/** All of a node's entities, as one service on the mesh. */
export class EntityStore implements Service {
  readonly topic = Topic.entities
  /** Filled in by the ledger. */
  readonly hooks: EntityHooks = {}
  readonly registry: Registry
  readonly publisher: Publisher
  readonly channels = new Map<NodeId, StateChannel>()
  private readonly context: EntityContext
  private readonly mirror: Mirror
  private readonly handover: Handover
  private nextSerial = 0
  private lastUpdateMs = -Infinity

  constructor(host: EntityHost) {
    this.context = { ...host, hooks: this.hooks, despawn: (entity) => this.despawn(entity) }
    this.registry = new Registry(this.context)
    this.publisher = new Publisher(this.context)
    this.mirror = new Mirror(this.context, this.registry, {
      ownerOf: (id) => this.handover.ownerOf(id),
      unbacked: (announcement) => this.handover.unbacked(announcement),
    })
    this.handover = new Handover(this.context, this.registry, this.publisher, this.mirror)
  }

  get(id: EntityId): Handle | undefined {
    return this.registry.all.get(id)
  }

  all(): Iterable<Handle> {
    return this.registry.all.values()
  }

  spawn(options: SpawnOptions): Handle {
    if (this.registry.owned.size >= MAX_ENTITIES_PER_NODE) {
      throw new ReckonError(
        'limit-exceeded',
        `a node can own ${MAX_ENTITIES_PER_NODE} entities; despawn some`,
      )
    }
    const entity = this.createHandle(`${this.context.mesh.id}.${this.nextSerial}`, options)
    this.nextSerial += 1
    entity.ownerId = this.context.mesh.id
    entity.present = true
    const publication = this.publisher.add(entity, options, options.coast ?? false)
    this.registry.file(entity)
    publication.reportMove(options, publication.timeOf(options), false)
    publication.reportPdu('spawn')
    return entity
  }

  /** A scene object: shown at once where it was declared, and at rest until the ledger names its owner. */
  declare(key: string, options: SpawnOptions): Handle {
    text(1, MAX_ENTITY_ID_LENGTH - 1)('key', key)
    const entity = this.createHandle(`@${key}`, { ...options, persistent: true })
    const known = this.get(entity.id)
    if (known) {
      known.configure(entity.ownSettings ?? {})
      return known
    }
    const { position, orientation } = options
    const atRest = { position, orientation, velocity: ZERO }
    const { pdu } = entity.startReckoning(atRest, false, this.context.frameTime())
    entity.startTracking(pdu, false)
    this.registry.show(entity, 'spawn')
    this.ownerChanged(entity.id)
    return entity
  }

  setAuthority(authority: Authority): void {
    this.handover.authority = authority
  }

  /** To be called when the authority's answer for an id has changed. */
  ownerChanged(id: EntityId): void {
    this.handover.ownerChanged(id)
  }

  /** The ledger says that the entity is gone. */
  retire(id: EntityId): void {
    const entity = this.get(id)
    if (!entity) return
    if (entity.publication) this.publisher.remove(entity.publication)
    this.mirror.remove(entity, 'despawn')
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
    this.registry.painter.draw(this.context.clock.toRoom(localMs))
    this.publisher.advanceCoasting(localMs)
  }

  refreshSettings(entities: Iterable<Handle> = this.all()): void {
    for (const entity of entities) entity.refreshSettings()
  }

  onOpen(peerId: NodeId): void {
    const feed = this.publisher.open(peerId)
    this.channels.set(peerId, createChannel(feed, this.mirror.open(peerId), this.context))
  }

  onMessage(peerId: NodeId, bytes: unknown): void {
    const { message, pdu } = decodeEntityMessage(bytes)
    if (message.type === 'interest') this.publisher.setInterest(peerId, message.within)
    else if (message.type === 'complete') this.mirror.complete(peerId)
    else this.mirror.inboxes.get(peerId)?.receive(message, pdu)
  }

  onSilence(peerId: NodeId, silent: boolean): void {
    this.mirror.setSilent(peerId, silent)
  }

  onClose(peerId: NodeId): void {
    this.channels.delete(peerId)
    this.publisher.close(peerId)
    this.mirror.close(peerId)
  }

  onClockStep(stepMs: number): void {
    this.publisher.clockStepped(stepMs)
  }

  onLeave(): void {
    for (const peerId of this.channels.keys()) this.publisher.close(peerId)
    this.channels.clear()
    this.mirror.inboxes.clear()
    for (const id of this.registry.all.keys()) this.retire(id)
  }

  poll(localMs: number): number {
    return Math.min(this.handover.poll(localMs), this.mirror.poll(localMs), this.publisher.poll(localMs))
  }

  private createHandle(id: EntityId, options: SpawnOptions): Handle {
    checkSample(options)
    const { kind = DEFAULT_KIND, persistent = false, coast = false } = options
    text(1, MAX_KIND_LENGTH)('kind', kind)
    checkBoolean('persistent', persistent)
    checkBoolean('coast', coast)
    const fields = mergeOwnFields(
      NO_FIELDS,
      options.fields ?? NO_FIELDS,
      this.context.settings.schemaOf(kind),
    )
    return new Handle(this.context, { id, kind, persistent }, fields, pickSettings(options))
  }

  private despawn(entity: Handle): void {
    this.retire(entity.id)
    this.hooks.gone?.(entity.id, entity.epoch, entity.persistent)
  }
}

function createChannel(feed: Feed, inbox: Inbox, context: EntityContext): StateChannel {
  const { outbox } = feed
  return {
    get isDue() {
      return outbox.isDue
    },
    get wantsPromptAck() {
      return outbox.wantsPromptAck
    },
    write: (writer, sequence, sentAtMs) => outbox.write(writer, sequence, sentAtMs),
    settle: (sequence, delivered) => outbox.settle(sequence, delivered),
    read: (reader, sentAtMs) => inbox.readPdus(reader, sentAtMs),
    takeNote: (localMs) => feed.ownViewpoint.takeNote(context.roomSettings.visibility, localMs),
    readNote: (note) => feed.peerViewpoint.receiveNote(note),
  }
}
