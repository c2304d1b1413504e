import { readTrace } from '../../../sim/traces/read-trace.js'
import { ThresholdSearch, type Trial } from '../../../sim/tuning/search.js'
import type { Answer, Conditions, Job, Point, Target } from './messages.js'
import { Quotes } from './quotes.js'

/** Well over what `readTrace` takes, which it then refuses by name; more need not be loaded to find that out. */
const MAX_LOADED_BYTES = 300_000_000
const THRESHOLDS_M = [0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 5]

/** It keeps the curve's points, between which a target takes only a replay or two to find. */
let search: ThresholdSearch<Trial & { point: Point }> | undefined

function answer(message: Answer): void {
  postMessage(message)
}

async function drawCurve(file: File, conditions: Conditions): Promise<void> {
  if (file.size > MAX_LOADED_BYTES)
    throw new Error(`${file.name} is too large; a few minutes of motion are enough`)
  const content = new Uint8Array(await file.arrayBuffer())
  const trace = readTrace(content, file.name, conditions.readOptions)
  answer({ type: 'trace', trace })
  const quotes = new Quotes(trace, conditions)
  const started = new ThresholdSearch((metres) => {
    const point = quotes.at(metres)
    return { ...point, threshold: metres, chromiumBytesPerS: point.wireBytesPerS, point }
  })
  const points = THRESHOLDS_M.map((metres, index) => {
    answer({ type: 'progress', share: index / THRESHOLDS_M.length })
    return started.at(metres).point
  })
  search = started
  answer({
    type: 'curve',
    curve: {
      points,
      fixedRate: quotes.fixedRate(),
      anchor: trace.anchor,
      hasMessages: conditions.recent !== undefined,
    },
  })
}

function findPoint(target: Target): void {
  if (!search) return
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
