import { positive } from '../../peer/api/check.js'
import { ReckonError } from '../../peer/api/error.js'
import type { MotionSettings, Predictor } from '../../peer/api/motion.js'
import type { Trace } from '../traces/trace.js'
import { Replayer, type ReplayOptions, type ReplayResult, replayAnchor } from './replay.js'
import { NO_GAIN, ThresholdSearch, type Verdict } from './search.js'
import { settledShare } from './traffic.js'

const FIRST_GUESS = 0.1
const PREDICTORS: Predictor[] = [
  'auto',
  'first-order',
  'second-order',
  'constant-turn',
  'decaying-acceleration',
]
const BLEND_TIMES_MS = [50, 75, 100, 150, 200]
/** No blend at all always has the least error, so a rival setting must stay about as smooth. */
const MAX_ROUGHER = 1.5

/** What `tune` takes: one of the two targets, and the conditions of the replay. */
export interface TuneOptions extends Omit<ReplayOptions, 'threshold'> {
  /** The mean wire bytes a second that one node may send to all its peers. */
  budgetBytesPerS?: number
  /** Holds the budget against `chromiumBytesPerS`, not the plain `wireBytesPerS`. */
  fitChromium?: boolean
  /** The mean error that peers may see, in metres. */
  maxErrorM?: number
  /** Also searches the predictor and the blend time, unless they are given. Takes several times as long. */
  searchAll?: boolean
}

/** The replay of the chosen setting. */
export interface TuneResult extends ReplayResult {
  /**
   * `met`: the target holds. `slack`: it holds with room to spare, and using that room would gain nothing.
   * `impossible`: no threshold reaches it, and these are the nearest figures.
   */
  verdict: Verdict
  /** What the recorded node really sent beyond a replay of its motion, for as many peers. A budget covers this too. */
  otherBytesPerS: number
  /** What to pass to `joinRoom`. */
  options: Partial<MotionSettings> & { unitsPerMetre?: number }
}

/** Finds the threshold with the least error within a budget, or the fewest bytes within an error. */
export function tune(trace: Trace, options: TuneOptions): TuneResult {
  const { budgetBytesPerS, maxErrorM, fitChromium, searchAll, ...conditions } = options
  const target = checkTarget(budgetBytesPerS, maxErrorM)
  const bytes = fitChromium ? 'chromiumBytesPerS' : 'wireBytesPerS'
  const limited = maxErrorM === undefined ? bytes : 'meanErrorM'
  const other = maxErrorM === undefined ? 'meanErrorM' : bytes
  const replayer = new Replayer(trace, conditions)
  const otherBytesPerS = sentBesidesMotion(trace, bytes) * ((conditions.nodes ?? 2) - 1)
  const limit = maxErrorM === undefined ? Math.max(target - otherBytesPerS, 1) : target

  function search(overrides: Partial<MotionSettings>, firstGuessM: number): TuneResult {
    // The search runs in metres, so that its range suits a room in any units.
    const thresholds = new ThresholdSearch((metres) => {
      const { result } = replayer.run({ ...overrides, threshold: replayer.inUnits(metres) })
      return { ...result, threshold: metres, result }
    })
    const { trial, verdict } = thresholds.run(limited, limit, firstGuessM)
    const chosen = replayer.roomOptions({ ...overrides, threshold: trial.result.threshold })
    return { verdict, options: chosen, otherBytesPerS, ...trial.result }
  }

  const first = search({}, FIRST_GUESS)
  let best = first
  function challenge(change: Partial<MotionSettings>): void {
    const { unitsPerMetre: _, ...settings } = best.options
    const rival = search({ ...settings, ...change }, best.thresholdM)
    if (rival.p99VelocityJumpMPerS > first.p99VelocityJumpMPerS * MAX_ROUGHER) return
    const isPossible = rival.verdict !== 'impossible'
    const wins =
      best.verdict === 'impossible'
        ? isPossible || rival[limited] * NO_GAIN < best[limited]
        : isPossible && rival[other] * NO_GAIN < best[other]
    if (wins) best = rival
  }

  for (const predictor of searchAll && options.predictor === undefined ? PREDICTORS : []) {
    if (predictor !== first.settings.predictor) challenge({ predictor })
  }
  for (const blendMs of searchAll && options.blendMs === undefined ? BLEND_TIMES_MS : []) {
    challenge({ blendMs })
  }
  return best
}

/** To one peer. The recorded link is not known, and a clean one errs on the safe side. */
function sentBesidesMotion(trace: Trace, figure: 'chromiumBytesPerS' | 'wireBytesPerS'): number {
  const { anchor } = trace
  if (!anchor) return 0
  const result = replayAnchor(trace, anchor, 'clean')
  return Math.max(anchor.bytesPerS - result[figure] * settledShare(result, anchor.spanS), 0)
}

function checkTarget(budgetBytesPerS: number | undefined, maxErrorM: number | undefined): number {
  const limit = budgetBytesPerS ?? maxErrorM
  if (limit === undefined || (budgetBytesPerS !== undefined && maxErrorM !== undefined)) {
    throw new ReckonError('invalid-argument', 'give one of budgetBytesPerS and maxErrorM')
  }
  if (maxErrorM === undefined) positive('bytes a second')('budgetBytesPerS', limit)
  else positive('metres')('maxErrorM', limit)
  return limit
}
