import { basename, format, parse } from 'node:path'
import { Command } from 'commander'
import type { TelemetryRow } from '../peer/api/recording.js'
import type { Fact } from '../sim/tuning/describe.js'
import { formatDuration, formatLength, formatRate } from '../sim/tuning/format.js'
import { mergeRows, type NodeHistory } from '../sim/tuning/merge-rows.js'
import { bandwidthReport } from '../sim/tuning/report/bandwidth-report.js'
import { checkOutput, readInput, writeOutput } from './files.js'
import { printFacts, printJson } from './terminal.js'

export function reportCommand(): Command {
  return new Command('report')
    .description('chart bandwidth recordings from one or more nodes as one self-contained page')
    .argument('<files...>', 'recordings of one session, as JSON or CSV')
    .option('-o, --report <file>', 'the page to write (default: the first file’s name with .html)')
    .option('--json', 'print only JSON')
    .action(run)
}

async function run(files: [string, ...string[]], flags: { report?: string; json?: boolean }): Promise<void> {
  // Loaded here, so that the other commands start without the parsers.
  const { readRows } = await import('../sim/traces/read-rows.js')
  const recordings: TelemetryRow[][] = []
  for (const file of files) recordings.push(readRows(await readInput(file), file))
  const merged = mergeRows(recordings.flat())

  const report = flags.report ?? format({ ...parse(files[0]), base: undefined, ext: '.html' })
  await checkOutput(report, files)
  await writeOutput(
    report,
    bandwidthReport(
      files.map((file) => basename(file)),
      merged,
    ),
  )
  if (flags.json)
    printJson({ durationS: merged.durationS, nodes: merged.nodes.map((node) => node.summary), report })
  else printFacts([...merged.nodes.map(describeNode), ['Report', report]])
}

function describeNode({ label, summary }: NodeHistory): Fact {
  const sent = `sent ${formatRate(summary.sentWireBytesPerS)}, peak ${formatRate(summary.peakSentWireBytesPerS)}`
  const rest = `received ${formatRate(summary.receivedWireBytesPerS)}, own error ${formatLength(summary.meanErrorM)}`
  return ['Node', `${label}: ${formatDuration(summary.durationS)}, ${sent}, ${rest}`]
}
