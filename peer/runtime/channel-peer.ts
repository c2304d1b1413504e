import type SimplePeer from 'simple-peer'
import type { Signal } from './signal.js'

/** simple-peer, and the WebRTC classes that it needs: the browser's own, or stand-ins for them. */
export interface WebRtc {
  SimplePeer: typeof SimplePeer
  RTCPeerConnection: typeof RTCPeerConnection
  RTCSessionDescription: typeof RTCSessionDescription
  RTCIceCandidate: typeof RTCIceCandidate
  /** Why this implementation can use none of the TURN servers, if that is so. */
  turnProblem?(config: RTCConfiguration): string | undefined
}

export interface ChannelPeer {
  readonly connection: RTCPeerConnection
  /** Unordered, and never resent. */
  readonly channel: RTCDataChannel
  signal(signal: Signal): void
  destroy(): void
}

export interface ChannelPeerEvents {
  signal(signal: Signal): void
  /** May be reported more than once. */
  closed(error?: Error & { code?: string }): void
}

/** All that we use of simple-peer's private parts, and the reason that its version is pinned. */
interface Internals {
  _pc: RTCPeerConnection | null
  _channel: RTCDataChannel | null
  _iceCompleteTimer: ReturnType<typeof setTimeout> | undefined
}

/** simple-peer does the handshake and opens the channel. */
export function createChannelPeer(
  webRtc: WebRtc,
  config: RTCConfiguration,
  initiator: boolean,
  events: ChannelPeerEvents,
): ChannelPeer | undefined {
  const peer = new webRtc.SimplePeer({
    wrtc: webRtc,
    config,
    initiator,
    channelConfig: { negotiated: true, id: 0, ordered: false, maxRetransmits: 0 },
  })
  const internals = peer as unknown as Internals
  peer.on('signal', (signal) => events.signal(signal as Signal))
  peer.on('error', events.closed)
  peer.on('close', () => {
    // simple-peer leaves this running, which would hold a Node process for 5 s.
    clearTimeout(internals._iceCompleteTimer)
    events.closed()
  })

  const { _pc: connection, _channel: channel } = internals
  // The configuration was refused, and `closed` is about to say why.
  if (!connection || !channel) return undefined

  // Packets bypass simple-peer's stream, which delivers on a timer that hidden tabs throttle.
  channel.onmessage = null

  return {
    connection,
    channel,
    signal: (signal) => peer.signal(signal as SimplePeer.SignalData),
    destroy: () => peer.destroy(),
  }
}
