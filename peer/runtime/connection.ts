import * as z from 'zod/mini'
import type { Connection, ConnectionEvents } from '../mesh/platform.js'
import { estimateWireBytes } from '../mesh/transport/meter.js'
import { type ChannelPeer, createChannelPeer, type WebRtc } from './channel-peer.js'
import { type IceRoute, routeOf, type WireBytes, WireCounter } from './connection-stats.js'
import { Diagnosis } from './diagnosis.js'
import type { Signal } from './signal.js'
import { SignalBatcher } from './signal-batcher.js'

/** A handshake is one description and a few candidates for each network interface. */
const MAX_SIGNALS = 256
const MAX_EARLY_PACKETS = 4096
const WIRE_POLL_MS = 1000
const ROUTE_POLL_MS = 3000
/** Closing a connection discards what it has not sent, and the last packet is usually a goodbye. */
const LINGER_MS = 200

const signalSchema = z.union([
  z.object({ type: z.literal(['offer', 'answer']), sdp: z.string() }),
  z.object({
    type: z.literal('candidate'),
    candidate: z.object({
      candidate: z.string(),
      sdpMid: z.optional(z.nullable(z.string())),
      sdpMLineIndex: z.optional(z.nullable(z.int())),
    }),
  }),
])

export interface ConnectionSetup {
  /** Undefined where the environment has none. */
  webRtc: WebRtc | undefined
  config: RTCConfiguration
  initiator: boolean
  /** Whether `getStats` accounts for every packet, as only Chromium's does. */
  countsWireBytes: boolean
}

/** `Platform.dial` over WebRTC: one attempt to reach one peer. */
export class WebRtcConnection implements Connection {
  private readonly peer: ChannelPeer | undefined
  private readonly diagnosis: Diagnosis
  private readonly wireCounter = new WireCounter()
  private readonly batcher = new SignalBatcher((data) => this.events?.signal(data))
  /** Undefined once closed. */
  private events: ConnectionEvents | undefined
  /** Undefined until open. */
  private route: IceRoute | undefined
  private failure: string | undefined
  /** The last reading, plus an estimate for the packets since, so that rates do not move in steps. */
  private measured: WireBytes | undefined
  private earlyPackets: Uint8Array[] = []
  private signalCount = 0
  private polling = false
  private pollTimer: ReturnType<typeof setTimeout> | undefined

  constructor(
    private readonly setup: ConnectionSetup,
    events: ConnectionEvents,
  ) {
    this.events = events
    this.diagnosis = new Diagnosis(setup.config, setup.webRtc?.turnProblem?.(setup.config))
    if (!setup.webRtc) {
      this.fail("there is no WebRTC here: the browser has it turned off, or Node needs 'reckon-mesh/node'")
      return
    }
    try {
      this.peer = createChannelPeer(setup.webRtc, setup.config, setup.initiator, {
        signal: (signal) => this.sendSignal(signal),
        closed: (error) => this.fail(this.reasonForClosing(error)),
      })
      if (this.peer) this.listen(this.peer)
    } catch (error) {
      this.fail(`WebRTC could not start: ${error}`)
    }
  }

  signal(data: string): void {
    try {
      for (const line of data.split('\n')) {
        if (!this.events || ++this.signalCount > MAX_SIGNALS) return
        const signal = signalSchema.parse(JSON.parse(line))
        this.diagnosis.received(signal)
        this.peer?.signal(signal)
      }
    } catch {
      this.fail('the peer sent a malformed WebRTC handshake')
    }
  }

  send(packet: Uint8Array): void {
    if (!this.events || !this.route) return
    try {
      this.peer?.channel.send(packet as Uint8Array<ArrayBuffer>)
      if (this.measured) this.measured.sent += estimateWireBytes(packet.length)
    } catch {
      this.fail('the WebRTC connection closed')
    }
  }

  bufferedBytes(): number {
    if (!this.events || !this.peer) return 0
    return this.peer.channel.bufferedAmount
  }

  wireBytes(): WireBytes | undefined {
    return this.measured && { ...this.measured }
  }

  diagnose(): string {
    return this.failure ?? this.diagnosis.explain()
  }

  close(): void {
    if (!this.events) return
    this.events = undefined
    this.earlyPackets = []
    clearTimeout(this.pollTimer)
    if (this.route && !this.failure) setTimeout(() => this.peer?.destroy(), LINGER_MS)
    else this.peer?.destroy()
  }

  private listen({ connection, channel }: ChannelPeer): void {
    connection.addEventListener('icecandidateerror', (error) => this.diagnosis.serverFailed(error))
    connection.addEventListener('icegatheringstatechange', () => this.batcher.flush())
    channel.addEventListener('message', ({ data }) => this.receive(data))
    channel.addEventListener('open', () => {
      if (this.polling) return
      this.polling = true
      void this.poll(connection)
    })
  }

  private sendSignal(signal: Signal): void {
    this.diagnosis.sent(signal)
    this.batcher.add(signal)
  }

  private receive(data: unknown): void {
    if (!this.events) return
    // Text becomes an empty packet, which the core counts as malformed.
    const packet = data instanceof ArrayBuffer ? new Uint8Array(data) : new Uint8Array()
    if (this.measured) this.measured.received += estimateWireBytes(packet.length)
    if (this.route) this.events.packet(packet)
    else if (this.earlyPackets.push(packet) > MAX_EARLY_PACKETS) this.fail('the peer sent too much too early')
  }

  /** The first poll opens the connection, since only the statistics tell which route it took. */
  private async poll(connection: RTCPeerConnection): Promise<void> {
    const report = await connection.getStats().catch(() => undefined)
    if (!this.events) return
    const { config, countsWireBytes } = this.setup
    const reported = config.iceTransportPolicy === 'relay' ? 'turn' : report && routeOf(report)
    const route = reported ?? this.route ?? 'direct'
    // TURN adds framing that the statistics leave out.
    if (!countsWireBytes || route === 'turn') this.measured = undefined
    else if (report) this.measured = this.wireCounter.read(report)
    this.pollTimer = setTimeout(() => this.poll(connection), countsWireBytes ? WIRE_POLL_MS : ROUTE_POLL_MS)
    if (route === this.route) return
    this.route = route
    this.events.open(route)
    for (const packet of this.earlyPackets.splice(0)) this.events?.packet(packet)
  }

  private reasonForClosing(error: (Error & { code?: string }) | undefined): string {
    if (this.route) return 'the WebRTC connection closed'
    const foundNoRoute = !error || error.code?.includes('CONNECTION')
    return foundNoRoute ? this.diagnosis.explain() : `WebRTC failed: ${error.message}`
  }

  private fail(reason: string): void {
    this.failure ??= reason
    queueMicrotask(() => {
      const { events } = this
      this.close()
      events?.closed(this.diagnose())
    })
  }
}
