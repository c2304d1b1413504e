import type { Preset } from '../../peer/api/motion.js'
import { counted } from '../traces/file-error.js'
import type { Trace } from '../traces/trace.js'
import { formatDuration, formatLength, formatNumber, formatRate } from './format.js'
import { passesVelocity } from './player.js'
import type { ReplayOptions, ReplayResult } from './replay.js'
import type { TuneOptions, TuneResult } from './tune.js'

/** A label and its text, for a terminal or a page. */
export type Fact = [label: string, text: string]

/** A second this many times the budget is worth a word. */
const NOTABLE_PEAK = 1.5

const FORMAT_NAMES: Record<Trace['format'], string> = {
  recording: 'a recording',
  csv: 'CSV',
  tum: 'TUM poses',
  euroc: 'EuRoC poses',
  kitti: 'KITTI poses',
}

const WHEN_MOVED: Record<Preset, string> = {
  vehicle: 'at 60 Hz',
  character: 'at 60 Hz',
  pointer: 'in each frame in which it moves',
  feed: 'at each sample of the file',
}

/** What the reader assumed, and what the replay added to it. */
export function assumptionsOf(trace: Trace, options: ReplayOptions): string[] {
  const hasVelocity = trace.entities.some((entity) => passesVelocity(entity, options))
  const hasOrientation = options.orientation !== false && trace.entities.some((entity) => entity.orientations)
  const passed = [
    'position',
    ...(hasVelocity ? ['velocity'] : []),
    ...(hasOrientation ? ['orientation'] : []),
  ]
  const what = passed.length === 1 ? 'only a position' : new Intl.ListFormat('en-GB').format(passed)
  const owner = trace.entities.length === 1 ? 'its owner' : 'one node owns them all and'
  const when = new Set(presetsOf(trace, options).map((preset) => WHEN_MOVED[preset]))
  return [...trace.assumptions, `${owner} passes ${what} ${[...when].join(' or ')}`]
}

function presetsOf(trace: Trace, options: ReplayOptions): Preset[] {
  return [...new Set(trace.entities.map((entity) => options.preset ?? entity.preset ?? 'vehicle'))]
}

/** What was played, and under which conditions. */
export function describeInput(
  trace: Trace,
  options: ReplayOptions,
  result: ReplayResult,
  link: string,
): Fact[] {
  const entities = counted(new Set(trace.entities.map((entity) => entity.id)).size, 'entity', 'entities')
  const whole = formatDuration(trace.durationS)
  const length =
    (options.seconds ?? Infinity) < trace.durationS
      ? `${formatDuration(result.durationS)} of ${whole}`
      : whole
  const { predictor, smoother, blendMs, angleThreshold } = result.settings
  const thresholds = `threshold ${formatLength(result.thresholdM)} and ${formatNumber((angleThreshold * 180) / Math.PI)}°`
  return [
    ['File', `${trace.name}: ${trace.variant ? 'GPX' : FORMAT_NAMES[trace.format]}, ${entities}, ${length}`],
    ['Assumed', assumptionsOf(trace, options).join('; ')],
    [
      'Link',
      `${link}; ${options.clocks === 'perfect' ? 'perfect' : 'estimated'} clocks; seed ${options.seed ?? 1}`,
    ],
    [
      'Settings',
      `preset ${presetsOf(trace, options).join(' and ')}, ${thresholds}, predictor ${predictor}, smoother ${smoother}, blend ${blendMs} ms`,
    ],
  ]
}

export function describeResult(result: ReplayResult): Fact[] {
  const causes = Object.entries(result.pdusPerS)
    .filter(([, perS]) => perS > 0)
    .sort(([, a], [, b]) => b - a)
  const total = causes.reduce((sum, [, perS]) => sum + perS, 0)
  const byCause = causes
    .map(([cause, perS]) => `${cause} ${formatNumber(Number(perS.toFixed(3)))}`)
    .join(', ')
  const sent = `${formatRate(result.wireBytesPerS)} on the wire to ${counted(result.nodes - 1, 'peer')}`
  const errors = `mean ${formatLength(result.meanErrorM)}, p99 ${formatLength(result.p99ErrorM)}`
  const missing =
    result.missingShare > 0 ? `; not drawn in ${formatNumber(result.missingShare * 100)}% of frames` : ''
  const drawn = `drawn ${Math.round(result.meanDelayMs)} ms in the past on average, and the error is measured there`
  const delay: Fact[] = result.meanDelayMs > 0 ? [['Delay', drawn]] : []
  const [meanJump, p99Jump] = [result.meanVelocityJumpMPerS, result.p99VelocityJumpMPerS].map(formatLength)
  return [
    ['Sent', `${sent}, ${formatRate(result.peakWireBytesPerS)} in the busiest second`],
    ['In Chromium', `${formatRate(result.chromiumBytesPerS)}, with its keep-alives and acknowledgements`],
    ['PDUs', `${formatNumber(total)} a second: ${byCause}`],
    ['Error', `${errors}, worst ${formatLength(result.maxErrorM)}${missing}`],
    ...delay,
    ['Smoothness', `velocity jumps between frames: mean ${meanJump}/s, p99 ${p99Jump}/s`],
  ]
}

/** The answer in a sentence or two, with advice where the target is out of reach. */
export function describeVerdict(result: TuneResult, options: TuneOptions): string {
  const { budgetBytesPerS, maxErrorM = 0, fitChromium } = options
  const { otherBytesPerS } = result
  const bytesPerS = otherBytesPerS + (fitChromium ? result.chromiumBytesPerS : result.wireBytesPerS)
  const besides =
    otherBytesPerS > 0
      ? ` That counts the ${formatRate(otherBytesPerS)} which the recording sent besides motion.`
      : ''
  const threshold = `threshold of ${formatLength(result.thresholdM)}`
  const rate = formatRate(bytesPerS)
  const error = formatLength(result.meanErrorM)
  const room = `with ${result.nodes} nodes`
  if (budgetBytesPerS === undefined) {
    const target = `the mean error within ${formatLength(maxErrorM)}`
    if (result.verdict === 'impossible') {
      const cause = 'What is left comes from latency and the blend.'
      return `No threshold keeps ${target}. The nearest is ${error}, at a ${threshold}. ${cause}`
    }
    const slack = result.verdict === 'slack' ? ' A looser one saves nothing.' : ''
    return `A ${threshold} keeps ${target}, for ${rate} ${room}.${besides}${slack}`
  }

  const target = `${formatRate(budgetBytesPerS)} ${room}`
  if (result.verdict === 'impossible') {
    const { orientation, heartbeat } = result.pdusPerS
    const cause =
      orientation > heartbeat
        ? 'Turning still sends PDUs: loosen --angle-threshold, or leave it out with --no-orientation.'
        : 'What is left keeps the links alive and announces the entities.'
    return `No threshold fits ${target}. The nearest is ${rate}, at a ${threshold}.${besides} ${cause}`
  }
  const hasPeaks = result.peakWireBytesPerS > budgetBytesPerS * NOTABLE_PEAK
  const peaks = hasPeaks
    ? ` That is a mean: to hold busy moments down too, set budgetBytesPerS: ${budgetBytesPerS}.`
    : ''
  const share = Math.floor((100 * bytesPerS) / budgetBytesPerS)
  const slack = result.verdict === 'slack' ? ' A tighter one gains nothing.' : ''
  const chromium =
    otherBytesPerS === 0 && result.chromiumBytesPerS > budgetBytesPerS
      ? ` Chromium's own packets bring it to ${formatRate(result.chromiumBytesPerS)}: --fit-chromium makes room for them.`
      : ''
  const fit = `A ${threshold} fits ${target}: it uses ${share || 'under 1'}%, for a mean error of ${error}.`
  return fit + besides + slack + chromium + peaks
}

/** A line of code to paste. */
export function describeOptions({ threshold, ...others }: TuneResult['options']): string {
  const entries = Object.entries({ threshold, ...others }).map(
    ([name, value]) => `${name}: ${typeof value === 'string' ? `'${value}'` : value}`,
  )
  return `joinRoom({ ${entries.join(', ')} })`
}
