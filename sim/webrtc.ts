import type { Connection, ConnectionEvents, DialRequest } from '../peer/mesh/platform.js'
import type { NodeId } from '../protocol/signaling.js'
import type { Agenda } from './agenda.js'
import { chromiumWireBytes } from './chromium-bytes.js'
import type { Machine } from './machine.js'
import type { Network } from './network.js'
import { SctpSender } from './sctp.js'

/** ICE, DTLS and SCTP take about this many round trips between them. */
const HANDSHAKE_ROUND_TRIPS = 3
const HANDSHAKE_RETRY_MS = 500
/** How long a closing connection goes on sending. */
const LINGER_MS = 200

/** Stands in for WebRTC: an offer and an answer cross the signaling server, then the two ends find each other. */
export class SimulatedWebRtc {
  /** The ends that are waiting for their other half, by the token in their signal. */
  readonly waiting = new Map<string, SimulatedConnection>()
  private dials = 0

  constructor(
    readonly agenda: Agenda,
    readonly network: Network,
    readonly countsAsChromium: boolean,
  ) {}

  dial(selfId: NodeId, machine: Machine, request: DialRequest, events: ConnectionEvents): Connection {
    return new SimulatedConnection(this, `sdp-${this.dials++}`, selfId, machine, request, events)
  }
}

class SimulatedConnection implements Connection {
  private other: SimulatedConnection | undefined
  private pipe: SctpSender | undefined
  private openedAtMs = 0
  private closedAtMs = Infinity

  constructor(
    private readonly webRtc: SimulatedWebRtc,
    private readonly token: string,
    private readonly selfId: NodeId,
    private readonly machine: Machine,
    private readonly request: DialRequest,
    private readonly events: ConnectionEvents,
  ) {
    webRtc.waiting.set(token, this)
    if (request.initiator) this.describeSelf()
  }

  private get isClosed(): boolean {
    return this.closedAtMs < Infinity
  }

  signal(data: string): void {
    if (this.other || this.isClosed) return
    this.other = this.webRtc.waiting.get(data)
    if (!this.other) return
    if (this.request.initiator) this.handshake(this.other)
    else this.describeSelf()
  }

  send(packet: Uint8Array): void {
    if (!this.isClosed && this.machine.state === 'running') this.pipe?.send(packet)
  }

  bufferedBytes(): number {
    return this.pipe?.bufferedBytes ?? 0
  }

  wireBytes(): { sent: number; received: number } | undefined {
    const { countsAsChromium, agenda } = this.webRtc
    if (!countsAsChromium || !this.pipe || !this.other?.pipe) return undefined
    return chromiumWireBytes(this.pipe.tally, this.other.pipe.tally, agenda.now - this.openedAtMs)
  }

  diagnose(): string {
    return 'no route between the two nodes was found'
  }

  /** The other end hears of it only if the link still carries packets. */
  close(): void {
    if (this.isClosed) return
    const { agenda, network, waiting } = this.webRtc
    const { other } = this
    this.closedAtMs = agenda.now
    waiting.delete(this.token)
    if (!other || !this.pipe || this.machine.state !== 'running') return
    const { delayMs, jitterMs, loss } = network.linkOf(this.selfId, other.selfId)
    if (loss === 1) return
    agenda.after(delayMs + jitterMs + 1, () =>
      other.report(() => other.events.closed('the other node closed it')),
    )
  }

  private describeSelf(): void {
    this.webRtc.agenda.after(0, () => this.report(() => this.events.signal(this.token)))
  }

  private handshake(other: SimulatedConnection): void {
    const { agenda, network } = this.webRtc
    const there = network.linkOf(this.selfId, other.selfId)
    const back = network.linkOf(other.selfId, this.selfId)
    agenda.after(HANDSHAKE_ROUND_TRIPS * (there.delayMs + back.delayMs), () => {
      if (this.isClosed || other.isClosed) return
      if (this.canReach(other) && other.canReach(this)) {
        this.connectTo(other)
        other.connectTo(this)
        for (const end of [this, other]) end.report(() => end.events.open('direct'))
      } else if (this.machine.state !== 'off') {
        agenda.after(HANDSHAKE_RETRY_MS, () => this.handshake(other))
      }
    })
  }

  private canReach(other: SimulatedConnection): boolean {
    const { loss, webRtc } = this.webRtc.network.linkOf(this.selfId, other.selfId)
    return webRtc && loss < 1 && this.machine.state === 'running'
  }

  private connectTo(other: SimulatedConnection): void {
    const { agenda, network, waiting } = this.webRtc
    waiting.delete(this.token)
    this.openedAtMs = agenda.now
    const isSending = () => this.machine.state !== 'off' && agenda.now < this.closedAtMs + LINGER_MS
    const ends = network.ends(this.selfId, other.selfId, isSending, (packet) => {
      if (network.linkOf(this.selfId, other.selfId).webRtc)
        other.report(() => other.events.packet(packet), true)
    })
    this.pipe = new SctpSender(agenda, network.route(this.selfId, other.selfId), ends)
  }

  private report(tell: () => void, mayBeLost = false): void {
    this.machine.input(() => {
      if (!this.isClosed) tell()
    }, mayBeLost)
  }
}
