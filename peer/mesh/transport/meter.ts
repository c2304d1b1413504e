import type { PeerStats, TrafficStats } from '../../api/stats.js'
import type { Connection } from '../platform.js'

/** IPv4, UDP, DTLS and SCTP headers. */
const HEADER_BYTES = 78
/** SCTP answers every second packet with a 78-byte SACK. */
const SACK_SHARE_BYTES = 39
/** The headers of WebSocket, TCP and IPv4, and TCP's acknowledgement. bench/mesh/real-room.ts checks it. */
export const FRAME_OVERHEAD_BYTES = 108
/** A node's id and a length. */
const FRAME_ENTRY_BYTES = 14

/** What a packet adds to a frame. */
export function framedBytes(payloadBytes: number): number {
  return payloadBytes + FRAME_ENTRY_BYTES
}

export function estimateWireBytes(payloadBytes: number, relayed = false): number {
  if (relayed) return framedBytes(payloadBytes) + FRAME_OVERHEAD_BYTES
  return HEADER_BYTES + Math.ceil(payloadBytes / 4) * 4 + SACK_SHARE_BYTES
}

export function emptyStats(): TrafficStats {
  return {
    sentPackets: 0,
    receivedPackets: 0,
    sentPayloadBytes: 0,
    receivedPayloadBytes: 0,
    sentWireBytes: 0,
    receivedWireBytes: 0,
    sentTelemetryBytes: 0,
    receivedTelemetryBytes: 0,
    sentPdus: {
      spawn: 0,
      position: 0,
      orientation: 0,
      heartbeat: 0,
      rest: 0,
      teleport: 0,
      key: 0,
      piggyback: 0,
      repair: 0,
    },
    receivedPdus: 0,
    droppedMessages: 0,
  }
}

export function addStats(total: TrafficStats, part: TrafficStats): void {
  for (const name of keysOf(total)) {
    if (name !== 'sentPdus') total[name] += part[name]
  }
  for (const cause of keysOf(total.sentPdus)) total.sentPdus[cause] += part.sentPdus[cause]
}

function keysOf<T extends object>(value: T): (keyof T)[] {
  return Object.keys(value) as (keyof T)[]
}

/** Counts one peer's traffic. Wire bytes are estimated as packets pass, and corrected where they are measured. */
export class Meter {
  /** Its wire bytes are the estimates. */
  readonly counts = emptyStats()
  private readonly estimatedOnConnection = { sent: 0, received: 0 }
  private readonly pastCorrection = { sent: 0, received: 0 }
  private readonly reported = { sent: 0, received: 0 }

  /** A relayed packet comes with its share of its frame. */
  countPacket(direction: 'sent' | 'received', payloadBytes: number, relayedBytes?: number): void {
    const wireBytes = relayedBytes ?? estimateWireBytes(payloadBytes)
    const { counts } = this
    if (direction === 'sent') {
      counts.sentPackets += 1
      counts.sentPayloadBytes += payloadBytes
      counts.sentWireBytes += wireBytes
    } else {
      counts.receivedPackets += 1
      counts.receivedPayloadBytes += payloadBytes
      counts.receivedWireBytes += wireBytes
    }
    if (relayedBytes === undefined) this.estimatedOnConnection[direction] += wireBytes
  }

  /** Keeps the last measurement of a connection that is about to close. */
  endConnection(connection: Connection): void {
    const measured = connection.wireBytes()
    for (const direction of ['sent', 'received'] as const) {
      if (measured)
        this.pastCorrection[direction] += measured[direction] - this.estimatedOnConnection[direction]
      this.estimatedOnConnection[direction] = 0
    }
  }

  stats(connection: Connection | undefined): Omit<PeerStats, 'queuedBytes' | 'limit'> {
    const { counts, reported } = this
    const measured = connection?.wireBytes()
    for (const direction of ['sent', 'received'] as const) {
      const correction = measured ? measured[direction] - this.estimatedOnConnection[direction] : 0
      const total = counts[`${direction}WireBytes`] + this.pastCorrection[direction] + correction
      // A measurement lags the estimate it replaces, and a counter must never fall.
      reported[direction] = Math.max(reported[direction], total)
    }
    return {
      ...counts,
      sentPdus: { ...counts.sentPdus },
      sentWireBytes: reported.sent,
      receivedWireBytes: reported.received,
      wireBytesMeasured: measured !== undefined,
    }
  }
}
