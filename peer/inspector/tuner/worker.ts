import { readTrace } from '../../../sim/traces/read-trace.js'
import { Replayer, type ReplayResult } from '../../../sim/tuning/replay.js'
import { ThresholdSearch } from '../../../sim/tuning/search.js'
import { followingAngle } from '../shared-settings.js'
import type { Answer, Conditions, Job, Point, Target } from './messages.js'

/** Well over what `readTrace` takes, which it then refuses by name; more need not be loaded to find that out. */
const MAX_LOADED_BYTES = 300_000_000
const THRESHOLDS_M = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5]
/** A replay starts with spawns and an untaught predictor, which a running game has long since paid for. */
const MAX_WARM_UP_S = 10

let loaded: { replayer: Replayer; conditions: Conditions } | undefined

function answer(message: Answer): void {
  postMessage(message)
}

/** The rate after the warm-up, which takes at most half of the replay, as a share of the rate over all of it. */
function settledShare({ wireBytesBySecond, wireBytesPerS }: ReplayResult): number {
  const settled = wireBytesBySecond.slice(Math.min(MAX_WARM_UP_S, Math.floor(wireBytesBySecond.length / 2)))
  const bytes = settled.reduce((sum, each) => sum + each, 0)
  return bytes > 0 ? bytes / settled.length / wireBytesPerS : 1
}

function pointAt(metres: number, replayer: Replayer, conditions: Conditions): Point {
  const { angleAnchor, isMeasured, isOwn, otherBytesPerS, nodes } = conditions
  const threshold = replayer.inUnits(metres)
  const { result } = replayer.run({
    threshold,
    ...(angleAnchor && { angleThreshold: followingAngle(angleAnchor, threshold) }),
  })
  const share = isOwn ? settledShare(result) : 1
  const motionBytesPerS = share * (isMeasured ? result.chromiumBytesPerS : result.wireBytesPerS)
  return {
    threshold,
    wireBytesPerS: motionBytesPerS + otherBytesPerS * (nodes - 1),
    meanErrorM: result.meanErrorM,
  }
}

async function drawCurve(file: File, conditions: Conditions): Promise<void> {
  if (file.size > MAX_LOADED_BYTES)
    throw new Error(`${file.name} is too large; a few minutes of motion are enough`)
  const { readOptions, nodes, link, unitsPerMetre, settings, otherBytesPerS } = conditions
  const trace = readTrace(new Uint8Array(await file.arrayBuffer()), file.name, readOptions)
  answer({ type: 'trace', trace })
  const replayer = new Replayer(trace, { ...settings, nodes, link, unitsPerMetre })
  const points = THRESHOLDS_M.map((metres, index) => {
    answer({ type: 'progress', share: index / THRESHOLDS_M.length })
    return pointAt(metres, replayer, conditions)
  })
  const { fixedRate } = replayer.curve([])
  for (const rate of fixedRate) rate.wireBytesPerS += otherBytesPerS * (nodes - 1)
  loaded = { replayer, conditions }
  answer({ type: 'curve', curve: { points, fixedRate } })
}

function findPoint(target: Target): void {
  if (!loaded) return
  const { replayer, conditions } = loaded
  const search = new ThresholdSearch((metres) => {
    const point = pointAt(metres, replayer, conditions)
    return { ...point, threshold: metres, chromiumBytesPerS: point.wireBytesPerS, point }
  })
  const { trial, verdict } = search.run(target.figure, target.limit, 0.1)
  answer({ type: 'point', point: trial.point, verdict, target })
}

addEventListener('message', async ({ data: job }: MessageEvent<Job>) => {
  try {
    if (job.type === 'curve') await drawCurve(job.file, job.conditions)
    else findPoint(job)
  } catch (error) {
    answer({ type: 'failure', message: (error as Error).message })
  }
})
