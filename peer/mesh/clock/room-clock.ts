/** A correction is spread over at least this long, and changes the clock's rate by at most this share. */
const MIN_SLEW_MS = 500
const MAX_SLEW_RATE = 0.05
const INVERSION_ROUNDS = 8
/** The nodes of a room shift their clocks within this long of each other. */
const SHIFT_SPREAD_MS = 2000

/**
 * Maps local time to room time. Corrections bend it gently; only `step` makes it jump. A step either makes up for time
 * that this node has missed, or is a shift: the room takes on a later time, as that of a save, and none has passed.
 */
export class RoomClock {
  /** The size of the last step in whole milliseconds, and where it ended, if it was a shift. Otherwise 0. */
  shiftMs = 0
  shiftedToMs = 0
  private offsetMs: number
  private slewStartMs = 0
  private slewDurationMs = MIN_SLEW_MS
  private slewMs = 0

  /** Room time starts at 0, so that learning an existing room's time is a step forward. */
  constructor(
    localMs: number,
    private readonly trueRoomTime?: (localMs: number) => number,
  ) {
    this.offsetMs = -localMs
  }

  toRoom(localMs: number): number {
    return this.trueRoomTime ? this.trueRoomTime(localMs) : localMs + this.offsetAt(localMs)
  }

  toLocal(roomMs: number): number {
    // The two clocks run at nearly one rate, so each round leaves at most `MAX_SLEW_RATE` of the miss.
    let localMs = roomMs - this.offsetMs
    for (let round = 0; round < INVERSION_ROUNDS; round++) localMs += roomMs - this.toRoom(localMs)
    return localMs
  }

  offsetAt(localMs: number): number {
    const progress = Math.min(1, Math.max(0, (localMs - this.slewStartMs) / this.slewDurationMs))
    return this.offsetMs + this.slewMs * progress
  }

  slew(targetOffsetMs: number, localMs: number): void {
    this.offsetMs = this.offsetAt(localMs)
    this.slewStartMs = localMs
    this.slewMs = targetOffsetMs - this.offsetMs
    this.slewDurationMs = Math.max(MIN_SLEW_MS, Math.abs(this.slewMs) / MAX_SLEW_RATE)
  }

  /** What must be added to a time, which a node may have read before the last shift. */
  shiftOf(roomMs: number): number {
    const { shiftMs, shiftedToMs } = this
    return roomMs < shiftedToMs - Math.max(shiftMs / 2, shiftMs - SHIFT_SPREAD_MS) ? shiftMs : 0
  }

  /** Returns the size of the jump. */
  step(targetOffsetMs: number, localMs: number, isShift: boolean): number {
    const beforeMs = this.toRoom(localMs)
    this.offsetMs = Math.max(targetOffsetMs, -localMs)
    this.slewMs = 0
    const afterMs = this.toRoom(localMs)
    this.shiftMs = isShift ? Math.round(afterMs - beforeMs) : 0
    this.shiftedToMs = isShift ? Math.round(afterMs) : 0
    return afterMs - beforeMs
  }
}
