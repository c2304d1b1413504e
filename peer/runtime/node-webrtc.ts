import type * as Native from 'node-datachannel'
import type * as Polyfill from 'node-datachannel/polyfill'
import SimplePeer from 'simple-peer'
import { ReckonError } from '../api/error.js'
import type { WebRtc } from './two-lane-peer.js'

const CANDIDATE_LINES = /^a=(candidate:.*|end-of-candidates)\r\n/gm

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
  class NativeConnection extends native.PeerConnection {
    /** `close` frees this callback even while another thread is in it. The connection's state tells as much. */
    override onIceStateChange(): void {}
  }

  class DataChannel extends polyfill.RTCDataChannel {
    /**
     * Closing the connection closes its channels, on another thread. Closing one here as well can swallow
     * its `closed` callback, which then keeps the process alive for good.
     */
    override close(): void {}
  }

  class PeerConnection extends polyfill.RTCPeerConnection {
    private readonly inner: Native.PeerConnection
    /** Undefined once the remote description is set. */
    private heldCandidates: Event[] | undefined = []

    constructor({ iceServers = [], iceTransportPolicy }: RTCConfiguration) {
      const inner = new NativeConnection('reckon-mesh', {
        iceServers: iceServers.flatMap(urlsWithCredentials),
        iceTransportPolicy,
        // Otherwise both ends make an offer as soon as they create a channel.
        disableAutoNegotiation: true,
      })
      super({ peerConnection: inner })
      this.inner = inner
      this.addEventListener('connectionstatechange', () => {
        this.dispatchEvent(new Event('iceconnectionstatechange'))
      })
    }

    override async createOffer(): Promise<RTCSessionDescriptionInit> {
      return this.describe('offer')
    }

    override async createAnswer(): Promise<RTCSessionDescriptionInit> {
      return this.describe('answer')
    }

    /** Without the candidates, which follow one by one. */
    override get localDescription(): RTCSessionDescription {
      const { type, sdp } = super.localDescription
      return new polyfill.RTCSessionDescription({ type, sdp: sdp?.replace(CANDIDATE_LINES, '') })
    }

    /** Creating the description has already set it. */
    override async setLocalDescription(): Promise<void> {}

    override async setRemoteDescription(description: RTCSessionDescriptionInit): Promise<void> {
      await super.setRemoteDescription(description)
      const held = this.heldCandidates ?? []
      this.heldCandidates = undefined
      for (const event of held) this.dispatchEvent(event)
    }

    /**
     * A peer that has our candidates starts DTLS before its answer is here, which costs a second for the
     * retry, or fails the connection. So they wait for the answer.
     */
    override dispatchEvent(event: Event): boolean {
      if (event.type !== 'icecandidate' || !this.heldCandidates) return super.dispatchEvent(event)
      this.heldCandidates.push(event)
      return true
    }

    /** A browser's mDNS name cannot be resolved here. Its address is learnt when its first check arrives. */
    override async addIceCandidate(candidate: Polyfill.RTCIceCandidate): Promise<void> {
      if (!candidate.address?.endsWith('.local')) await super.addIceCandidate(candidate)
    }

    override createDataChannel(label: string | null, init: RTCDataChannelInit = {}): Polyfill.RTCDataChannel {
      const inner = this.inner.createDataChannel(label ?? '', { ...init, unordered: init.ordered === false })
      const channel = new DataChannel(inner, init)
      // The polyfill's own handler throws, for want of a global `RTCError`.
      inner.onError(() => this.close())
      return channel
    }

    private describe(type: 'offer' | 'answer'): RTCSessionDescriptionInit {
      this.inner.setLocalDescription(type)
      return { type, sdp: this.localDescription.sdp }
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
