import { decodeBody, decodeEnvelope, type Envelope, encodeBody, encodeEnvelope } from '../protocol/body.js'
import { isJson, type Json, jsonProblem } from '../protocol/json.js'
import { MAX_DATAGRAM_BYTES, MAX_MESSAGE_BYTES } from '../protocol/limits.js'
import { MalformedError } from '../protocol/malformed.js'
import type { NodeId } from '../protocol/signaling.js'
import { checkBoolean, checkEntity, checkProperties, text } from './api/check.js'
import { ReckonError } from './api/error.js'
import type { MeshEvents } from './api/events.js'
import type { SendOptions } from './api/messages.js'
import { type Link, MAX_QUEUED_BYTES } from './mesh/membership/link.js'
import type { Mesh } from './mesh/mesh.js'
import { MESSAGE_OVERHEAD_BYTES } from './mesh/reliability/outbox.js'
import { type Service, Topic } from './mesh/service.js'
import { Unheard } from './unheard.js'

/** The rest of a link's queue is kept for the library's own messages. */
const MAX_WAITING_BYTES = MAX_QUEUED_BYTES / 2
const MAX_WAITING_DATAGRAMS = 1024

/** What makes a message one of a type, a request or a reply. */
export type Label = Pick<Envelope, 'type' | 'requestId' | 'reply'>

export interface MessagesHost {
  onTyped(from: NodeId, label: Label, data: Json | Uint8Array, bytes: number): void
  emit(message: MeshEvents['message']): void
  error(error: ReckonError): void
  /** A message may speak of an entity, so that goes first. False while the peer cannot be told of entities. */
  flushEntitiesTo(peerId: NodeId): boolean
  /** The room time of the frame being computed. */
  frameMs(): number
  /** Runs something when this node draws that moment of an entity's life: at once, unless it is a delayed replica. */
  whenDrawn(entityId: string, atMs: number, run: () => void, bytes: number): void
  /** Runs something once this node draws the spawns and fields that a peer has sent so far. */
  inTurn(from: NodeId, run: () => void, bytes: number): void
}

/** Users' own messages. One sent to a peer that is still connecting waits for its link. */
export class Messages implements Service {
  readonly topic = Topic.user
  /** Messages that came before their listener or handler. */
  readonly unheard = new Unheard((error) => this.host.error(error))
  private readonly waiting = new Map<NodeId, { envelopes: Uint8Array[]; bytes: number }>()
  private hasListener = false

  constructor(
    private readonly mesh: Mesh,
    private readonly host: MessagesHost,
  ) {}

  /** Queues it for every addressee, or throws and queues it for none. */
  send(data: Json | Uint8Array, options: SendOptions, label?: Label): void {
    checkProperties('the send options', options, {
      to: text(1, 32),
      reliable: checkBoolean,
      with: checkEntity,
    })
    const { to, reliable = true } = options
    const problem = data instanceof Uint8Array ? undefined : jsonProblem(data, 'data')
    if (problem)
      throw new ReckonError('invalid-argument', `a message must be JSON or a Uint8Array, but ${problem}`)

    const bytes = this.encode(data, options.with, { ...label, isUnreliable: !reliable })
    // The envelope's first byte is not the user's.
    const length = bytes.length - 1
    const maxBytes = reliable ? MAX_MESSAGE_BYTES : MAX_DATAGRAM_BYTES
    if (length > maxBytes) {
      const kind = reliable ? 'a reliable' : 'an unreliable'
      throw new ReckonError('limit-exceeded', `${kind} message can have ${maxBytes} bytes, got ${length}`)
    }
    const links = this.addressees(to).filter((link) => reliable || (link.isOpen && !link.peer.silent))
    for (const link of links) this.checkRoomFor(link, length, reliable)
    for (const link of links) {
      if (reliable) this.queue(link.id, bytes)
      else link.session.datagrams.push(bytes)
      this.mesh.wakeLink(link.id)
    }
  }

  onMessage(from: NodeId, bytes: unknown): void {
    if (!(bytes instanceof Uint8Array)) throw new MalformedError('a message is not binary')
    const { entityId, atMs = 0, isUnreliable, body, ...label } = decodeEnvelope(bytes)
    const data = checkData(decodeBody(body))
    const report = (): void =>
      label.type === undefined
        ? this.report({ from, data }, bytes.length)
        : this.host.onTyped(from, label, data, bytes.length)
    let waits = 1 + Number(entityId !== undefined)
    const endWait = (): void => {
      if (--waits === 0) report()
    }
    if (entityId !== undefined) this.host.whenDrawn(entityId, atMs, endWait, bytes.length)
    if (isUnreliable) endWait()
    else this.host.inTurn(from, endWait, bytes.length)
  }

  onClose(peerId: NodeId): void {
    this.waiting.delete(peerId)
  }

  onLeave(): void {
    for (const [peerId, { bytes }] of this.waiting) {
      const message = `${bytes} bytes of messages were not sent before leave(): the link to node ${peerId} was not open`
      this.host.error(new ReckonError('left', message))
    }
    this.waiting.clear()
    this.unheard.clear()
  }

  poll(): number {
    for (const peerId of this.waiting.keys()) this.release(peerId)
    return Infinity
  }

  /** There is a listener now. A peer's greeting may have come before the user could add one. */
  startDelivering(): void {
    this.hasListener = true
    this.unheard.deliver(undefined)
  }

  private encode(
    data: Json | Uint8Array,
    entity: SendOptions['with'],
    label: Label & Pick<Envelope, 'isUnreliable'>,
  ): Uint8Array {
    // It belongs to what this node sees, which for a replica is in the past.
    const atMs = entity && Math.max(0, Math.round(this.host.frameMs() - entity.delayMs))
    return encodeEnvelope({ ...label, entityId: entity?.id, atMs, body: encodeBody(data) })
  }

  private report(message: MeshEvents['message'], bytes: number): void {
    if (this.hasListener) this.host.emit(message)
    else this.unheard.keep(undefined, bytes, () => this.host.emit(message))
  }

  /** A node that has just left is no error: the caller could not have known. */
  private addressees(to: NodeId | undefined): Link[] {
    const { byId, peers } = this.mesh.links
    return [...byId.values()].filter(({ id }) => peers.has(id) && (to === undefined || id === to))
  }

  private queue(peerId: NodeId, envelope: Uint8Array): void {
    const waiting = this.waiting.get(peerId) ?? { envelopes: [], bytes: 0 }
    waiting.envelopes.push(envelope)
    waiting.bytes += MESSAGE_OVERHEAD_BYTES + envelope.length
    this.waiting.set(peerId, waiting)
    this.release(peerId)
  }

  private release(peerId: NodeId): void {
    const link = this.mesh.links.byId.get(peerId)
    if (!link?.isOpen || !this.host.flushEntitiesTo(peerId)) return
    for (const bytes of this.waiting.get(peerId)?.envelopes ?? [])
      link.queue(Topic.user, { isJson: false, bytes }, 'high')
    this.waiting.delete(peerId)
  }

  private checkRoomFor({ id, session }: Link, length: number, reliable: boolean): void {
    const waitingBytes = this.mesh.queuedBytes(id, Topic.user) + (this.waiting.get(id)?.bytes ?? 0)
    const isFull = reliable
      ? waitingBytes + length > MAX_WAITING_BYTES
      : session.datagrams.length >= MAX_WAITING_DATAGRAMS
    if (!isFull) return
    const limit = reliable ? `${MAX_WAITING_BYTES} bytes` : `${MAX_WAITING_DATAGRAMS} unreliable messages`
    throw new ReckonError('limit-exceeded', `over ${limit} would be waiting for node ${id}; send it later`)
  }
}

function checkData(data: unknown): Json | Uint8Array {
  if (data instanceof Uint8Array || isJson(data)) return data
  throw new MalformedError('a message is nested too deeply')
}
