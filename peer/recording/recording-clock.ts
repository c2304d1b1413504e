/** Room time is slewed by up to this share. What it does beyond that, and beyond this long, is a jump. */
const SLEW_SHARE = 0.05
const JUMP_MS = 1000

/** Room time, less its jumps. After a `reset` the room keeps another time, and a recording must run on without a gap. */
export class RecordingClock {
  private shiftMs = 0
  private earlierShiftMs = 0
  private last: { roomMs: number; localMs: number }

  constructor(private readonly room: { now(): number; localTime(): number }) {
    this.last = { roomMs: room.now(), localMs: room.localTime() }
  }

  now(): number {
    const [roomMs, localMs] = [this.room.now(), this.room.localTime()]
    const elapsedMs = localMs - this.last.localMs
    const jumpMs = roomMs - this.last.roomMs - elapsedMs
    if (Math.abs(jumpMs) > JUMP_MS + SLEW_SHARE * elapsedMs) {
      this.earlierShiftMs = this.shiftMs
      this.shiftMs -= jumpMs
    }
    this.last = { roomMs, localMs }
    return roomMs + this.shiftMs
  }

  /** A peer's row may be from before the last jump, so the shift is the one that puts it nearer to now. */
  timeOf(roomMs: number): number {
    const nowMs = this.now()
    const [newer, earlier] = [roomMs + this.shiftMs, roomMs + this.earlierShiftMs]
    return Math.abs(newer - nowMs) <= Math.abs(earlier - nowMs) ? newer : earlier
  }
}
