import type { Transit } from '../../mesh/service.js'
import type { SettingsInForce } from '../settings.js'

/** Before a link has been measured. */
const UNKNOWN_TRANSIT: Transit = { slowestMs: 100, loss: 0 }
const MARGIN_MS = 6
/** From the first of these shares of packets lost to the second, the delay grows to cover one that is. */
const HARMLESS_LOSS = 0.02
const HEAVY_LOSS = 0.04
const LOSS_ALLOWANCE_MS = 200
/** A change is spread over this long, as far as the drawn speed then stays within these shares of the true one. */
const SLEW_MS = 1500
const LEAST_SLEW_RATE = 0.02
const MOST_SLEW_RATE = 0.5
/** A delay that the user has set, or that a hand-over has upset, is reached as soon as can be without going back. */
const PROMPT_SLEW_RATE = 0.8

/** How far in the past a replica is drawn. It changes by slewing, so drawn time never jumps and never runs backwards. */
export class Delay {
  /** The room time at which the slew began. */
  sinceMs: number
  private fromMs: number
  private targetMs: number
  private rate = PROMPT_SLEW_RATE

  /** `initialMs` is for an entity that is already on screen. */
  constructor(
    private readonly settings: Readonly<SettingsInForce>,
    private readonly transit: () => Transit | undefined,
    /** How long the owner may take to send what has happened. */
    private holdMs: number,
    roomMs: number,
    initialMs?: number,
  ) {
    this.targetMs = this.wantedMs()
    this.fromMs = initialMs ?? this.targetMs
    this.sinceMs = roomMs
  }

  at(roomMs: number): number {
    const reachMs = Math.max(roomMs - this.sinceMs, 0) * this.rate
    return this.fromMs + Math.min(Math.max(this.targetMs - this.fromMs, -reachMs), reachMs)
  }

  /** How fast drawn time passes. */
  paceAt(roomMs: number): number {
    return 1 - Math.sign(Math.round(this.targetMs - this.at(roomMs))) * this.rate
  }

  /** Call with each PDU, and when the settings change. */
  adapt(roomMs: number, holdMs = this.holdMs): void {
    // A sample that came late is likely to be followed by others.
    this.holdMs = Math.max(holdMs, this.holdMs + (holdMs - this.holdMs) / 8)
    const isPrompt = this.rate === PROMPT_SLEW_RATE && this.paceAt(roomMs) !== 1
    this.fromMs = this.at(roomMs)
    this.sinceMs = Math.max(roomMs, this.sinceMs)
    this.targetMs = this.wantedMs()
    const rate = Math.min(
      Math.max(Math.abs(this.targetMs - this.fromMs) / SLEW_MS, LEAST_SLEW_RATE),
      MOST_SLEW_RATE,
    )
    this.rate = isPrompt || !this.settings.adaptsDelay ? PROMPT_SLEW_RATE : rate
  }

  private wantedMs(): number {
    const { adaptsDelay, drawDelayMs, smoother, phaseLagMs } = this.settings
    if (!adaptsDelay) return drawDelayMs + (smoother === 'shadow' ? phaseLagMs : 0)
    const { slowestMs, loss } = this.transit() ?? UNKNOWN_TRANSIT
    const lossiness = Math.min(Math.max((loss - HARMLESS_LOSS) / (HEAVY_LOSS - HARMLESS_LOSS), 0), 1)
    return this.holdMs + slowestMs + MARGIN_MS + lossiness * LOSS_ALLOWANCE_MS
  }
}
