import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import type { LinkConditions } from '../peer/api/peer.js'
import { LINK_PRESETS } from '../sim/link-model.js'
import { counted } from '../sim/traces/file-error.js'
import { readLink } from '../sim/traces/read-link.js'
import { readTrace } from '../sim/traces/read-trace.js'
import type { Trace } from '../sim/traces/trace.js'
import { assumptionsOf, describeInput, describeResult, type Fact } from '../sim/tuning/describe.js'
import { formatNumber } from '../sim/tuning/format.js'
import type { ReplayOptions, ReplayResult } from '../sim/tuning/replay.js'
import { type ReportSubject, tuningReport } from '../sim/tuning/report/tuning-report.js'
import { checkOutput, readInput, writeOutput } from './files.js'
import type { ReplayFlags } from './replay-options.js'
import { printFacts, printJson, withProgress } from './terminal.js'

const LINK_NUMBERS = /^(\d+(?:\.\d+)?)(?:, ?(\d+(?:\.\d+)?))?(?:, ?(\d*\.?\d+)(%?))?$/

/** A file and the conditions to play it under, as the flags of `reckon replay` or `reckon tune` give them. */
export interface ReplayJob {
  flags: ReplayFlags
  trace: Trace
  conditions: ReplayOptions
  linkLabel: string
}

export async function prepareJob(file: string, flags: ReplayFlags): Promise<ReplayJob> {
  if (flags.report !== undefined) await checkOutput(flags.report, [file, flags.link])
  const [link, linkLabel] = await loadLink(flags.link)
  const { units, timeUnit, up, rate, columns, decimal } = flags
  const trace = readTrace(await readInput(file), file, { units, timeUnit, up, rate, columns, decimal })
  const { nodes, seed, seconds, preset, angleThreshold, predictor, smoother, blendMs, orientation } = flags
  const conditions: ReplayOptions = {
    link,
    nodes,
    seed,
    seconds,
    clocks: flags.clocks,
    velocity: flags.positionsOnly ? false : undefined,
    orientation,
    preset,
    angleThreshold,
    predictor,
    smoother,
    blendMs,
  }
  return { flags, trace, conditions, linkLabel }
}

/** Writes the report if one is wanted, then prints the figures as JSON or for people. */
export async function finishJob(
  { flags, trace, conditions, linkLabel }: ReplayJob,
  result: ReplayResult,
  subject: Pick<ReportSubject, 'chosen' | 'summary' | 'budgetBytesPerS'>,
): Promise<void> {
  const inputOf = (source: Trace): Fact[] => describeInput(source, conditions, result, linkLabel)
  if (flags.report !== undefined) {
    // A report gets passed around, and the folders of its author's machine need not go with it.
    const named = { ...trace, name: basename(trace.name) }
    const page = withProgress('Charting', (onProgress) =>
      tuningReport({
        ...subject,
        trace: named,
        input: inputOf(named),
        conditions: { ...conditions, onProgress },
      }),
    )
    await writeOutput(flags.report, page)
  }

  if (flags.json) {
    const { wireBytesBySecond: _, ...figures } = result
    const assumptions = assumptionsOf(trace, conditions)
    printJson({ ...figures, link: linkLabel, seed: flags.seed, format: trace.format, assumptions })
    return
  }
  const report: Fact[] = flags.report === undefined ? [] : [['Report', flags.report]]
  printFacts([...inputOf(trace), ...describeResult(result), ...report])
}

async function loadLink(text: string): Promise<[link: ReplayOptions['link'], label: string]> {
  if (text === 'clean' || text === 'typical' || text === 'bad')
    return [text, describeLink(text, LINK_PRESETS[text])]
  const [, delay, jitter = '0', lost = '0', percent] = LINK_NUMBERS.exec(text) ?? []
  if (delay !== undefined) {
    const link = {
      delayMs: Number(delay),
      jitterMs: Number(jitter),
      loss: Number(lost) / (percent ? 100 : 1),
    }
    if (link.loss >= 1)
      throw new Error(`--link needs a loss below 1 or 100%, such as 0.01 or 1%, got ${text}`)
    return [link, describeLink('as given', link)]
  }
  if (!existsSync(text)) {
    throw new Error(`--link must be clean, typical, bad, numbers such as 65,15,1% or a file, got ${text}`)
  }
  const trace = readLink(await readInput(text), text)
  const lostShare = trace.filter((probe) => probe.rttMs === undefined).length / trace.length
  const label = `${basename(text)} (${counted(trace.length, 'probe')}, ${formatNumber(lostShare * 100)}% lost)`
  return [{ trace }, label]
}

function describeLink(name: string, { delayMs, jitterMs, loss }: LinkConditions): string {
  return `${name} (${delayMs} ± ${jitterMs} ms one way, ${formatNumber(loss * 100)}% loss)`
}
