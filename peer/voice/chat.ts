import type { NodeId } from '../../protocol/signaling.js'
import type { Peer } from '../api/peer.js'
import type { Mesh } from '../mesh/mesh.js'
import { type Service, Topic } from '../mesh/service.js'
import { chooseNearest, MAX_CALLS } from './earshot.js'
import { type Call, type CallEvents, type End, Line, randomId } from './line.js'
import { type Message, type Microphone, messageSchema, type Status } from './messages.js'

/** A browser allows a page only some hundreds of connections, and the mesh needs its own. */
const MAX_CALLS_A_MINUTE = 20
const MINUTE_MS = 60_000
const HELLO_TIMEOUT_MS = 20_000
/** How often distances and the app's filter are looked at. */
const REVIEW_INTERVAL_MS = 200
/** A call that is no longer needed stays this long, silent, so that stepping out of earshot and back costs no redial. */
const LINGER_MS = 10_000
const ABSENT: Status = { microphone: 'none', isCalling: false, isListening: false }

/** A peer that has joined the voice chat. */
export interface Member<C extends Call> {
  readonly peer: Peer
  readonly visit: number
  readonly outgoing: Line<C>
  readonly incoming: Line<C>
  /** What it last told this node, and what this node last told it. */
  theirs: Status
  ours: Status
  /** Whether the outgoing call may carry sound. */
  isSentTo: boolean
  lingerUntilMs: number
  /** It is forgotten at this time, unless it has answered this node's hello. */
  answerByMs: number
}

export interface ChatHost<C extends Call> {
  random(): number
  openCall(end: End, events: CallEvents): C
  /** Whether there may be any call with this peer, in either direction. */
  admits(peer: Peer): boolean
  speaksTo(peer: Peer): boolean
  /** `Infinity` for a peer that this node does not want to hear. */
  hearingDistance(peer: Peer): number
  /** More than `MAX_CALLS` listeners want this node's voice. */
  crowded(): void
  changed(member: Member<C>): void
  left(member: Member<C>): void
  roomLeft(): void
}

/**
 * Who is in the voice chat, and which calls there should be. A call takes both ends: the speaker offers its
 * microphone, the listener asks for it, and then the speaker dials. Only the handshakes pass over the mesh, so a call
 * outlives a redial of the link, and a call that fails leaves the link alone. It does no IO.
 */
export class Chat<C extends Call> implements Service {
  readonly topic = Topic.voice
  readonly members = new Map<NodeId, Member<C>>()
  private microphone: Microphone = 'none'
  private reviewAtMs = 0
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
    this.reviewSoon()
  }

  /** For when the host's answers may have changed. */
  reviewSoon(): void {
    this.reviewAtMs = 0
    this.mesh.wake()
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
      if (isNew) this.forget(peerId)
      if (message.type === 'hello' || isNew) this.sendStatus(peerId, 'status')
      const member = this.members.get(peerId) ?? this.admit(link.peer, message.visit)
      member.theirs = message
      member.answerByMs = Infinity
      this.updateLines(member)
      this.reviewSoon()
    }
  }

  poll(localMs: number): number {
    if (this.members.size === 0) return Infinity
    if (localMs >= this.reviewAtMs) this.review(localMs)
    let nextMs = this.reviewAtMs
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

  /** Decides whom this node hears and whom it speaks to, and tells each peer for which that has changed. */
  private review(localMs: number): void {
    const { host } = this
    this.reviewAtMs = localMs + REVIEW_INTERVAL_MS
    const admitted = [...this.members.values()].filter(({ peer }) => host.admits(peer))
    const distanceOf = ({ peer }: Member<C>): number => host.hearingDistance(peer)
    const speakers = admitted.filter(
      (each) => each.theirs.microphone !== 'none' && distanceOf(each) < Infinity,
    )
    const heard = chooseNearest(speakers, distanceOf, ({ ours }) => ours.isListening)
    const offered = new Set(
      this.microphone === 'none' ? [] : admitted.filter(({ peer }) => host.speaksTo(peer)),
    )
    const listeners = [...offered].filter(({ theirs }) => theirs.isListening)
    const sentTo = chooseNearest(listeners, distanceOf, ({ isSentTo }) => isSentTo)
    if (listeners.length > MAX_CALLS) host.crowded()

    for (const member of this.members.values()) {
      const { ours: before, isSentTo: wasSentTo } = member
      member.isSentTo = sentTo.has(member)
      if (member.isSentTo) member.lingerUntilMs = localMs + LINGER_MS
      const ours: Status = {
        microphone: offered.has(member) ? this.microphone : 'none',
        isCalling: this.microphone !== 'none' && localMs < member.lingerUntilMs,
        isListening: heard.has(member),
      }
      member.ours = ours
      const isNews = (Object.keys(ours) as (keyof Status)[]).some((name) => ours[name] !== before[name])
      if (isNews) this.sendStatus(member.peer.id, 'status')
      if (isNews || member.isSentTo !== wasSentTo) this.updateLines(member)
    }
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
    const member: Member<C> = {
      peer,
      visit,
      outgoing,
      incoming,
      theirs: ABSENT,
      ours: ABSENT,
      isSentTo: false,
      lingerUntilMs: 0,
      answerByMs: Infinity,
    }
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
    member.outgoing.setWanted(member.ours.isCalling)
    member.incoming.setWanted(member.theirs.isCalling && this.host.admits(member.peer))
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
    this.send(peerId, { type, visit: this.visit, ...(this.members.get(peerId)?.ours ?? ABSENT) })
  }

  private send(peerId: NodeId, message: Message): void {
    this.mesh.send(peerId, this.topic, message)
  }
}
