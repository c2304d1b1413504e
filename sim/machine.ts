import type { Agenda } from './agenda.js'

/** What a sleeping machine's network card keeps for it. */
const MAX_HELD_INPUTS = 256

/** How a simulated node's own clock differs from virtual time. */
export interface ClockOptions {
  /** What it reads when virtual time is 0. */
  offsetMs?: number
  /** How much too fast it runs, in parts per million. */
  driftPpm?: number
}

/** The computer under one simulated node: its clock and alarm, and whether it is running at all. */
export class Machine {
  state: 'running' | 'asleep' | 'off' = 'running'
  private offsetMs: number
  private readonly rate: number
  /** Set while it sleeps with its clock stopped. */
  private stoppedAtMs: number | undefined
  private alarm: { atMs: number; callback: () => void } | undefined
  /** The virtual time of the earliest appointment that will look at the alarm. */
  private checkAtMs = Infinity
  /** An alarm for a time that the clock has only reached in exact arithmetic must still find it reached. */
  private floorMs = -Infinity
  private held: (() => void)[] = []

  constructor(
    private readonly agenda: Agenda,
    clock: ClockOptions,
  ) {
    this.offsetMs = clock.offsetMs ?? 0
    this.rate = 1 + (clock.driftPpm ?? 0) / 1e6
  }

  now(): number {
    return this.stoppedAtMs ?? Math.max(this.floorMs, this.offsetMs + this.agenda.now * this.rate)
  }

  setAlarm(atMs: number, callback: () => void): void {
    this.alarm = atMs === Infinity ? undefined : { atMs, callback }
    this.scheduleCheck()
  }

  /** Hands the node an input. A sleeping one gets it on waking, unless it may be lost and too many wait. */
  input(run: () => void, mayBeLost = false): void {
    if (this.state === 'running') run()
    else if (this.state === 'asleep' && (!mayBeLost || this.held.length < MAX_HELD_INPUTS))
      this.held.push(run)
  }

  sleep(stopsClock: boolean): void {
    if (this.state !== 'running') return
    if (stopsClock) this.stoppedAtMs = this.now()
    this.state = 'asleep'
  }

  wake(): void {
    if (this.state !== 'asleep') return
    if (this.stoppedAtMs !== undefined) this.offsetMs = this.stoppedAtMs - this.agenda.now * this.rate
    this.stoppedAtMs = undefined
    this.state = 'running'
    const { held } = this
    this.held = []
    for (const run of held) run()
    this.scheduleCheck()
  }

  powerOff(): void {
    this.state = 'off'
    this.held = []
    this.alarm = undefined
  }

  private virtualTimeOf(localMs: number): number {
    return Math.max(this.agenda.now, (localMs - this.offsetMs) / this.rate)
  }

  /** Alarms mostly move later, so an appointment that comes too early is kept and makes the next one. */
  private scheduleCheck(): void {
    if (!this.alarm || this.state !== 'running') return
    const atMs = this.alarm.atMs <= this.now() ? this.agenda.now : this.virtualTimeOf(this.alarm.atMs)
    if (atMs >= this.checkAtMs) return
    this.checkAtMs = atMs
    this.agenda.at(atMs, () => {
      if (atMs === this.checkAtMs) this.check()
    })
  }

  private check(): void {
    const { alarm } = this
    this.checkAtMs = Infinity
    if (!alarm || this.state !== 'running') return
    if (alarm.atMs > this.now() && this.virtualTimeOf(alarm.atMs) > this.agenda.now) {
      this.scheduleCheck()
      return
    }
    this.alarm = undefined
    this.floorMs = Math.max(this.floorMs, alarm.atMs)
    alarm.callback()
  }
}
