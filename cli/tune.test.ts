import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { slalomCsv } from '../sim/tuning/testing/slalom.js'
import { replayCommand } from './replay.js'
import { reportCommand } from './report.js'
import { tuneCommand } from './tune.js'

let folder = ''
let slalom = ''

function file(name, content) {
  writeFileSync(join(folder, name), content)
  return join(folder, name)
}

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'reckon-tune-'))
  slalom = file('slalom.csv', slalomCsv(5))
})

afterEach(() => {
  rmSync(folder, { recursive: true })
  process.exitCode = undefined
  vi.restoreAllMocks()
})

async function run(create, ...args) {
  const lines = []
  vi.spyOn(console, 'log').mockImplementation((line) => lines.push(line))
  const command = create()
    .exitOverride()
    .configureOutput({ writeErr() {} })
  await command.parseAsync(args, { from: 'user' })
  return lines.join('\n')
}

const json = async (create, ...args) => JSON.parse(await run(create, ...args, '--json'))

test('replaying the tuned threshold under the same flags gives the tuned figures', async () => {
  const flags = ['--nodes', '8', '--link', '40,10,2%', '--seed', '3', '--smoother', 'linear']
  const tuned = await json(tuneCommand, slalom, '--budget', '6 kB/s', ...flags)
  const replayed = await json(replayCommand, slalom, '--threshold', String(tuned.threshold), ...flags)
  expect(tuned).toMatchObject({ ...replayed, verdict: 'met' })
  expect(replayed.link).toMatch('40 ± 10 ms one way, 2% loss')
  expect(replayed.wireBytesPerS).toBeLessThanOrEqual(6000)
  expect(replayed.wireBytesPerS).toBeGreaterThan(4800)
})

test('prints what it assumed, and the options to paste', async () => {
  const output = await run(
    tuneCommand,
    slalom,
    '--max-error',
    '0.5',
    '--units',
    'ft',
    '--predictor',
    'first-order',
  )
  expect(output).toMatch(/Assumed +times are in seconds; positions are in ft; y is up/)
  expect(output).toMatch(/joinRoom\(\{ threshold: [\d.]+, predictor: 'first-order' \}\)/)
})

test('a budget that buys a threshold of millimetres also gets the figures for a centimetre', async () => {
  expect(await run(tuneCommand, slalom, '--budget', '4000')).toMatch(/a threshold of 1 cm sends \d/)
})

test('an impossible budget gets the nearest figure, and exit code 2', async () => {
  expect(await run(tuneCommand, slalom, '--budget', '5')).toMatch(
    /No threshold fits 5 B\/s.*\nThe nearest is \d+ B\/s/,
  )
  expect(process.exitCode).toBe(2)
})

test('plays over a measured link', async () => {
  const slow = file('slow.csv', 't,rtt_ms\n0,500\n1,520\n2,480\n')
  const [near, far] = [await json(replayCommand, slalom), await json(replayCommand, slalom, '--link', slow)]
  expect(far.link).toBe('slow.csv (3 probes, 0% lost)')
  expect(far.meanErrorM).toBeGreaterThan(2 * near.meanErrorM)
})

test('shows progress on a terminal only', async () => {
  const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  const { isTTY } = process.stderr
  try {
    process.stderr.isTTY = false
    await json(replayCommand, slalom)
    expect(written).not.toHaveBeenCalled()
    process.stderr.isTTY = true
    await json(replayCommand, slalom)
    expect(written.mock.calls.join()).toMatch(/replay 1, \d+%/)
  } finally {
    process.stderr.isTTY = isTTY
  }
})

test('a report is one page with its charts, in which text from the file stays text', async () => {
  const source = file('a&b.csv', slalomCsv(3).replace('t,x,y,z', 't,x,<script>,z'))
  await run(replayCommand, source, '--report', join(folder, 'out.html'))
  const page = readFileSync(join(folder, 'out.html'), 'utf8')
  for (const title of [
    'Error against bytes',
    'True and drawn paths',
    'Bandwidth over time',
    '20 Hz',
    'Chosen',
  ]) {
    expect(page).toContain(title)
  }
  expect(page).toContain('&#60;script&#62;')
  expect(page).toContain('a&#38;b.csv')
  expect(page).not.toMatch(/<script|https?:|NaN|undefined|Infinity/)
  expect(page).not.toContain(folder)
})

test('reckon report merges the recordings of several nodes, and names stay text', async () => {
  const fixture = (type) =>
    readFileSync(new URL(`../sim/traces/fixtures/recording-v1.${type}`, import.meta.url), 'utf8')
  const files = ['json', 'csv'].map((type) =>
    file(`room.${type}`, fixture(type).replaceAll('Ada', '<img src=x>')),
  )
  const { nodes, report } = await json(reportCommand, ...files)
  expect(nodes).toHaveLength(2)
  expect(nodes[0]).toMatchObject({ name: '<img src=x>', durationS: 3, peakSentWireBytesPerS: 523 })
  expect(nodes[0].sentWireBytesPerS).toBeCloseTo((523 + 471 + 274) / 3)
  expect(report).toBe(join(folder, 'room.html'))
  expect(readFileSync(report, 'utf8')).not.toMatch(/<img|NaN|undefined/)
})

test('a failed run leaves an existing report as it was, and never writes over an input', async () => {
  const report = file('out.html', 'yesterday')
  const broken = file('broken.csv', 't,x,y\n0,0,0\n1,1')
  await expect(run(tuneCommand, broken, '--budget', '900', '-o', report)).rejects.toThrow(
    `${broken}, line 3:`,
  )
  await expect(run(replayCommand, slalom, '--link', '50,0,0.999', '-o', report)).rejects.toThrow(
    'did not connect',
  )
  await expect(run(reportCommand, slalom, '-o', report)).rejects.toThrow('not a bandwidth recording')
  await expect(run(replayCommand, slalom, '-o', slalom)).rejects.toThrow('it is also an input')
  expect(readFileSync(report, 'utf8')).toBe('yesterday')
  expect(readFileSync(slalom, 'utf8')).toBe(slalomCsv(5))
  expect(readdirSync(folder).sort()).toEqual(['broken.csv', 'out.html', 'slalom.csv'])
})

test.each([
  [[], /give a target/],
  [['--budget', '30kb'], /Expected bytes a second/],
  [['--budget', '1', '--max-error', '1'], /cannot be used with/],
  [['--budget', '1', '--link', 'wifi'], /--link must be clean, typical, bad/],
  [['--budget', '1', '--link', '65,15,5'], /loss below 1 or 100%/],
  [['--budget', '1', '--columns', 'north=y'], /north is unknown in columns/],
  [
    ['--budget', '1', '-o', 'no/such/folder.html'],
    /cannot write no\/such\/folder.html: no such file or folder/,
  ],
])('refuses the flags %j', async (flags, message) => {
  await expect(run(tuneCommand, slalom, ...flags)).rejects.toThrow(message)
})

test('--preset replays with that preset, and is in the line to paste', async () => {
  const text = await run(tuneCommand, slalom, '--max-error', '0.02', '--preset', 'character')
  expect(text).toMatch(/drawn \d+ ms in the past/)
  expect(text).toMatch(/joinRoom\(\{ threshold: [\d.]+, preset: 'character' \}\)/)
  await expect(run(replayCommand, slalom, '--preset', 'boat')).rejects.toThrow(
    'vehicle, character, pointer, feed',
  )
})
