import type { TrafficStats } from '../api/stats.js'

/** The plain counts that a row takes from `room.stats()`. */
export const COUNTERS = [
  'sentWireBytes',
  'receivedWireBytes',
  'sentPayloadBytes',
  'receivedPayloadBytes',
  'sentTelemetryBytes',
  'receivedTelemetryBytes',
  'sentPackets',
  'receivedPackets',
  'receivedPdus',
  'droppedMessages',
] as const satisfies readonly (keyof TrafficStats)[]
