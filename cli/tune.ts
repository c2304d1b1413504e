import { Command, Option } from 'commander'
import { describeOptions, describeVerdict } from '../sim/tuning/describe.js'
import { formatLength, formatRate } from '../sim/tuning/format.js'
import { parsePositiveNumber } from './arguments.js'
import { addReplayFlags, parseByteRate, type ReplayFlags } from './replay-options.js'
import { withProgress } from './terminal.js'

/** Tells a script that the figures are only the nearest possible; 1 is for errors. */
const TARGET_MISSED = 2
/** Below this, latency is most of the error, and a tighter threshold costs much for little. */
const FINE_THRESHOLD_M = 0.01

interface TuneFlags extends ReplayFlags {
  budget?: number
  maxError?: number
  fitChromium?: boolean
  searchAll?: boolean
}

export function tuneCommand(): Command {
  const budget = new Option(
    '--budget <bytes_per_s>',
    'mean wire bytes a second that one node may send, such as 30kB',
  )
  const command = new Command('tune')
    .description('find the threshold that fits a bandwidth budget or an error, from recorded motion')
    .addOption(budget.argParser(parseByteRate).conflicts('maxError'))
    .option('--max-error <m>', 'mean error that peers may see, in metres', parsePositiveNumber)
    .option('--fit-chromium', 'count Chromium’s keep-alives and extra acknowledgements against the budget')
    .option('--search-all', 'also search the predictor and the blend time')
  return addReplayFlags(command).action(run)
}

async function run(file: string, flags: TuneFlags): Promise<void> {
  const target = { budgetBytesPerS: flags.budget, maxErrorM: flags.maxError, fitChromium: flags.fitChromium }
  if (flags.budget === undefined && flags.maxError === undefined) {
    throw new Error('give a target: --budget in bytes a second, or --max-error in metres')
  }
  // Loaded here, so that the other commands start without the simulator.
  const { finishJob, prepareJob } = await import('./replay-job.js')
  const { tune } = await import('../sim/tuning/tune.js')
  const job = await prepareJob(file, flags)
  const result = withProgress('Searching', (onProgress) =>
    tune(job.trace, { ...job.conditions, ...target, searchAll: flags.searchAll, onProgress }),
  )

  const summary = describeVerdict(result, target)
  await finishJob(job, result, { chosen: result.options, summary, budgetBytesPerS: flags.budget })
  if (!flags.json) console.log(`\n${summary.replaceAll('. ', '.\n')}\n\n  ${describeOptions(result.options)}`)
  if (!flags.json && flags.budget !== undefined && result.thresholdM < FINE_THRESHOLD_M / 2) {
    const { replay } = await import('../sim/tuning/replay.js')
    const cheaper = replay(job.trace, {
      ...job.conditions,
      ...result.options,
      unitsPerMetre: 1,
      threshold: FINE_THRESHOLD_M,
    })
    const figures = `${formatRate(cheaper.wireBytesPerS)}, for a mean error of ${formatLength(cheaper.meanErrorM)}`
    console.log(
      `\nYou may not need it all: a threshold of ${formatLength(FINE_THRESHOLD_M)} sends ${figures}.`,
    )
  }
  if (result.verdict === 'impossible') process.exitCode = TARGET_MISSED
}
