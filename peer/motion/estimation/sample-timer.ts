import type { Vec3 } from '../../../protocol/geometry.js'
import { dot, length } from '../vector.js'

/** A sample is never taken to be further than this from the time of its call. */
const MAX_SHIFT_MS = 25
/** Calls that stay this far off a grid that has had so many to settle on mean that the grid has moved. */
const MAX_MEAN_SHIFT_MS = 5
const SETTLED_GRID = 30
/** A stride this close to a whole number of the last is that many steps. */
const STRIDE_TOLERANCE = 0.05
/** The fits remember this many samples: enough to average jitter away, few enough to follow drift. */
const PHASE_MEMORY = 100
const GRID_MEMORY = 600
/** How much of the evidence for jitter is kept from one sample to the next. */
const EVIDENCE_KEPT = 0.97

const clamp = (value: number, limit: number): number => Math.min(Math.max(value, -limit), limit)

/**
 * Works out when samples were true, given only when they were reported. At 20 m/s, 8 ms of jitter looks like
 * 16 cm of error. With a velocity, the distance covered tells the time; without one, the regular steps of the
 * user's simulation do. Either is used only as far as the calls disagree with it, so exact calls stay exact.
 */
export class SampleTimer {
  /** When the latest sample was true. */
  timeMs = 0
  /** The time between it and the one before, free of the corrections that keep `timeMs` in step. */
  stepMs = 0
  private callMs = 0
  private count = 1
  private lastSlipMs = 0
  private jitterMs = 0
  private gridMs = 0
  private periodMs = 0
  private meanLateMs = 0
  private strideM = 0
  private callSpeed = 0
  /** How much less the speed jumps about on the grid than by the calls' times. */
  private gridAdvantage = 0

  constructor(callMs: number) {
    this.restart(callMs)
  }

  /** Takes a time as it is. */
  restart(callMs: number): void {
    this.stepMs = callMs - this.callMs
    this.timeMs = callMs
    this.callMs = callMs
    this.gridMs = callMs
    this.count = 1
  }

  /** Times a sample by its displacement and the mean velocity over it. */
  byVelocity(callMs: number, displacement: Readonly<Vec3>, velocity: Readonly<Vec3>): void {
    const travelMs = (1000 * dot(displacement, velocity)) / dot(velocity, velocity)
    const slipMs = callMs - this.callMs - travelMs
    if (!(travelMs > 0 && Math.abs(slipMs) < 2 * MAX_SHIFT_MS)) {
      this.restart(callMs)
      return
    }
    // A wrong velocity slips by the same amount each time; jitter does not.
    this.jitterMs = Math.max(this.jitterMs * EVIDENCE_KEPT, Math.abs(slipMs - this.lastSlipMs))
    this.lastSlipMs = slipMs
    this.count = Math.min(this.count + 1, PHASE_MEMORY)
    const shiftMs = (this.timeMs + travelMs - callMs) * (1 - 1 / this.count)
    const limitMs = Math.min(this.jitterMs, MAX_SHIFT_MS)
    this.stepMs = Math.abs(shiftMs) < limitMs ? travelMs : callMs - this.callMs
    this.timeMs = callMs + clamp(shiftMs, limitMs)
    this.callMs = callMs
  }

  /** Times a sample by fitting a regular grid of steps to the calls. */
  byGrid(callMs: number, displacement: Readonly<Vec3>): void {
    const distanceM = length(displacement)
    const callStepMs = callMs - this.callMs
    const steps = this.count > 1 ? this.stepsTaken(callMs, distanceM) : 1
    if (this.count === 1) this.periodMs = callStepMs
    const lateMs = callMs - this.gridMs - steps * this.periodMs
    const callSpeed = distanceM / Math.max(callStepMs, 1)
    if (this.count > 1) {
      const gridJump = Math.abs(distanceM / steps - this.strideM) / Math.max(this.periodMs, 1)
      this.gridAdvantage =
        this.gridAdvantage * EVIDENCE_KEPT + Math.abs(callSpeed - this.callSpeed) - gridJump
    }
    this.callSpeed = callSpeed
    this.strideM = distanceM / steps
    this.meanLateMs = this.count < SETTLED_GRID ? 0 : this.meanLateMs + (lateMs - this.meanLateMs) / 10
    if (
      Math.abs(lateMs) > (this.count < 4 ? 2 : 1) * MAX_SHIFT_MS ||
      Math.abs(this.meanLateMs) > MAX_MEAN_SHIFT_MS
    ) {
      this.restart(callMs)
      return
    }
    // The recursive form of a least-squares line through the calls so far.
    const n = Math.min(this.count + 1, GRID_MEMORY)
    this.count = n
    this.gridMs = callMs - lateMs * (1 - (2 * (2 * n - 1)) / (n * (n + 1)))
    this.periodMs += (lateMs * 6) / (n * (n + 1) * steps)
    const onGrid = this.gridAdvantage > 0 && this.periodMs > 0
    this.timeMs = onGrid ? this.gridMs : callMs
    this.stepMs = onGrid ? steps * this.periodMs : callStepMs
    this.callMs = callMs
  }

  /** More than one when a frame ran several steps: the stride shows it, or failing that the clock. */
  private stepsTaken(callMs: number, distanceM: number): number {
    const strides = distanceM / this.strideM
    const isWhole = Math.abs(strides - Math.round(strides)) < STRIDE_TOLERANCE
    const steps = Math.round(isWhole ? strides : (callMs - this.gridMs) / this.periodMs)
    return steps >= 1 && steps < Infinity ? steps : 1
  }
}
