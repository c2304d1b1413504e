import type { Pdu } from '../../../protocol/pdu.js'
import type { Pose } from '../../api/motion.js'

/** A frame older than this is no longer what the user sees. */
export const RECENT_FRAME_MS = 50

/** Turns one replica's PDUs into the motion that is drawn: now, by prediction, or in the past. Times are room time. */
export interface Playback {
  /** The newest PDU. */
  readonly pdu: Pdu
  readonly drawn: Pose
  /** How many teleports have been drawn. */
  readonly teleports: number
  /** Told whenever frames need other numbers than before: a blend's, or none if only `update` can draw it. */
  onChange: ((blend: Float64Array | undefined) => void) | undefined
  /** How far in the past it draws. */
  delayAt(roomMs: number): number
  /** Returns false for a PDU that is old or repeated. A key state is taken once, however late. */
  receive(pdu: Pdu, roomMs: number, batchFrameMs?: number): boolean
  /** Takes a PDU whatever its time: from a new owner, or over a new link. */
  restart(pdu: Pdu, roomMs: number): void
  /** The room clock has shifted, and now reads `roomMs`. The motion goes on. */
  shift(shiftMs: number, roomMs: number): void
  /** Writes `drawn`. */
  update(roomMs: number): void
  /** What `update` would draw, given no further PDU. */
  poseAt(roomMs: number, out: Pose): Pose
  shadowAt(roomMs: number, out: Pose): Pose
  /** Calls `onChange`. With a time, its settings have changed then. */
  refresh(roomMs?: number): void
  freeze(roomMs: number): void
  thaw(roomMs: number): void
}
