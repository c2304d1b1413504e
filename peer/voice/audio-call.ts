import { type ChannelPeer, createChannelPeer } from '../runtime/channel-peer.js'
import { type WireBytes, WireCounter } from '../runtime/connection-stats.js'
import { Diagnosis } from '../runtime/diagnosis.js'
import type { Signal } from '../runtime/signal.js'
import SimplePeer from '../runtime/simple-peer.js'
import type { Call, CallEvents, End } from './line.js'

const METER_INTERVAL_MS = 1000

export interface CallSetup {
  end: End
  config: RTCConfiguration
  /** Added to as the call goes on. */
  total: WireBytes
  /** Runs what the browser has reported as a job of the room's, which then delivers the events that it caused. */
  run(job: () => void): void
}

/** A call over WebRTC. Its data channels carry nothing, but their closing tells at once that the peer hung up. */
export class AudioCall implements Call {
  /** What a listener hears. */
  stream: MediaStream | undefined
  private readonly diagnosis: Diagnosis
  private readonly counter = new WireCounter()
  private counted: WireBytes = { sent: 0, received: 0 }
  private peer: ChannelPeer | undefined
  private sender: RTCRtpSender | undefined
  private track: MediaStreamTrack | null = null
  private receiver: RTCRtpReceiver | undefined
  private meterTimer: ReturnType<typeof setInterval> | undefined
  private lastPacket: number | undefined
  private isClosed = false

  constructor(
    private readonly setup: CallSetup,
    private readonly events: CallEvents,
  ) {
    this.diagnosis = new Diagnosis(setup.config)
    try {
      this.start()
    } catch (error) {
      this.fail(`WebRTC could not start: ${error}`)
    }
  }

  signal(signal: Signal): void {
    try {
      this.diagnosis.received(signal)
      this.peer?.signal(signal.type === 'answer' ? { ...signal, sdp: skippingSilence(signal.sdp) } : signal)
    } catch {
      this.fail('the peer sent a malformed WebRTC handshake')
    }
  }

  /** With no track, no sound is encoded or sent at all. */
  send(track: MediaStreamTrack | null): void {
    if (track === this.track) return
    this.track = track
    this.sender?.replaceTrack(track).catch((error) => this.fail(`the microphone could not be sent: ${error}`))
  }

  /** The amplitude of the newest packet from 0 to 1, or 0 if there has been none since the last reading. */
  readLevel(): number {
    const [source] = this.receiver?.getSynchronizationSources() ?? []
    const isNew = source?.rtpTimestamp !== this.lastPacket
    this.lastPacket = source?.rtpTimestamp
    return isNew ? (source?.audioLevel ?? 0) : 0
  }

  diagnose(): string {
    return this.diagnosis.explain()
  }

  close(): void {
    this.isClosed = true
    clearInterval(this.meterTimer)
    this.peer?.destroy()
  }

  private start(): void {
    const { end, config } = this.setup
    const webRtc = { SimplePeer, RTCPeerConnection, RTCSessionDescription, RTCIceCandidate }
    this.peer = createChannelPeer(webRtc, config, end === 'speaker', {
      signal: (signal) => {
        this.diagnosis.sent(signal)
        this.report(() => this.events.signal(signal))
      },
      closed: (error) => {
        const foundNoRoute = !error || error.code?.includes('CONNECTION')
        this.fail(foundNoRoute ? this.diagnose() : `WebRTC failed: ${error.message}`)
      },
    })
    if (!this.peer) return
    const { connection } = this.peer
    // simple-peer makes its offer in a later task, so this is in time to be part of it.
    if (end === 'speaker') this.sender = connection.addTransceiver('audio', { direction: 'sendonly' }).sender
    connection.addEventListener('track', ({ receiver }) => {
      this.receiver ??= receiver
      this.stream ??= new MediaStream([receiver.track])
    })
    connection.addEventListener('icecandidateerror', (error) => this.diagnosis.serverFailed(error))
    connection.addEventListener('connectionstatechange', () => {
      if (connection.connectionState === 'connected') this.report(() => this.events.connected())
      if (connection.connectionState === 'disconnected') this.report(() => this.events.disconnected())
    })
    this.meterTimer = setInterval(() => this.meter(connection), METER_INTERVAL_MS)
  }

  private async meter(connection: RTCPeerConnection): Promise<void> {
    const report = await connection.getStats().catch(() => undefined)
    if (!report) return
    const bytes = this.counter.read(report)
    this.setup.total.sent += bytes.sent - this.counted.sent
    this.setup.total.received += bytes.received - this.counted.received
    this.counted = bytes
  }

  private report(job: () => void): void {
    if (!this.isClosed) this.setup.run(job)
  }

  private fail(reason: string): void {
    queueMicrotask(() => this.report(() => this.events.closed(reason)))
  }
}

/** Turns on Opus's discontinuous transmission (RFC 7587), which a sender uses only if the answer asks for it. */
function skippingSilence(sdp: string): string {
  const format = sdp.match(/^a=rtpmap:(\d+) opus\//im)?.[1]
  return format ? sdp.replace(`a=fmtp:${format} `, '$&usedtx=1;') : sdp
}
