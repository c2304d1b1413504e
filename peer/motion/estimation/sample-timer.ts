import type { Vec3 } from '../../../protocol/geometry.js'
import { dot, length } from '../vector.js'

/** A sample is never taken to be further from its frame than this, or than one step of a slower simulation. */
const MAX_SHIFT_MS = 25
const LONGEST_TICK_MS = 100
/** Frames that stay this share of that off a line that has had so many to settle on mean that the line has moved. */
const MAX_MEAN_SHIFT_SHARE = 0.25
const SETTLED_COUNT = 30
/** Until a line has this many samples, its slope may be far out. */
const YOUNG_COUNT = 6
/** A stride this close to a whole number of the last is that many steps. */
const STRIDE_TOLERANCE = 0.07
const MAX_STEPS_IN_A_FRAME = 4
/** The fits remember this many samples: enough to average jitter away, few enough to follow drift. */
const PHASE_MEMORY = 100
const LINE_MEMORY = 600
/** How much of the evidence for jitter is kept from one sample to the next. */
const EVIDENCE_KEPT = 0.97
/** Speeds that go up and down by less than this share are as good as steady. */
const LEAST_JITTER_SHARE = 0.01

/** Counting steps explains some of any noise, and all of a true fixed step. So it must leave at most this share of the roughness. */
const STEP_MARGIN = 0.25

/** Where units are small, as pixels are, a stride of fewer whole ones than this is too rounded to tell the time by. */
const FEW_PIXELS = 10

const isWhole = ({ x, y, z }: Readonly<Vec3>): boolean => x % 1 === 0 && y % 1 === 0 && z % 1 === 0
const clamp = (value: number, limit: number): number => Math.min(Math.max(value, -limit), limit)

/** One way to time the samples, and how much the speed jumps about if they are timed so. */
interface Timing {
  timeMs: number
  stepMs: number
  speed: number
  change: number
  /** Running sums of the size of each change of speed, and of its product with the last. Jitter makes that negative. */
  roughness: number
  persistence: number
}

/** A least-squares line through the frames' times, against a count of steps or a distance. */
interface Line {
  timeMs: number
  slope: number
  count: number
  meanLateMs: number
}

const createTiming = (): Timing => ({
  timeMs: 0,
  stepMs: 0,
  speed: 0,
  change: 0,
  roughness: 0,
  persistence: 0,
})
const createLine = (): Line => ({ timeMs: 0, slope: 0, count: 1, meanLateMs: 0 })

/**
 * Works out when samples were true, given only when they were reported. At 20 m/s, 8 ms of jitter looks like 16 cm
 * of error. With a velocity, the distance covered tells the time. Without one, there are three ways in which programs
 * move things: by the frame's time, by the clock as they read it, and in fixed steps. The one that gives the smoothest
 * speed is taken. If even that jitters, and a steady speed explains the samples, the distance tells the time again.
 */
export class SampleTimer {
  /** When the latest sample was true. */
  timeMs = 0
  /** The time between it and the one before, free of the corrections that keep `timeMs` in step. */
  stepMs = 0
  private count = 1
  private lastSlipMs = 0
  private jitterMs = 0
  private readonly byFrame = createTiming()
  private readonly byClock = createTiming()
  private readonly byStep = createTiming()
  private readonly steps = createLine()
  private readonly steady = createLine()
  private strideM = 0
  /** How much one interval between calls usually differs from the last. */
  private unevenMs = 0

  constructor(private readonly metre: number) {}

  /** Takes a time as it is. */
  restart(frameMs: number): void {
    this.stepMs = frameMs - this.byFrame.timeMs
    for (const each of [this, this.byFrame, this.byClock, this.steps, this.steady]) each.timeMs = frameMs
    this.count = this.steps.count = this.steady.count = 1
  }

  /** Times a sample by its displacement and the mean velocity over it. */
  byVelocity(frameMs: number, displacement: Readonly<Vec3>, velocity: Readonly<Vec3>): void {
    const frameStepMs = frameMs - this.byFrame.timeMs
    const travelMs = (1000 * dot(displacement, velocity)) / dot(velocity, velocity)
    const slipMs = frameStepMs - travelMs
    const maxShiftMs = Math.max(MAX_SHIFT_MS, Math.min(Math.max(travelMs, this.stepMs), LONGEST_TICK_MS))
    if (!(travelMs > 0 && Math.abs(slipMs) < 2 * maxShiftMs)) {
      this.restart(frameMs)
      return
    }
    // A wrong velocity slips by the same amount each time; jitter does not.
    this.jitterMs = Math.max(this.jitterMs * EVIDENCE_KEPT, Math.abs(slipMs - this.lastSlipMs))
    this.lastSlipMs = slipMs
    this.count = Math.min(this.count + 1, PHASE_MEMORY)
    const shiftMs = (this.timeMs + travelMs - frameMs) * (1 - 1 / this.count)
    const limitMs = Math.min(this.jitterMs, maxShiftMs)
    this.stepMs = Math.abs(shiftMs) < limitMs ? travelMs : frameStepMs
    this.timeMs = frameMs + clamp(shiftMs, limitMs)
    this.byFrame.timeMs = frameMs
  }

  /** Times a sample by its displacement alone. `clockMs` is what the clock read as the frame's samples began. */
  byDistance(frameMs: number, clockMs: number, displacement: Readonly<Vec3>): void {
    const { byFrame, byClock, byStep, steps, steady } = this
    const distanceM = length(displacement)
    const stepCount = this.countSteps(frameMs, distanceM)
    const isOnSteps = extend(
      steps,
      frameMs,
      stepCount,
      Math.max(MAX_SHIFT_MS, Math.min(steps.slope, LONGEST_TICK_MS)),
    )
    this.strideM = distanceM / stepCount
    judge(byFrame, frameMs, frameMs - byFrame.timeMs, distanceM)
    this.unevenMs +=
      (Math.abs(clockMs - byClock.timeMs - byClock.stepMs) - this.unevenMs) * (1 - EVIDENCE_KEPT)
    judge(byClock, clockMs, clockMs - byClock.timeMs, distanceM)
    judge(byStep, steps.timeMs, isOnSteps ? stepCount * steps.slope : byFrame.stepMs, distanceM)

    let best = byClock.roughness < byFrame.roughness ? byClock : byFrame
    const isSteady = extend(steady, best.timeMs, distanceM, 4 * this.jitterOf(best) + 1)
    const isRounded = distanceM < FEW_PIXELS && this.metre >= FEW_PIXELS && isWhole(displacement)
    if (!isRounded && byStep.roughness < STEP_MARGIN * best.roughness) best = byStep
    // If the calls keep better time than that, the jitter is noise in the positions.
    const jitters =
      this.jitterOf(best) > LEAST_JITTER_SHARE * best.stepMs && this.jitterOf(best) < 2 * this.unevenMs
    const isByDistance = jitters && !isRounded && isSteady && steady.count > YOUNG_COUNT
    this.timeMs = isByDistance ? steady.timeMs : best.timeMs
    this.stepMs = isByDistance ? distanceM * steady.slope : best.stepMs
  }

  /** About how far a timing's times are off, going by how its speeds alternate. */
  private jitterOf({ persistence, speed, stepMs }: Timing): number {
    const swing = Math.sqrt(Math.max(-persistence * (1 - EVIDENCE_KEPT), 0))
    return speed > 0 ? Math.min(((swing / speed) * stepMs) / 2, MAX_SHIFT_MS) : 0
  }

  /** More than one when a frame ran several steps: the stride shows it, or failing that the clock. */
  private countSteps(frameMs: number, distanceM: number): number {
    const { steps } = this
    if (steps.count === 1) return 1
    // What was taken for one step may have been several, which a shorter stride then reveals.
    for (let parts = 1; parts <= (steps.count < SETTLED_COUNT ? MAX_STEPS_IN_A_FRAME : 1); parts++) {
      const strides = (parts * distanceM) / this.strideM
      const whole = Math.round(strides)
      if (whole < 1 || Math.abs(strides - whole) >= STRIDE_TOLERANCE * (parts === 1 ? whole : 1)) continue
      if (parts > 1 && whole >= parts + 2) continue
      steps.slope /= parts
      return whole
    }
    const byTime = Math.round((frameMs - steps.timeMs) / steps.slope)
    return byTime >= 1 && byTime < Infinity ? byTime : 1
  }
}

function judge(timing: Timing, timeMs: number, stepMs: number, distanceM: number): void {
  const speed = distanceM / Math.max(stepMs, 1)
  const change = speed - timing.speed
  timing.roughness = timing.roughness * EVIDENCE_KEPT + Math.abs(change)
  timing.persistence = timing.persistence * EVIDENCE_KEPT + change * timing.change
  timing.timeMs = timeMs
  timing.stepMs = stepMs
  timing.speed = speed
  timing.change = change
}

/** Adds a time, `advance` further along. Returns false if it does not fit, and the line then starts again from it. */
function extend(line: Line, timeMs: number, advance: number, maxShiftMs: number): boolean {
  if (line.count === 1) line.slope = (timeMs - line.timeMs) / advance
  const lateMs = timeMs - line.timeMs - advance * line.slope
  line.meanLateMs = line.count < SETTLED_COUNT ? 0 : line.meanLateMs + (lateMs - line.meanLateMs) / 10
  const fits =
    Math.abs(lateMs) <= (line.count < YOUNG_COUNT ? 4 : 1) * maxShiftMs &&
    Math.abs(line.meanLateMs) <= MAX_MEAN_SHIFT_SHARE * maxShiftMs
  // The recursive form of least squares.
  const n = fits && line.slope > 0 && advance > 0 ? Math.min(line.count + 1, LINE_MEMORY) : 1
  line.count = n
  line.timeMs = n === 1 ? timeMs : timeMs - lateMs * (1 - (2 * (2 * n - 1)) / (n * (n + 1)))
  if (n > 1) line.slope += (lateMs * 6) / (n * (n + 1) * advance)
  return n > 1 && line.slope > 0
}
