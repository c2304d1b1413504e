/** Times reading and tuning a recording, and one ten times its size: `npx tsx bench/tuning/scaling.ts`. */
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { readTrace, tune } from '../../sim/index.js'

const CASES = [
  { minutes: 3, entities: 1, budgetBytesPerS: 1000 },
  // A budget that nothing uses up takes the most replays, and the costliest.
  { minutes: 3, entities: 1, budgetBytesPerS: 1e6 },
  { minutes: 30, entities: 1, budgetBytesPerS: 1000 },
  { minutes: 3, entities: 10, budgetBytesPerS: 5000 },
]

type Case = (typeof CASES)[number]

/** Karts that weave and turn, at 60 Hz. */
function kartsCsv({ minutes, entities }: Case): string {
  const lines = ['t,id,x,y,z,qx,qy,qz,qw']
  for (let frame = 0; frame <= minutes * 3600; frame++) {
    for (let id = 0; id < entities; id++) {
      const t = frame / 60 + 7 * id
      const position = [
        30 * Math.cos(0.3 * t) + Math.sin(3.1 * t),
        0,
        20 * Math.sin(0.5 * t) + Math.cos(2.3 * t),
      ]
      const halfTurn = 0.15 * t + 0.1 * Math.sin(1.7 * t)
      const pose = [...position, 0, Math.sin(halfTurn), 0, Math.cos(halfTurn)].map((value) =>
        value.toFixed(5),
      )
      lines.push([(frame / 60).toFixed(5), id, ...pose].join(','))
    }
  }
  return `${lines.join('\n')}\n`
}

function measure(chosen: Case): object {
  const csv = kartsCsv(chosen)
  const cpuBefore = process.cpuUsage()
  const startMs = performance.now()
  let replays = 0
  const onProgress = (replay: number): void => {
    replays = replay
  }
  tune(readTrace(csv, 'karts.csv'), { budgetBytesPerS: chosen.budgetBytesPerS, onProgress })
  const { user, system } = process.cpuUsage(cpuBefore)
  return {
    ...chosen,
    replays,
    wallS: Number(((performance.now() - startMs) / 1000).toFixed(1)),
    cpuS: Number(((user + system) / 1e6).toFixed(1)),
    peakMB: Math.round(process.resourceUsage().maxRSS / 1000),
  }
}

// Each case runs in a process of its own, so that the peak of memory is its own too.
const chosen = CASES[Number(process.argv[2])]
if (chosen) console.log(JSON.stringify(measure(chosen)))
else {
  const self = [...process.execArgv, fileURLToPath(import.meta.url)]
  const run = (index: number): string =>
    execFileSync(process.execPath, [...self, String(index)], { encoding: 'utf8' })
  console.table(CASES.map((_, index) => JSON.parse(run(index))))
}
