import { BitReader, BitWriter } from './bits.js'
import { MalformedError } from './malformed.js'

/** The causes of PDUs, in the order in which a telemetry message counts them. */
export const TELEMETRY_CAUSES = [
  'spawn',
  'position',
  'orientation',
  'heartbeat',
  'rest',
  'teleport',
  'key',
  'piggyback',
  'repair',
] as const

/** Each figure of a message in wire order, with the order of its Exp-Golomb code: about its usual width. */
const LAYOUT = {
  second: 10,
  durationMs: 10,
  thresholdUm: 17,
  meanErrorUm: 15,
  entityCount: 1,
  peerCount: 2,
  sentPackets: 4,
  receivedPackets: 4,
  sentPayloadBytes: 9,
  receivedPayloadBytes: 9,
  sentWireBytes: 11,
  receivedWireBytes: 11,
  sentTelemetryBytes: 9,
  receivedTelemetryBytes: 9,
  receivedPdus: 4,
  droppedMessages: 0,
} as const

type Figure = keyof typeof LAYOUT

const MAX_FIGURE = 2 ** 48

/** One node's second, as whole numbers. Lengths are in micrometres. */
export interface TelemetryMessage extends Record<Figure, number> {
  sentPdus: Record<(typeof TELEMETRY_CAUSES)[number], number>
}

/** Takes about 25 bytes. Figures are rounded, and held between 0 and 2^48. */
export function encodeTelemetry(message: TelemetryMessage): Uint8Array {
  const writer = new BitWriter()
  for (const [figure, order] of Object.entries(LAYOUT)) writer.count(whole(message[figure as Figure]), order)
  for (const cause of TELEMETRY_CAUSES) writer.count(whole(message.sentPdus[cause]))
  return writer.finish()
}

/** Bytes left over are figures that a later release has added. */
export function decodeTelemetry(bytes: unknown): TelemetryMessage {
  if (!(bytes instanceof Uint8Array)) throw new MalformedError('telemetry must be bytes')
  const reader = new BitReader(bytes)
  const figures = Object.entries(LAYOUT).map(([figure, order]) => [figure, reader.count(order)])
  const sentPdus = TELEMETRY_CAUSES.map((cause) => [cause, reader.count()])
  const message: TelemetryMessage = { ...Object.fromEntries(figures), sentPdus: Object.fromEntries(sentPdus) }
  if (message.durationMs === 0) throw new MalformedError('telemetry covers no time')
  return message
}

function whole(value: number): number {
  return value > 0 ? Math.min(Math.round(value), MAX_FIGURE) : 0
}
