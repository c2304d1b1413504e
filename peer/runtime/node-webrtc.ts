import type * as Native from 'node-datachannel'
import type * as Polyfill from 'node-datachannel/polyfill'
import SimplePeer from 'simple-peer'
import { isIceUrl, parseIceUrl } from '../../protocol/ice-url.js'
import { ReckonError } from '../api/error.js'
import type { WebRtc } from './channel-peer.js'

const CANDIDATE_LINES = /^a=(candidate:.*|end-of-candidates)\r\n/gm

let loading: Promise<WebRtc> | undefined

/** WebRTC for Node, from the optional package node-datachannel. */
export function loadNodeWebRtc(): Promise<WebRtc> {
  loading ??= Promise.all([import('node-datachannel'), import('node-datachannel/polyfill')]).then(
    ([native, polyfill]) => adapt(native, polyfill),
    (cause: NodeJS.ErrnoException) => {
      const isAbsent = cause.code === 'ERR_MODULE_NOT_FOUND'
      const message = isAbsent
        ? 'WebRTC in Node needs the optional package node-datachannel: run `npm install node-datachannel`'
        : `node-datachannel is installed, but its binary did not load on ${process.platform} ${process.arch}. ` +
          `If node_modules came from another system, install it afresh here. The cause: ${cause.message}`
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
        iceServers: iceServers.flatMap(nativeServers),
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

    /**
     * Without the candidates, which follow one by one. An offer also says that this side will start DTLS, as an answer
     * does anyway. Over TURN, libdatachannel 0.24.5 can deadlock the whole process if the peer's first DTLS packet comes
     * before its own ICE has connected (its pull request 1630). Between two of these, the answerer connects first.
     */
    override get localDescription(): RTCSessionDescription {
      const { type, sdp } = super.localDescription
      const mended = sdp?.replace(CANDIDATE_LINES, '').replace('a=setup:actpass', 'a=setup:active')
      return new polyfill.RTCSessionDescription({ type, sdp: mended })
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
    turnProblem,
  } as unknown as WebRtc
}

/** The package reaches STUN and TURN servers over UDP only. */
function isUsable(url: string): boolean {
  return isIceUrl(url) && parseIceUrl(url).transport === 'udp'
}

function turnProblem({ iceServers = [] }: RTCConfiguration): string | undefined {
  const urls = iceServers.flatMap((server) => server.urls).filter((url) => url.startsWith('turn'))
  if (urls.length === 0 || urls.some(isUsable)) return undefined
  return `Node cannot use TURN over TCP or TLS, as ${urls[0]} is: add a turn: URL for UDP`
}

/** In parts, since the package's own parser of URLs fails on an IPv6 address. */
function nativeServers({ urls, username, credential }: RTCIceServer): Native.IceServer[] {
  return [urls]
    .flat()
    .filter(isUsable)
    .map((url) => {
      const { host: hostname, port } = parseIceUrl(url)
      return url.startsWith('stun')
        ? { hostname, port }
        : { hostname, port, username, password: credential, relayType: 'TurnUdp' }
    })
}
