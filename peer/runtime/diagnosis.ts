import type { Signal } from './signal.js'

/** STUN's codes for credentials that are wrong, stale or not allowed. */
const REFUSAL_CODES = [400, 401, 403, 441]

/** What one end of a handshake has offered so far. */
interface Side {
  described: boolean
  candidateTypes: Set<string>
}

/** Watches a handshake, because WebRTC itself fails in silence, and names the likeliest obstacle. */
export class Diagnosis {
  private readonly local: Side = { described: false, candidateTypes: new Set() }
  private readonly remote: Side = { described: false, candidateTypes: new Set() }

  /** `turnError` is given if it is known beforehand. */
  constructor(
    private readonly config: RTCConfiguration,
    private turnError?: string,
  ) {}

  sent(signal: Signal): void {
    note(this.local, signal)
  }

  received(signal: Signal): void {
    note(this.remote, signal)
  }

  serverFailed({ url, errorCode }: { url: string; errorCode: number }): void {
    if (!url.startsWith('turn')) return
    if (REFUSAL_CODES.includes(errorCode)) {
      this.turnError = `the TURN server ${url} refused the credentials (${errorCode}): check its secret and clock`
    } else if (errorCode < 700) {
      this.turnError = `the TURN server ${url} refused to relay (${errorCode})`
    } else {
      // One network interface failing to reach the server says less than an answer on another.
      this.turnError ??= `the TURN server ${url} is unreachable`
    }
  }

  explain(): string {
    const turnUrl = this.serverUrl('turn')
    const stunUrl = this.serverUrl('stun')
    const { local, remote } = this
    if (this.config.iceTransportPolicy === 'relay' && !turnUrl) {
      return "iceTransportPolicy is 'relay', but no TURN server is configured"
    }
    if (this.turnError && !local.candidateTypes.has('relay')) return this.turnError
    if (!remote.described) return 'the peer has not answered the WebRTC handshake'
    if (turnUrl && !local.candidateTypes.has('relay')) {
      return `the TURN server ${turnUrl} gave no address: it is unreachable, or refused the credentials`
    }
    if (local.candidateTypes.size === 0) {
      return 'WebRTC found no network address here: the machine is offline, or the browser blocks WebRTC'
    }
    if (remote.candidateTypes.size === 0) {
      return 'the peer offered no network address: it is offline, blocks WebRTC or cannot use its TURN server'
    }
    if (turnUrl) return 'no route to the peer works, even through TURN: check its relay ports'
    if (!stunUrl) return 'no direct route to the peer, and no STUN or TURN server is configured'
    if (!local.candidateTypes.has('srflx')) {
      return `no direct route to the peer, and the STUN server ${stunUrl} gave no public address`
    }
    return 'a NAT or firewall blocks the direct route, and no TURN server is configured'
  }

  private serverUrl(scheme: 'stun' | 'turn'): string | undefined {
    return this.config.iceServers?.flatMap((server) => server.urls).find((url) => url.startsWith(scheme))
  }
}

function note(side: Side, signal: Signal): void {
  if (signal.type !== 'candidate') side.described = true
  const text = signal.type === 'candidate' ? (signal.candidate.candidate ?? '') : signal.sdp
  for (const type of ['host', 'srflx', 'relay']) {
    if (text.includes(` typ ${type}`)) side.candidateTypes.add(type)
  }
}
