/** A correction is spread over at least this long, and changes the clock's rate by at most this share. */
const MIN_SLEW_MS = 500
const MAX_SLEW_RATE = 0.05
const INVERSION_ROUNDS = 8

/** Maps local time to room time. Corrections bend it gently; only `step` makes it jump. */
export class RoomClock {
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

  /** Returns the size of the jump. */
  step(targetOffsetMs: number, localMs: number): number {
    const beforeMs = this.toRoom(localMs)
    this.offsetMs = Math.max(targetOffsetMs, -localMs)
    this.slewMs = 0
    return this.toRoom(localMs) - beforeMs
  }
}
