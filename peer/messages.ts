import {
  BODY_HEADER_BYTES,
  decodeBody,
  decodeWrappedBody,
  encodeBody,
  encodeWrappedBody,
  type WrappedBody,
} from '../protocol/body.js'
import { isJson, type Json, jsonProblem } from '../protocol/json.js'
import { MAX_DATAGRAM_BYTES, MAX_MESSAGE_BYTES } from '../protocol/limits.js'
import { MalformedError } from '../protocol/malformed.js'
import type { Datagram } from '../protocol/packet.js'
import type { NodeId } from '../protocol/signaling.js'
import { checkBoolean, checkEntity, checkProperties, text } from './api/check.js'
import { ReckonError } from './api/error.js'
import type { MeshEvents } from './api/events.js'
import type { SendOptions } from './api/messages.js'
import { type Link, MAX_QUEUED_BYTES } from './mesh/membership/link.js'
import type { Mesh } from './mesh/mesh.js'
import { type Service, Topic } from './mesh/service.js'

/** The rest of a link's queue is kept for the library's own messages. */
const MAX_WAITING_BYTES = MAX_QUEUED_BYTES / 2
const MAX_WAITING_DATAGRAMS = 1024
const MAX_UNHEARD_MESSAGES = 64

/** What makes a message one of a type, a request or a reply. */
export type Envelope = Pick<WrappedBody, 'type' | 'requestId' | 'reply'>

export interface MessagesHost {
  onTyped(from: NodeId, envelope: Envelope, data: Json | Uint8Array): void
  emit(message: MeshEvents['message']): void
  /** A message may speak of an entity, so that goes first. False while the peer cannot be told of entities. */
  flushEntitiesTo(peerId: NodeId): boolean
  /** The room time of the frame being computed. */
  frameMs(): number
  /** Runs something when this node draws that moment of an entity's life: at once, unless it is a delayed replica. */
  whenDrawn(entityId: string, atMs: number, run: () => void, bytes: number): void
}

/** Users' own messages. One sent to a peer that is still connecting waits for its link. */
export class Messages implements Service {
  readonly topic = Topic.user
  /** The messages that have a type, or are sent `with` an entity, have a topic of their own. */
  readonly wrapped: Service = {
    topic: Topic.wrappedUser,
    onMessage: (from, bytes) => this.onWrappedMessage(from, bytes),
  }
  private readonly waiting = new Map<NodeId, { bodies: Datagram[]; bytes: number }>()
  /** The latest messages, until the first listener is added. */
  private unheard: MeshEvents['message'][] | undefined = []

  constructor(
    private readonly mesh: Mesh,
    private readonly host: MessagesHost,
  ) {}

  /** Queues it for every addressee, or throws and queues it for none. */
  send(data: Json | Uint8Array, options: SendOptions, envelope?: Envelope): void {
    checkProperties('the send options', options, {
      to: text(1, 32),
      reliable: checkBoolean,
      with: checkEntity,
    })
    const { to, reliable = true } = options
    const problem = data instanceof Uint8Array ? undefined : jsonProblem(data, 'data')
    if (problem)
      throw new ReckonError('invalid-argument', `a message must be JSON or a Uint8Array, but ${problem}`)

    const body = this.encode(data instanceof Uint8Array ? new Uint8Array(data) : data, options.with, envelope)
    const { length } = body.bytes
    const maxBytes = reliable ? MAX_MESSAGE_BYTES : MAX_DATAGRAM_BYTES
    if (length > maxBytes) {
      const kind = reliable ? 'a reliable' : 'an unreliable'
      throw new ReckonError('limit-exceeded', `${kind} message can have ${maxBytes} bytes, got ${length}`)
    }
    const links = this.addressees(to).filter((link) => reliable || (link.isOpen && !link.peer.silent))
    for (const link of links) this.checkRoomFor(link, length, reliable)
    for (const link of links) {
      if (reliable) this.queue(link.id, body)
      else link.session.datagrams.push(body)
      this.mesh.wakeLink(link.id)
    }
  }

  onMessage(from: NodeId, data: unknown): void {
    this.report({ from, data: checkData(data) })
  }

  onClose(peerId: NodeId): void {
    this.waiting.delete(peerId)
  }

  onLeave(): void {
    this.waiting.clear()
    this.unheard = undefined
  }

  poll(): number {
    for (const peerId of this.waiting.keys()) this.release(peerId)
    return Infinity
  }

  /** There is a listener now. A peer's greeting may have come before the user could add one. */
  startDelivering(): void {
    const { unheard = [] } = this
    this.unheard = undefined
    for (const message of unheard) this.host.emit(message)
  }

  private encode(
    data: Json | Uint8Array,
    entity: SendOptions['with'],
    envelope: Envelope | undefined,
  ): Datagram {
    const body = encodeBody(data)
    if (!entity && !envelope) return { ...body, isWrapped: false }
    // It belongs to what this node sees, which for a replica is in the past.
    const atMs = entity && Math.max(0, Math.round(this.host.frameMs() - entity.delayMs))
    return { ...encodeWrappedBody({ ...envelope, entityId: entity?.id, atMs, body }), isWrapped: true }
  }

  private onWrappedMessage(from: NodeId, bytes: unknown): void {
    if (!(bytes instanceof Uint8Array)) throw new MalformedError('a wrapped message is not binary')
    const { entityId = '', atMs = 0, body, ...envelope } = decodeWrappedBody(bytes)
    const data = checkData(decodeBody(body))
    const isPlain = envelope.type === undefined
    const report = (): void =>
      isPlain ? this.report({ from, data }) : this.host.onTyped(from, envelope, data)
    this.host.whenDrawn(entityId, atMs, report, bytes.length)
  }

  private report(message: MeshEvents['message']): void {
    if (!this.unheard) this.host.emit(message)
    else if (this.unheard.push(message) > MAX_UNHEARD_MESSAGES) this.unheard.shift()
  }

  /** A node that has just left is no error: the caller could not have known. */
  private addressees(to: NodeId | undefined): Link[] {
    const { byId, peers } = this.mesh.links
    return [...byId.values()].filter(({ id }) => peers.has(id) && (to === undefined || id === to))
  }

  private queue(peerId: NodeId, body: Datagram): void {
    const waiting = this.waiting.get(peerId) ?? { bodies: [], bytes: 0 }
    waiting.bodies.push(body)
    waiting.bytes += BODY_HEADER_BYTES + body.bytes.length
    this.waiting.set(peerId, waiting)
    this.release(peerId)
  }

  private release(peerId: NodeId): void {
    const link = this.mesh.links.byId.get(peerId)
    if (!link?.isOpen || !this.host.flushEntitiesTo(peerId)) return
    for (const body of this.waiting.get(peerId)?.bodies ?? [])
      link.queue(body.isWrapped ? Topic.wrappedUser : Topic.user, body)
    this.waiting.delete(peerId)
  }

  private checkRoomFor({ id, session }: Link, length: number, reliable: boolean): void {
    const waitingBytes = session.reliable.queuedBytes + (this.waiting.get(id)?.bytes ?? 0)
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
