import type { NodeId } from '../../protocol/signaling.js'
import type { Peer } from '../api/peer.js'
import type { Mesh } from '../mesh/mesh.js'
import { type Service, Topic } from '../mesh/service.js'
import { type Call, type CallEvents, type End, Line, randomId } from './line.js'
import { type Message, type Microphone, messageSchema } from './messages.js'

/** A browser allows a page only some hundreds of connections, and the mesh needs its own. */
const MAX_CALLS_A_MINUTE = 20
const MINUTE_MS = 60_000
const HELLO_TIMEOUT_MS = 20_000

/** A peer that has joined the voice chat. */
export interface Member<C extends Call> {
  readonly peer: Peer
  readonly visit: number
  readonly outgoing: Line<C>
  readonly incoming: Line<C>
  microphone: Microphone
  /** It is forgotten at this time, unless it has answered this node's hello. */
  answerByMs: number
}

export interface ChatHost<C extends Call> {
  random(): number
  openCall(end: End, events: CallEvents): C
  changed(member: Member<C>): void
  left(member: Member<C>): void
  roomLeft(): void
}

/**
 * Who is in the voice chat, and which calls there should be. Only the handshakes pass over the mesh, so a call
 * outlives a redial of the link, and a call that fails leaves the link alone. It does no IO.
 */
export class Chat<C extends Call> implements Service {
  readonly topic = Topic.voice
  readonly members = new Map<NodeId, Member<C>>()
  private microphone: Microphone = 'none'
  private readonly visit: number
  /** Kept apart from the members, so that a peer gains nothing by leaving the chat and coming back. */
  private readonly recentCallsMs = new Map<NodeId, number[]>()

  constructor(
    private readonly mesh: Mesh,
    private readonly host: ChatHost<C>,
  ) {
    this.visit = randomId(host.random)
  }

  setMicrophone(microphone: Microphone): void {
    if (microphone === this.microphone) return
    this.microphone = microphone
    for (const member of this.members.values()) {
      this.sendStatus(member.peer.id, 'status')
      this.updateLines(member)
    }
  }

  leave(): void {
    // Not only to the members, since a peer's answer to this node's hello may still be on its way.
    for (const peerId of this.mesh.openPeers()) this.send(peerId, { type: 'goodbye' })
    for (const peerId of this.members.keys()) this.forget(peerId)
  }

  onOpen(peerId: NodeId): void {
    const member = this.members.get(peerId)
    // The link has begun anew, and may have lost a goodbye.
    if (member) member.answerByMs = this.mesh.localNow() + HELLO_TIMEOUT_MS
    this.sendStatus(peerId, 'hello')
  }

  onClose(peerId: NodeId): void {
    this.forget(peerId)
    this.recentCallsMs.delete(peerId)
  }

  onLeave(): void {
    this.host.roomLeft()
  }

  onMessage(peerId: NodeId, body: unknown): void {
    const link = this.mesh.links.byId.get(peerId)
    if (!link || !this.mesh.hasPeer(peerId)) return
    const message = messageSchema.safeParse(body).data
    if (!message) link.meter.counts.droppedMessages += 1
    else if (message.type === 'goodbye') this.forget(peerId)
    else if ('signal' in message) {
      const line = this.members.get(peerId)?.[message.type === 'speaker' ? 'incoming' : 'outgoing']
      line?.receive(message.call, message.signal)
    } else {
      const isNew = this.members.get(peerId)?.visit !== message.visit
      // A newcomer may have heard only an earlier hello, with a microphone that has changed since.
      if (message.type === 'hello' || isNew) this.sendStatus(peerId, 'status')
      if (isNew) this.forget(peerId)
      const member = this.members.get(peerId) ?? this.admit(link.peer, message.visit)
      member.microphone = message.microphone
      member.answerByMs = Infinity
      this.updateLines(member)
    }
  }

  poll(localMs: number): number {
    let nextMs = Infinity
    for (const { peer, outgoing, incoming, answerByMs } of this.members.values()) {
      if (localMs >= answerByMs) {
        this.forget(peer.id)
        continue
      }
      outgoing.poll(localMs)
      incoming.poll(localMs)
      nextMs = Math.min(nextMs, outgoing.deadlineMs, incoming.deadlineMs, answerByMs)
    }
    return nextMs
  }

  private admit(peer: Peer, visit: number): Member<C> {
    const lineFor = (end: End): Line<C> =>
      new Line(end, {
        now: () => this.mesh.localNow(),
        random: this.host.random,
        open: (events) => (this.allowCall(peer.id) ? this.host.openCall(end, events) : undefined),
        send: (call, signal) => this.mesh.send(peer.id, this.topic, { type: end, call, signal }),
        changed: () => this.changed(member),
      })
    const [outgoing, incoming] = [lineFor('speaker'), lineFor('listener')]
    const member: Member<C> = { peer, visit, outgoing, incoming, microphone: 'none', answerByMs: Infinity }
    this.members.set(peer.id, member)
    return member
  }

  private forget(peerId: NodeId): void {
    const member = this.members.get(peerId)
    if (!member) return
    this.members.delete(peerId)
    member.outgoing.setWanted(false)
    member.incoming.setWanted(false)
    this.host.left(member)
  }

  private updateLines(member: Member<C>): void {
    member.outgoing.setWanted(this.microphone !== 'none')
    member.incoming.setWanted(member.microphone !== 'none')
    this.changed(member)
  }

  private changed(member: Member<C>): void {
    // Its deadlines may have moved.
    this.mesh.wake()
    this.host.changed(member)
  }

  private allowCall(peerId: NodeId): boolean {
    const nowMs = this.mesh.localNow()
    const recent = (this.recentCallsMs.get(peerId) ?? []).filter((atMs) => atMs > nowMs - MINUTE_MS)
    if (recent.length >= MAX_CALLS_A_MINUTE) return false
    this.recentCallsMs.set(peerId, [...recent, nowMs])
    return true
  }

  private sendStatus(peerId: NodeId, type: 'hello' | 'status'): void {
    this.send(peerId, { type, visit: this.visit, microphone: this.microphone })
  }

  private send(peerId: NodeId, message: Message): void {
    this.mesh.send(peerId, this.topic, message)
  }
}
