import type { NodeId } from '../../../protocol/signaling.js'
import type { LinkState } from '../../api/peer.js'
import type { LinkContext, Offer } from '../link-context.js'
import type { Connection } from '../platform.js'
import { Conditioner } from './conditioner.js'
import { Dialer } from './dialer.js'
import { estimateWireBytes, framedBytes, type Meter } from './meter.js'

const RELAY_AFTER_SILENCE_MS = 3000
const REDIAL_AFTER_SILENCE_MS = 8000
/** Every link starts on the relay, so it is only named that once it has stayed there a while. */
const READS_RELAYED_AFTER_MS = 5000
/** A handshake that can succeed does so this soon after the node's last signal. */
const HOLD_AFTER_SIGNAL_MS = 2000
const LONGEST_HOLD_MS = 8000
const HOLD_CHECK_MS = 250
const FEW_DIALS = 3
const RELAY_MS_PER_DIAL = 70
/** A connection that is given up still takes in what is on its way. */
const CLOSE_AFTER_MS = 1500
export const BY_DESIGN = 'the room is large, so by design only the nearest peers have a direct link'

/** Chooses how packets reach one peer: its WebRTC connection, or the relay while that is missing, silent or not wanted. */
export class PathSelector {
  readonly dialer: Dialer
  state: LinkState = 'connecting'
  reason: string | undefined = 'the connection is being set up'
  /** The connection, or the number of the server's welcome. A change means that packets may have been lost. */
  path: Connection | number | undefined
  /** This side hears nothing on an open connection. */
  wantsRelay = false
  /** The other side says the same. */
  peerWantsRelay = false
  /** See neighbours.ts. */
  offers: { own: Offer; peer: Offer }
  heardDirectlyAtMs = 0
  /** When it last held off from the relay. Until then the peer had no way to be heard. */
  heldAtMs = -Infinity
  private indirectSinceMs: number | undefined
  private closeAtMs: number | undefined
  private wasFar = false
  private heldSinceMs: number | undefined
  private readonly conditioner: Conditioner

  constructor(
    private readonly peerId: NodeId,
    private readonly context: LinkContext,
    private readonly meter: Meter,
    onPacket: (packet: Uint8Array) => void,
  ) {
    const { platform } = context
    this.offers = { own: context.firstOffer(), peer: context.firstOffer() }
    this.conditioner = new Conditioner(
      () => platform.random(),
      (packet, canWait) => this.transmit(packet, canWait),
    )
    this.dialer = new Dialer(peerId, context, {
      opened: () => {
        this.heardDirectlyAtMs = platform.now()
        this.peerWantsRelay = false
      },
      packet: (packet) => {
        this.heardDirectlyAtMs = platform.now()
        meter.countPacket('received', packet.length)
        onPacket(packet)
      },
      closing: (connection) => meter.endConnection(connection),
    })
  }

  /** Whether it is relayed by design. */
  get isFar(): boolean {
    return this.offers.own === 'refuse' || this.offers.peer === 'refuse'
  }

  /** Whether it counts towards the limit on connections. */
  get isConnecting(): boolean {
    return this.offers.own !== 'refuse' || this.dialer.connection !== undefined
  }

  get openConnection(): Connection | undefined {
    return this.dialer.route && !this.isFar ? this.dialer.connection : undefined
  }

  receiveSignal(attempt: number, data: string): void {
    if (this.offers.own !== 'refuse') this.dialer.receiveSignal(attempt, data)
  }

  get isRelaying(): boolean {
    return typeof this.path === 'number'
  }

  /**
   * The time to leave between packets of motion. When a large room forms at once, relaying at full rate
   * would starve the very handshakes that it is waiting for.
   */
  leastIntervalMs(localMs: number): number {
    if (!this.isRelaying || this.openConnection || this.wasFar) return 0
    const { dials } = this.context
    const isForming = this.state === 'connecting' || dials.isProgressing(localMs)
    const pending = isForming ? dials.countPending() : 0
    return pending > FEW_DIALS ? pending * RELAY_MS_PER_DIAL : 0
  }

  /** About what a packet of its own costs. A far peer's shares its frame with many. */
  wireBytesOf(payloadBytes: number): number {
    return this.isFar ? framedBytes(payloadBytes) : estimateWireBytes(payloadBytes, this.isRelaying)
  }

  get bufferedBytes(): number {
    const { path, context } = this
    return typeof path === 'object'
      ? path.bufferedBytes()
      : context.relay.bufferedBytes(context.platform.now())
  }

  send(packet: Uint8Array, canWait: boolean, localMs: number): void {
    this.conditioner.send(packet, canWait, localMs)
  }

  /** For a node that is leaving, and will not be there to let delayed packets out. */
  stopConditioning(): void {
    this.conditioner.configure(undefined, 0)
    this.conditioner.release(Infinity)
  }

  /** Lets out what the conditioner held back. Returns when it next has something. */
  release(localMs: number): number {
    return this.conditioner.release(localMs)
  }

  poll(localMs: number): number {
    this.conditioner.configure(this.context.settings.conditioner, localMs)
    const canSignal = this.context.canSignal(this.peerId)
    if (this.isFar) return this.pollFar(canSignal, localMs)
    // A connection that was about to close has had no reason to speak.
    if (this.closeAtMs !== undefined) this.heardDirectlyAtMs = localMs
    this.closeAtMs = undefined
    const relayAtMs = this.heardDirectlyAtMs + RELAY_AFTER_SILENCE_MS
    const redialAtMs = this.heardDirectlyAtMs + REDIAL_AFTER_SILENCE_MS
    // Without the server a silent connection is still the only hope, so it is kept.
    if (this.openConnection && canSignal && localMs >= redialAtMs)
      this.dialer.fail('the connection went silent')
    const dialAtMs = this.dialer.poll(localMs)

    const connection = this.openConnection
    if (this.isHoldingOff(localMs)) {
      this.heldAtMs = localMs
      return Math.min(dialAtMs, localMs + HOLD_CHECK_MS)
    }
    const canRelay = canSignal && this.context.membership.relayAllowed
    this.wantsRelay = connection !== undefined && localMs >= relayAtMs
    const works = connection !== undefined && !this.wantsRelay && !this.peerWantsRelay
    this.path = !works && canRelay ? this.context.membership.welcomes : connection
    this.indirectSinceMs = works ? undefined : (this.indirectSinceMs ?? localMs)

    const settledAtMs = (this.indirectSinceMs ?? Infinity) + READS_RELAYED_AFTER_MS
    if (localMs >= settledAtMs) this.describeFailure(canRelay)
    else if (connection || this.reason !== BY_DESIGN) this.describeProgress()

    let nextMs = dialAtMs
    if (settledAtMs > localMs) nextMs = Math.min(nextMs, settledAtMs)
    if (connection && !this.wantsRelay) nextMs = Math.min(nextMs, relayAtMs)
    if (connection && canSignal) nextMs = Math.min(nextMs, redialAtMs)
    return nextMs
  }

  private pollFar(canSignal: boolean, localMs: number): number {
    const { dialer, context } = this
    this.path = canSignal ? context.membership.welcomes : undefined
    this.wasFar = true
    this.indirectSinceMs = undefined
    this.wantsRelay = false
    this.state = canSignal ? 'relayed' : 'failed'
    this.reason = canSignal ? BY_DESIGN : `${BY_DESIGN}, and ${this.whyNoRelay}`
    this.closeAtMs = dialer.connection && (this.closeAtMs ?? localMs + CLOSE_AFTER_MS)
    if (this.closeAtMs !== undefined && localMs < this.closeAtMs) return this.closeAtMs
    dialer.startOver()
    return Infinity
  }

  /** While a large room forms, most links open before greetings through the relay would have got anywhere. */
  private isHoldingOff(localMs: number): boolean {
    const { dials, membership } = this.context
    if (
      this.path !== undefined ||
      this.openConnection ||
      this.wasFar ||
      this.meter.counts.receivedPackets > 0
    )
      return false
    // The room's time comes from the arbiter, and joining waits for that.
    const arbiterId = membership.view?.arbiter
    if (arbiterId === this.peerId || arbiterId === membership.id) return false
    this.heldSinceMs ??= localMs
    const quietMs = localMs - Math.max(this.heldSinceMs, dials.lastSignalMs)
    const isForming = quietMs < HOLD_AFTER_SIGNAL_MS || dials.isProgressing(localMs)
    return isForming && localMs < this.heldSinceMs + LONGEST_HOLD_MS && dials.countPending() > FEW_DIALS
  }

  private describeProgress(): void {
    this.state = this.dialer.route ?? 'connecting'
    if (this.state === 'direct') this.reason = undefined
    else if (this.state === 'turn')
      this.reason = 'no direct route was found, so packets cross the TURN server'
    else this.reason = 'the connection is being set up'
  }

  private describeFailure(canRelay: boolean): void {
    const cause = this.openConnection ? 'the connection went silent' : this.dialer.reason
    this.state = canRelay ? 'relayed' : 'failed'
    this.reason = canRelay ? cause : `${cause}, and ${this.whyNoRelay}`
  }

  private get whyNoRelay(): string {
    const { isConnected, relayAllowed } = this.context.membership
    if (!isConnected) return 'the server is out of reach'
    return relayAllowed ? 'the other node has lost the server' : 'the server does not relay'
  }

  private transmit(packet: Uint8Array, canWait: boolean): void {
    const { relay, platform } = this.context
    if (this.isRelaying) relay.add({ node: this.peerId, packet, canWait }, platform.now())
    // Packets also go down a doubtful connection, which is how both sides learn that it works again.
    const connection = this.openConnection
    if (!connection || (this.isRelaying && connection.bufferedBytes() > 0)) return
    connection.send(packet)
    this.meter.countPacket('sent', packet.length)
  }
}
