const IPV4_UDP_BYTES = 28
const IPV6_UDP_BYTES = 48
/** Chromium's ICE checks without IP and UDP headers. A pair counts them, but not their bytes. */
const STUN_REQUEST_BYTES = 98
const STUN_RESPONSE_BYTES = 64

export type IceRoute = 'direct' | 'turn'

export interface WireBytes {
  sent: number
  received: number
}

interface Candidate {
  candidateType?: string
  relayProtocol?: string
  address?: string | null
}

type Pair = RTCIceCandidatePairStats & { selected?: boolean }

/** The route in use, if the report names one yet. */
export function routeOf(report: RTCStatsReport): IceRoute | undefined {
  const entries = [...report.values()]
  const transport: RTCTransportStats | undefined = entries.find((entry) => entry.type === 'transport')
  const pair = pairsOf(report).find(
    ({ id, selected }) => selected || id === transport?.selectedCandidatePairId,
  )
  if (!pair) return undefined
  const ends: (Candidate | undefined)[] = [
    report.get(pair.localCandidateId),
    report.get(pair.remoteCandidateId),
  ]
  return ends.some((end) => end?.candidateType === 'relay' || end?.relayProtocol) ? 'turn' : 'direct'
}

/** Adds up a connection's IP bytes from Chromium's reports. */
export class WireCounter {
  /** Kept by id, because a pair that is given up vanishes from later reports. */
  private readonly byPair = new Map<string, WireBytes>()

  read(report: RTCStatsReport): WireBytes {
    for (const pair of pairsOf(report)) {
      const local: Candidate | undefined = report.get(pair.localCandidateId)
      const headerBytes = local?.address?.includes(':') ? IPV6_UDP_BYTES : IPV4_UDP_BYTES
      const ipBytes = (bytes = 0, packets = 0, requests = 0, responses = 0): number =>
        bytes +
        requests * STUN_REQUEST_BYTES +
        responses * STUN_RESPONSE_BYTES +
        (packets + requests + responses) * headerBytes
      this.byPair.set(pair.id, {
        sent: ipBytes(pair.bytesSent, pair.packetsSent, pair.requestsSent, pair.responsesSent),
        received: ipBytes(
          pair.bytesReceived,
          pair.packetsReceived,
          pair.requestsReceived,
          pair.responsesReceived,
        ),
      })
    }
    const total = { sent: 0, received: 0 }
    for (const { sent, received } of this.byPair.values()) {
      total.sent += sent
      total.received += received
    }
    return total
  }
}

function pairsOf(report: RTCStatsReport): Pair[] {
  return [...report.values()].filter((entry) => entry.type === 'candidate-pair')
}
