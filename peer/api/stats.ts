import type { PduCause } from './motion.js'

/** Counts since joining, for one peer or for all. A PDU that goes to three peers counts three times. */
export interface TrafficStats {
  sentPackets: number
  receivedPackets: number
  /** What the library handed to the network. */
  sentPayloadBytes: number
  receivedPayloadBytes: number
  /** With IP, UDP, DTLS and SCTP headers and acknowledgements. Includes telemetry. */
  sentWireBytes: number
  receivedWireBytes: number
  /** The part of `sentWireBytes` that telemetry caused. */
  sentTelemetryBytes: number
  receivedTelemetryBytes: number
  /** By what caused each to be sent. */
  sentPdus: Record<PduCause, number>
  receivedPdus: number
  /** Malformed, oversized and wrong-version messages. */
  droppedMessages: number
}

/** One peer's traffic. */
export interface PeerStats extends TrafficStats {
  /** True when wire bytes come from the browser's own counters; otherwise they are estimated. */
  wireBytesMeasured: boolean
  /** Reliable messages that the peer has not acknowledged yet. */
  queuedBytes: number
  /** Set while the link carries less than this node has to send. */
  limit: LinkLimit | undefined
}

/** How a link holds a node back. */
export interface LinkLimit {
  /** The wire bytes a second that it is estimated to carry. */
  bytesPerS: number
  /** This peer's thresholds are this many times the others'. At 1, only large messages wait. */
  looseness: number
}

/** This node's traffic with all peers, departed ones included, and the error of its own entities. */
export interface RoomStats extends TrafficStats {
  /** Divided by `errorSamples`: the mean distance between an owned entity and its shadow, or the path that it sent. */
  errorSumM: number
  /** How many distances `errorSumM` adds up. */
  errorSamples: number
}

/** How `budgetBytesPerS` is doing. */
export interface BudgetStatus {
  /** False while traffic that no threshold affects, such as pings, fields and messages, uses up the budget. */
  readonly isMet: boolean
  /** The thresholds in force are this many times those that were set. */
  readonly looseness: number
}
