// npm run soak                   plays seeds 1 to 10,000
// npm run soak -- 500 --from 42  plays 500 seeds, starting at 42
// npm run soak -- --seed 42      repeats one seed, and tells what happened in it
import { parseArgs } from 'node:util'
import { type Outcome, playSeed } from './scenario.js'

const PROGRESS_EVERY = 1000

function wholeNumber(name: string, text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text)
  console.error(`${name} must be a whole number, 1 or more, got "${text}"`)
  process.exit(2)
}

async function play(seed: number): Promise<Pick<Outcome, 'violations' | 'hadReset' | 'story'>> {
  try {
    return await playSeed(seed)
  } catch (error) {
    const problem = error instanceof Error ? (error.stack ?? error.message) : String(error)
    return { violations: [{ checker: 'nothing throws', problem }], hadReset: false, story: [] }
  }
}

const { values, positionals } = parseArgs({
  options: { seed: { type: 'string' }, from: { type: 'string', default: '1' } },
  allowPositionals: true,
})
const isRepeat = values.seed !== undefined
const first = wholeNumber('the seed', values.seed ?? values.from)
const count = isRepeat ? 1 : wholeNumber('the number of seeds', positionals[0] ?? '10000')

const seedsByChecker = new Map<string, number>()
let failed = 0
let withReset = 0
for (let played = 1; played <= count; played++) {
  const seed = first + played - 1
  const { violations, hadReset, story } = await play(seed)
  if (isRepeat) console.log(story.join('\n'))
  if (hadReset) withReset++
  if (violations.length > 0) {
    failed++
    console.log(`seed ${seed} failed; repeat it with: npm run soak -- --seed ${seed}`)
    for (const { checker, problem } of violations.slice(0, isRepeat ? undefined : 3)) {
      console.log(`  ${checker}: ${problem}`)
    }
  }
  for (const checker of new Set(violations.map(({ checker }) => checker))) {
    seedsByChecker.set(checker, (seedsByChecker.get(checker) ?? 0) + 1)
  }
  if (played % PROGRESS_EVERY === 0 && played < count) console.log(`${played} seeds played, ${failed} failed`)
}

const cpuMs = process.cpuUsage().user / 1000 / count
console.log(`${count} seeds, ${failed} failed, ${cpuMs.toFixed(0)} ms of CPU each.`)
console.log(`In ${withReset} two copies of the world met, and one gave way.`)
for (const [checker, seeds] of seedsByChecker) console.log(`  ${checker}: ${seeds} seeds`)
process.exitCode = failed > 0 ? 1 : 0
