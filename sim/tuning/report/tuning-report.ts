import type { Trace } from '../../traces/trace.js'
import { describeOptions, describeResult, type Fact } from '../describe.js'
import { formatDuration, formatLength, formatNumber, formatRate } from '../format.js'
import { type Curve, Replayer, type ReplayOptions, type ReplayResult } from '../replay.js'
import { LOOSEST_THRESHOLD, TIGHTEST_THRESHOLD } from '../search.js'
import type { TuneResult } from '../tune.js'
import { axisFromZero, linearAxis, logAxis } from './axis.js'
import { chart, type Point, type Series } from './chart.js'
import { html, type Markup } from './markup.js'
import { COLOURS, page, table } from './page.js'
import { pathCharts } from './path-charts.js'

const WIDTH = 824
/** The curve runs this factor to each side of the chosen threshold, and over the usual range in any case. */
const CURVE_REACH = 5
const USUAL_RANGE = { least: 0.01, most: 1 }

/** What a report is about. */
export interface ReportSubject {
  trace: Trace
  conditions: ReplayOptions
  /** The chosen settings, as they are to be pasted. */
  chosen: TuneResult['options']
  summary: string
  input: Fact[]
  budgetBytesPerS?: number
}

/** Replays around the chosen settings, and draws the results as one self-contained page. */
export function tuningReport(subject: ReportSubject): string {
  const { trace, chosen } = subject
  const replayer = new Replayer(trace, { ...subject.conditions, ...chosen })
  const { result, paths } = replayer.run()
  const curve = replayer.curve(thresholdsAround(result.thresholdM).map((metres) => replayer.inUnits(metres)))
  const figures = [
    ['Threshold', formatLength(result.thresholdM)],
    [`Sent, with ${result.nodes} nodes`, formatRate(result.wireBytesPerS)],
    ['Mean error', formatLength(result.meanErrorM)],
    ['p99 error', formatLength(result.p99ErrorM)],
  ]
  const facts = [...subject.input, ...describeResult(result)]
  const firstReceiver = paths.slice(0, paths.length / 2)

  return page(
    trace.name,
    html`<header><h1>${trace.name}</h1><p>${subject.summary}</p>
<dl class="figures">${figures.map(([label, text]) => html`<div><dt>${label}</dt><dd>${text}</dd></div>`)}</dl>
<pre><code>${describeOptions(chosen)}</code></pre></header>
${curveChart(curve, result)}
${pathCharts(firstReceiver, result.p99ErrorM)}
${bandwidthChart(result, subject.budgetBytesPerS)}
<section><h2>The figures of the curve</h2>${curveTable(curve)}</section>
<section><h2>What was played</h2>
<dl class="facts">${facts.map(([label, text]) => html`<dt>${label}</dt><dd>${text}</dd>`)}</dl></section>`,
  )
}

function thresholdsAround(chosen: number): number[] {
  const least = Math.max(TIGHTEST_THRESHOLD, Math.min(chosen / CURVE_REACH, USUAL_RANGE.least))
  const most = Math.min(LOOSEST_THRESHOLD, Math.max(chosen * CURVE_REACH, USUAL_RANGE.most))
  const ladder = [0.0001, 0.001, 0.01, 0.1, 1, 10, 100].flatMap((decade) => [decade, 2 * decade, 5 * decade])
  return ladder.filter((threshold) => threshold >= least && threshold <= most)
}

function curveChart({ points, fixedRate }: Curve, chosen: ReplayResult): Markup {
  const pointOf = (figures: { wireBytesPerS: number; meanErrorM: number }, label: string): Point => ({
    x: figures.wireBytesPerS,
    y: figures.meanErrorM,
    label,
    tip: `${label}: ${formatRate(figures.wireBytesPerS)}, mean error ${formatLength(figures.meanErrorM)}`,
  })
  const ours = points.map((point) => pointOf(point, formatLength(point.thresholdM)))
  const fixed = fixedRate.map((point) => pointOf(point, `${point.snapshotsPerS} Hz`))
  const ring = { ...pointOf(chosen, formatLength(chosen.thresholdM)), label: undefined }
  const all = [...ours, ...fixed, ring]
  return chart({
    title: 'Error against bytes',
    note: 'The mean distance between what peers draw and the truth. Lower and further left is better.',
    size: { width: WIDTH, height: 340 },
    x: logAxis(
      all.map((point) => point.x),
      1,
      formatRate,
    ),
    xTitle: `Wire bytes that one node sends, with ${chosen.nodes} nodes`,
    y: logAxis(
      all.map((point) => point.y),
      1e-4,
      formatLength,
    ),
    series: [
      {
        name: 'Snapshots at a fixed rate, with perfect clocks',
        colour: COLOURS.grey,
        style: 'dotted-line',
        points: fixed,
      },
      {
        name: 'reckon-mesh, by threshold',
        colour: COLOURS.blue,
        style: 'dotted-line',
        points: ours,
        labelsBelow: true,
      },
      {
        name: `Chosen: ${formatLength(chosen.thresholdM)}`,
        colour: COLOURS.orange,
        style: 'ring',
        points: [ring],
      },
    ],
  })
}

function bandwidthChart(result: ReplayResult, budgetBytesPerS: number | undefined): Markup {
  const level = (name: string, colour: string, y: number): Series => ({
    name: `${name}: ${formatRate(y)}`,
    colour,
    style: 'dashed',
    points: [0, result.durationS].map((x) => ({ x, y })),
  })
  const points = result.wireBytesBySecond.map((y, second) => ({ x: second + 0.5, y }))
  const series: Series[] = [
    { name: 'Each second', colour: COLOURS.blue, style: 'line', points },
    level('Mean', COLOURS.grey, result.wireBytesPerS),
  ]
  if (budgetBytesPerS) series.push(level('Budget', COLOURS.orange, budgetBytesPerS))
  return chart({
    title: 'Bandwidth over time',
    note: 'What one node sends to all its peers at the chosen threshold.',
    size: { width: WIDTH, height: 210 },
    x: linearAxis(0, result.durationS, formatDuration),
    xTitle: 'Time',
    y: axisFromZero([result.peakWireBytesPerS, budgetBytesPerS ?? 0], formatRate),
    series,
  })
}

function curveTable({ points, fixedRate }: Curve): Markup {
  const rows = [...points, ...fixedRate].map((point) => [
    'threshold' in point ? `Threshold ${formatLength(point.thresholdM)}` : `Fixed ${point.snapshotsPerS} Hz`,
    formatRate(point.wireBytesPerS),
    formatLength(point.meanErrorM),
    formatLength(point.p99ErrorM),
    `${formatNumber(Number(point.p99VelocityJumpMPerS.toFixed(3)))} m/s`,
  ])
  return table(['Scheme', 'Sent', 'Mean error', 'p99 error', 'p99 velocity jump'], rows)
}
