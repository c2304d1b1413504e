import type { MotionState } from '../../../protocol/pdu.js'
import { ACCELERATION, at, load, POSITION, STATE_SIZE, store, TIME, VELOCITY } from '../packed.js'
import { createMotionState, createPose } from '../pose.js'
import type { Elapsed } from '../predictors.js'
import { DECAY_PER_S, PREDICTORS } from '../predictors.js'
import {
  add,
  addScaled,
  clampLength,
  copy,
  createVector,
  distance,
  scale,
  subtract,
  ZERO,
} from '../vector.js'
import { HISTORY_LENGTH, type Kinematics } from './kinematics.js'
import { MAX_FEATURES, Regression } from './regression.js'
import { FEATURES, strongestFeature, toPathAxes, toWorldAxes } from './snapshot.js'

/** The first runs on learnt rates; the rest, on the rates as measured, are exact for the motion they describe. */
const CANDIDATES = ['decaying-acceleration', 'constant-turn', 'second-order', 'first-order', 'hold'] as const
const PATHS = CANDIDATES.map((name) => PREDICTORS[name].path)
/** An exact predictor must beat the learnt one by this much in mean log error, so that luck does not pick it. */
const EXACT_HANDICAP = 0.3
const SCORE_LEARNING_RATE = 0.05
/** Keeps the examples that were predicted best from outweighing all others. */
const USUAL_ERROR_SHARE = 0.2
/** Whatever was learnt, a forecast stays within so many times the strongest acceleration that was seen. */
const MAX_GAIN = 3
const MAX_VELOCITY_LEAD_S = 0.05
/** Errors below this are all the same. */
const NEGLIGIBLE_M = 1e-5
const NEGLIGIBLE_ACCELERATION = 1e-4

const SNAPSHOTS_PER_HORIZON = 6
const SLOTS = SNAPSHOTS_PER_HORIZON + 2

/** Until there is evidence: the velocity as it is, and most of the recent acceleration. */
const PRIOR = new Float64Array(2 * MAX_FEATURES)
PRIOR.set([0, 0.7], 2)

const present = new Float64Array(FEATURES + 3 * MAX_FEATURES)
const targets = new Float64Array(6)
const rates = createMotionState()
const trial = new Float64Array(STATE_SIZE)
const elapsed: Elapsed = { seconds: 0.5 }
const predicted = createPose()
const actual = createVector()
const miss = createVector()
const byLine = createVector()
const byBend = createVector()

/** What is forecast: a path, or a rotation. */
export interface Subject {
  readonly motion: Kinematics
  /** How many vectors its snapshots have besides the history of its acceleration. */
  readonly cueCount: number
  /** Writes a snapshot of the present. */
  describe(numbers: Float64Array, offset: number): void
}

/**
 * Learns, from one entity's own past, which rates would have predicted it best. Those are seldom its true
 * derivatives: a walker's sway reverses before a prediction is over, and a noisy velocity wants smoothing.
 */
export class Forecaster {
  /** How far ahead forecasts should be good. */
  horizonS = 0.3
  /** One snapshot in so many is learnt from. More than one saves time, and learns more slowly. */
  lessonEvery = 1
  private sinceLesson = 0
  /** By slot, as bits: which snapshots are lessons. The others only record the path. */
  private lessons = 0
  private readonly regression: Regression
  private readonly motion: Kinematics
  private readonly snapshotSize: number
  /** A ring of the snapshots that are younger than the horizon. */
  private readonly snapshots: Float64Array
  private oldest = 0
  private count = 0
  private clockS = 0
  private nextSnapshotS = 0
  /** Each candidate's running mean of log error at the horizon. */
  private readonly scores = new Float64Array(CANDIDATES.length)
  private scored = 0
  private usualErrorM = 0

  constructor(private readonly subject: Subject) {
    const features = HISTORY_LENGTH + subject.cueCount
    this.motion = subject.motion
    this.regression = new Regression(features, PRIOR)
    this.snapshotSize = FEATURES + 3 * features
    this.snapshots = new Float64Array(SLOTS * this.snapshotSize)
  }

  /** The error to expect of the best candidate at the horizon. Zero while unknown. */
  get expectedErrorM(): number {
    return this.scored === 0 ? 0 : Math.exp(at(this.scores, this.bestCandidate()))
  }

  /** The motion has jumped: what came before predicts nothing after. Its habits are kept. */
  restart(): void {
    this.count = 0
  }

  /** Call after each sample. */
  observe(seconds: number): void {
    this.clockS += seconds
    if (this.clockS + seconds / 2 < this.nextSnapshotS || !this.motion.settled) return
    this.nextSnapshotS = this.clockS + this.horizonS / SNAPSHOTS_PER_HORIZON
    const slot = (this.oldest + this.count++) % SLOTS
    const offset = slot * this.snapshotSize
    this.sinceLesson = (this.sinceLesson + 1) % this.lessonEvery
    if (this.sinceLesson === 0) this.subject.describe(this.snapshots, offset)
    else store(this.snapshots, offset + POSITION, load(actual, this.motion.numbers, POSITION))
    this.lessons = (this.lessons & ~(1 << slot)) | (Number(this.sinceLesson === 0) << slot)
    this.snapshots[offset + TIME] = this.clockS
    while (this.count === SLOTS || (this.count > 2 && this.ageOfOldestS() > 0.95 * this.horizonS)) {
      if (this.lessons & (1 << this.oldest)) this.review(this.offsetOf(0))
      this.oldest = (this.oldest + 1) % SLOTS
      this.count -= 1
    }
  }

  /** The candidate that has done best of late. */
  choose(): (typeof CANDIDATES)[number] {
    return CANDIDATES[this.bestCandidate()] ?? CANDIDATES[0]
  }

  /** Writes the learnt velocity and acceleration, meant for `decaying-acceleration`. */
  forecast(out: MotionState): void {
    this.regression.refresh()
    this.subject.describe(present, 0)
    this.ratesFrom(present, 0, out)
  }

  private bestCandidate(): number {
    let best = 0
    let bestScore = at(this.scores, 0) - EXACT_HANDICAP
    for (let index = 1; index < CANDIDATES.length; index++) {
      if (at(this.scores, index) >= bestScore) continue
      best = index
      bestScore = at(this.scores, index)
    }
    return best
  }

  private offsetOf(index: number): number {
    return ((this.oldest + index) % SLOTS) * this.snapshotSize
  }

  private ageOfOldestS(): number {
    return this.clockS - at(this.snapshots, this.offsetOf(0) + TIME)
  }

  private ratesFrom(numbers: Float64Array, offset: number, out: MotionState): void {
    const { regression } = this
    const limit = MAX_GAIN * strongestFeature(numbers, offset)
    regression.apply(miss, 0, numbers, offset + FEATURES)
    toWorldAxes(clampLength(miss, miss, limit * MAX_VELOCITY_LEAD_S), numbers, offset)
    add(out.velocity, load(out.velocity, numbers, offset + VELOCITY), miss)
    regression.apply(miss, 1, numbers, offset + FEATURES)
    toWorldAxes(clampLength(out.acceleration, miss, limit), numbers, offset)
  }

  /** Sets a snapshot against what followed it. */
  private review(offset: number): void {
    const { snapshots } = this
    // With no acceleration in sight every candidate says the same, and there is nothing to learn.
    if (strongestFeature(snapshots, offset) < NEGLIGIBLE_ACCELERATION * this.motion.metre) return
    const errorM = this.score(offset)
    this.usualErrorM += (errorM - this.usualErrorM) * Math.max(SCORE_LEARNING_RATE, 1 / this.scored)
    this.fitHindsight(offset)
    // Dividing by the error makes least squares minimise mean error, so that one crash does not set the habits.
    this.regression.learn(
      snapshots,
      offset + FEATURES,
      targets,
      1 / (errorM + USUAL_ERROR_SHARE * this.usualErrorM),
    )
  }

  /** Scores every candidate's prediction from a snapshot to now, and returns the learnt one's error. */
  private score(offset: number): number {
    const { snapshots, scores } = this
    elapsed.seconds = this.ageOfOldestS()
    const rate = Math.max(SCORE_LEARNING_RATE, 1 / ++this.scored)
    let learntErrorM = 0
    this.ratesFrom(snapshots, offset, rates)
    store(trial, POSITION, load(actual, snapshots, offset + POSITION))
    store(trial, VELOCITY, rates.velocity)
    store(trial, ACCELERATION, rates.acceleration)
    load(actual, this.motion.numbers, POSITION)
    for (let index = 0; index < PATHS.length; index++) {
      PATHS[index]?.(trial, 0, elapsed, predicted)
      const errorM = distance(predicted.position, actual) + NEGLIGIBLE_M * this.motion.metre
      scores[index] = at(scores, index) + (Math.log(errorM) - at(scores, index)) * rate
      if (index > 0) continue
      learntErrorM = errorM
      for (let cell = VELOCITY; cell < ACCELERATION + 3; cell++) trial[cell] = at(snapshots, offset + cell)
    }
    return learntErrorM
  }

  /** Writes to `targets` the change of velocity and the acceleration that best fit the path after a snapshot. */
  private fitHindsight(offset: number): void {
    const { snapshots } = this
    let sumBend = 0
    let sumBendSquared = 0
    copy(byLine, ZERO)
    copy(byBend, ZERO)
    // Misses are divided by their time, so the early ones, which are always drawn, count as much as the late.
    for (let index = 1; index < this.count; index++) {
      const later = this.offsetOf(index)
      const t = at(snapshots, later + TIME) - at(snapshots, offset + TIME)
      const bend = t / (2 * (1 + DECAY_PER_S * t))
      subtract(miss, load(actual, snapshots, later + POSITION), load(miss, snapshots, offset + POSITION))
      subtract(miss, scale(miss, miss, 1 / t), load(actual, snapshots, offset + VELOCITY))
      add(byLine, byLine, miss)
      addScaled(byBend, byBend, miss, bend)
      sumBend += bend
      sumBendSquared += bend * bend
    }
    const n = this.count - 1
    scale(
      byBend,
      addScaled(byBend, byBend, byLine, -sumBend / n),
      1 / (sumBendSquared - (sumBend * sumBend) / n),
    )
    scale(byLine, addScaled(byLine, byLine, byBend, -sumBend), 1 / n)
    store(targets, 0, toPathAxes(byLine, snapshots, offset))
    store(targets, 3, toPathAxes(byBend, snapshots, offset))
  }
}
