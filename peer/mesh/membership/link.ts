import type { Body } from '../../../protocol/body.js'
import { MalformedError } from '../../../protocol/malformed.js'
import { decodePacket, GENERATION_RANGE, type Packet } from '../../../protocol/packet.js'
import type { Profile } from '../../../protocol/players.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { LinkState, Peer } from '../../api/peer.js'
import type { PeerStats } from '../../api/stats.js'
import type { LinkContext } from '../link-context.js'
import { Session } from '../reliability/session.js'
import { Topic, type Urgency } from '../service.js'
import { Meter } from '../transport/meter.js'
import { PathSelector } from '../transport/path-selector.js'

const SILENT_AFTER_MS = 5000
const GONE_AFTER_MS = 20_000
/** A peer this far behind is better served by a fresh session. Users' messages are refused at half of it. */
export const MAX_QUEUED_BYTES = 32 * 1024 * 1024
/** A leaver's last messages are waited for until they pause this long. */
const GOODBYE_WAIT_MS = 600
/** If one is known to be missing: after a loss, SCTP may send nothing for over a second. */
const REPAIR_WAIT_MS = 2000
export const MAX_PARTING_MS = 5000
const MAX_GENERATION_JUMP = 1000
/** About what the headers of a packet and of its one piece take. */
const HEADER_BYTES = 9

export interface LinkEvents {
  opened(link: Link): void
  /** Something that a user sees of the peer has changed. */
  changed(link: Link): void
  silence(link: Link): void
  hasMessages(link: Link): void
  timedOut(link: Link): void
  saidGoodbye(link: Link): void
}

/** Everything about one peer: its path, the session on it, and whether it is still there. */
export class Link {
  readonly meter = new Meter()
  readonly selector: PathSelector
  /** What users are given. */
  readonly peer: Peer
  session: Session
  profile: Profile | undefined
  /** Undefined until the peer has first answered. */
  heardAtMs: number | undefined
  /** The same, with no allowance for the time that this node slept. */
  lastPacketMs = -Infinity
  hasSaidGoodbye = false
  /** Set once the peer has left. Until then its connection stays, only to acknowledge. */
  lingersUntilMs: number | undefined
  private readonly shown = { link: 'connecting' as LinkState, reason: '' as string | undefined }
  private readonly createdAtMs: number
  private leftAtMs = Infinity
  private partedByMs = Infinity
  private isSilent = false
  private isClosed = false
  private nextCheckMs = -Infinity

  constructor(
    readonly id: NodeId,
    generation: number,
    private readonly context: LinkContext,
    private readonly events: LinkEvents,
  ) {
    this.createdAtMs = context.platform.now()
    this.selector = new PathSelector(id, context, this.meter, (packet) => this.receive(packet))
    this.session = new Session(generation, id, context, this.selector, () => events.opened(this))
    this.shown.reason = this.selector.reason
    const self = this
    this.peer = {
      id,
      get name() {
        return self.profile?.name ?? ''
      },
      get playerId() {
        return self.profile?.playerId ?? id
      },
      get role() {
        return self.profile?.role ?? 'player'
      },
      get link() {
        return self.shown.link
      },
      get linkReason() {
        return self.shown.reason
      },
      get silent() {
        return self.isSilent
      },
      get rttMs() {
        return self.session.departures.rttMs
      },
      stats: () => this.stats(),
    }
  }

  get isOpen(): boolean {
    return this.session.handshake.isOpen
  }

  /** It has said goodbye to the server, and its last messages may still come. */
  get isLeaving(): boolean {
    return this.leftAtMs < Infinity && this.heardAtMs !== undefined
  }

  stats(): PeerStats {
    const { session } = this
    const isLimited = session.isLimited(this.context.platform.now())
    return {
      ...this.meter.stats(this.selector.dialer.connection),
      queuedBytes: session.outbox.queuedBytes,
      limit: isLimited
        ? { bytesPerS: Math.round(session.pacer.capacityBytesPerS), looseness: session.strain.looseness }
        : undefined,
    }
  }

  /** What a message costs in a packet of its own. */
  wireBytesAlone(body: Body): number {
    return this.selector.wireBytesOf(HEADER_BYTES + body.bytes.length)
  }

  queue(topic: number, body: Body, urgency: Urgency): void {
    const { outbox } = this.session
    if (outbox.queuedBytes + body.bytes.length > MAX_QUEUED_BYTES) this.restart()
    else outbox.push(topic, body, urgency)
    this.context.tap()?.queued(topic, body, urgency)
    this.context.wake(this.id)
  }

  receive(bytes: Uint8Array): void {
    if (this.isClosed) return
    this.context.wake(this.id)
    try {
      const localMs = this.context.platform.now()
      const packet = decodePacket(bytes)
      if (!this.belongsToSession(packet)) return
      if (this.lingersUntilMs !== undefined) {
        if (packet.pieces.length > 0) this.session.acknowledgeGoodbye(localMs, packet)
        return
      }
      if (packet.pieces.length > 0) {
        this.events.hasMessages(this)
        // A peer that is leaving too has no use for what this node has yet to send.
        this.hasSaidGoodbye ||= packet.pieces.some(({ topic }) => topic === Topic.goodbye)
        if (this.isLeaving) this.leftAtMs = Math.min(this.partedByMs, localMs + GOODBYE_WAIT_MS)
      }
      this.session.receive(packet, localMs)
      // A peer that cannot hear this node sends only hellos, and its replicas must freeze all the same.
      if (this.session.handshake.isAnswered) this.heardAtMs = this.lastPacketMs = localMs
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error
      this.meter.counts.droppedMessages += 1
    }
  }

  /** The next reliable message that has arrived whole. */
  nextMessage(): { topic: number; body: Body } | undefined {
    try {
      const message = this.isClosed ? undefined : this.session.inbox.nextMessage()
      if (message?.topic !== Topic.goodbye) return message
      this.selector.stopConditioning()
      this.session.acknowledgeGoodbye(this.context.platform.now())
      this.events.saidGoodbye(this)
      return undefined
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error
      this.meter.counts.droppedMessages += 1
      // The stream's framing is lost, so nothing after this point can be read.
      this.restart()
      return undefined
    }
  }

  /** Starts the next session. The peer follows when it hears the higher generation. */
  restart(generation = this.session.generation + 1): void {
    const onOpen = () => this.events.opened(this)
    this.session = new Session(generation, this.id, this.context, this.selector, onOpen)
    this.context.wake(this.id)
  }

  /** The server says that the peer has left. Its last messages and its own goodbye may still be on their way. */
  expectGoodbye(): void {
    const localMs = this.context.platform.now()
    this.leftAtMs = localMs + (this.isOpen ? GOODBYE_WAIT_MS : 0)
    this.partedByMs = localMs + MAX_PARTING_MS
    this.context.wake(this.id)
  }

  /** This node was not running, so the peer's silence in that time proves nothing. */
  discountStall(stalledMs: number, localMs: number): void {
    if (this.heardAtMs !== undefined) this.heardAtMs = Math.min(localMs, this.heardAtMs + stalledMs)
    this.selector.heardDirectlyAtMs = Math.min(localMs, this.selector.heardDirectlyAtMs + stalledMs)
  }

  /** Updates the path and the peer's liveness. */
  check(localMs: number): void {
    const selectorMs = this.selector.poll(localMs)
    // A member that has never answered stays listed, so that its link can say why.
    const repairMs = this.session.inbox.isIncomplete ? REPAIR_WAIT_MS : 0
    const goneAtMs = Math.min(this.leftAtMs + repairMs, this.quietSinceMs(localMs) + GONE_AFTER_MS)
    if (localMs >= goneAtMs) {
      if (this.leftAtMs < Infinity) this.events.saidGoodbye(this)
      else this.events.timedOut(this)
      return
    }
    const silentAtMs =
      (this.heardAtMs ?? Math.max(this.createdAtMs, this.selector.heldAtMs)) + SILENT_AFTER_MS
    const isSilent = localMs >= silentAtMs
    const silenceChanged = isSilent !== this.isSilent
    this.isSilent = isSilent
    // Its clock may have stopped.
    if (silenceChanged && isSilent) this.session.sayHello()
    if (silenceChanged) this.events.silence(this)
    if (this.refreshShown() || silenceChanged) this.events.changed(this)
    this.nextCheckMs = Math.min(selectorMs, goneAtMs, isSilent ? Infinity : silentAtMs)
  }

  /** Sends what is due. Returns when the link must next be polled. */
  flush(localMs: number): number {
    const { selector } = this
    const heardAtMs = this.heardAtMs ?? localMs
    // Relayed packets keep the peer alive, but only direct ones can show that its connection works.
    const pingFromMs = selector.openConnection ? Math.min(heardAtMs, selector.heardDirectlyAtMs) : heardAtMs
    return Math.min(this.nextCheckMs, this.session.flush(pingFromMs, localMs), selector.release(localMs))
  }

  /** It follows the last messages. A peer whose link is not open hears from the server. */
  sayGoodbye(localMs: number): void {
    this.selector.stopConditioning()
    if (!this.isOpen) return
    this.session.outbox.push(Topic.goodbye, { isJson: false, bytes: new Uint8Array() }, 'high')
    this.session.flushAtOnce(localMs)
  }

  close(): void {
    this.isClosed = true
    this.selector.dialer.close()
  }

  /** Returns whether anything changed. */
  refreshShown(): boolean {
    const { shown, selector } = this
    const isUnheard = selector.state === 'relayed' && this.heardAtMs === undefined
    const isMute = isUnheard && (!selector.isFar || this.isSilent)
    const link = isMute ? 'failed' : isUnheard ? 'connecting' : selector.state
    const reason = isMute ? 'the other node does not answer, not even through the server' : selector.reason
    if (link === shown.link && reason === shown.reason) return false
    Object.assign(shown, { link, reason })
    return true
  }

  /** A far member is heard only through the relay, so its silence counts only while that works. */
  private quietSinceMs(localMs: number): number {
    const { heardAtMs = Infinity, selector, context } = this
    if (!selector.isFar || !context.isMember(this.id)) return heardAtMs
    // If it does not, the question is asked again later.
    return Math.max(heardAtMs, Math.min(localMs, context.relay.workingSinceMs(localMs)))
  }

  private belongsToSession(packet: Packet): boolean {
    const { generation } = this.session
    const { hello } = packet
    if (!hello) return packet.generation === generation % GENERATION_RANGE
    if (hello.generation > generation + MAX_GENERATION_JUMP)
      throw new MalformedError('a generation is too high')
    if (hello.generation > generation) this.restart(hello.generation)
    return hello.generation >= generation
  }
}
