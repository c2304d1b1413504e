import type * as Native from 'node-datachannel'
import type * as Polyfill from 'node-datachannel/polyfill'
import SimplePeer from 'simple-peer'
import { ReckonError } from '../api/error.js'
import type { WebRtc } from './two-lane-peer.js'

let loading: Promise<WebRtc> | undefined

/** WebRTC for Node, from the optional package node-datachannel. */
export function loadNodeWebRtc(): Promise<WebRtc> {
  loading ??= Promise.all([import('node-datachannel'), import('node-datachannel/polyfill')]).then(
    ([native, polyfill]) => adapt(native, polyfill),
    (cause: unknown) => {
      const message =
        'WebRTC in Node needs the optional package node-datachannel, which did not load: ' +
        'run `npm install node-datachannel`'
      throw new ReckonError('missing-dependency', message, { cause })
    },
  )
  return loading
}

/** Mends the places where the package's polyfill differs from a browser in ways that matter to us. */
function adapt(native: typeof Native, polyfill: typeof Polyfill): WebRtc {
  class PeerConnection extends polyfill.RTCPeerConnection {
    private readonly inner: Native.PeerConnection

    constructor({ iceServers = [], iceTransportPolicy }: RTCConfiguration) {
      const inner = new native.PeerConnection('reckon-mesh', {
        iceServers: iceServers.flatMap(urlsWithCredentials),
        iceTransportPolicy,
        // Otherwise both ends make an offer as soon as they create a channel.
        disableAutoNegotiation: true,
      })
      super({ peerConnection: inner })
      this.inner = inner
    }

    override async createOffer(): Promise<RTCSessionDescriptionInit> {
      return this.describe('offer')
    }

    override async createAnswer(): Promise<RTCSessionDescriptionInit> {
      return this.describe('answer')
    }

    /** Creating the description has already set it. */
    override async setLocalDescription(): Promise<void> {}

    /** A browser's mDNS name cannot be resolved here. Its address is learnt when its first check arrives. */
    override async addIceCandidate(candidate: Polyfill.RTCIceCandidate): Promise<void> {
      if (!candidate.address?.endsWith('.local')) await super.addIceCandidate(candidate)
    }

    override createDataChannel(label: string | null, init: RTCDataChannelInit = {}): Polyfill.RTCDataChannel {
      const inner = this.inner.createDataChannel(label ?? '', { ...init, unordered: init.ordered === false })
      const channel = new polyfill.RTCDataChannel(inner, init)
      // The polyfill's own handler throws, for want of a global `RTCError`.
      inner.onError(() => channel.close())
      return channel
    }

    private describe(type: 'offer' | 'answer'): RTCSessionDescriptionInit {
      this.inner.setLocalDescription(type)
      return { type, sdp: this.inner.localDescription()?.sdp }
    }
  }

  const { RTCSessionDescription, RTCIceCandidate } = polyfill
  return {
    SimplePeer,
    RTCPeerConnection: PeerConnection,
    RTCSessionDescription,
    RTCIceCandidate,
  } as unknown as WebRtc
}

/** Escaped, because coturn's usernames hold a colon and its passwords may hold a slash. */
function urlsWithCredentials({ urls, username, credential }: RTCIceServer): string[] {
  if (!username || !credential) return [urls].flat()
  const login = `${encodeURIComponent(username)}:${encodeURIComponent(credential)}@`
  return [urls].flat().map((url) => url.replace(':', `:${login}`))
}
