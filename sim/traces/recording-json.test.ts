import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { readRows } from './read-rows.js'
import { readTrace } from './read-trace.js'
import { resample } from './resample.js'

// Written by the first release. Never regenerate them: every later release must read them as they are.
const json = readFileSync(new URL('fixtures/recording-v1.json', import.meta.url), 'utf8')
const csv = readFileSync(new URL('fixtures/recording-v1.csv', import.meta.url), 'utf8')

describe('a recording of version 1', () => {
  test('gives its motion', () => {
    const trace = readTrace(json, 'v1.json')
    expect(trace).toMatchObject({ format: 'recording', durationS: 3 })
    const [kart, ball, bolt] = resample(trace).entities
    const at = (entity, seconds) =>
      [...entity.positions.subarray(3 * (seconds * 60 - entity.firstFrame))].slice(0, 3)
    const near = (position) => position.map((value) => expect.closeTo(value, 4))
    expect(at(kart, 1.1)).toEqual(near([4.4, 0, 0]))
    expect(ball).toMatchObject({ source: { positionsOnly: true }, teleports: new Set([45]) })
    expect(at(ball, 2.5)).toEqual(near([9, 1, 9]))
    expect(at(bolt, 2)).toEqual(near([4, 0, 20]))
  })

  test('gives the same rows from JSON and from CSV', () => {
    const rows = readRows(json, 'v1.json')
    expect(rows.map((row) => row.name)).toEqual(['Ada', '=1+1', 'Ada', '=1+1', 'Ada', '=1+1'])
    expect(rows[0]).toMatchObject({
      timeMs: 3000,
      threshold: 0.1,
      sentWireBytes: 523,
      sentPdus: { spawn: 2 },
    })
    expect(readRows(csv, 'v1.csv')).toEqual(rows)
    expect(readRows(csv.replaceAll(',', ';').replaceAll('.', ','), 'v1.csv')).toEqual(rows)
  })
})

const pretty = JSON.stringify(JSON.parse(json), undefined, 1)

test.each([
  [
    'a newer version',
    pretty.replace('"version": 1', '"version": 2'),
    /line 3: .*version 2.*update reckon-mesh/,
  ],
  ['a cut file', pretty.split('\n').slice(0, 50).join('\n'), /line 50: the JSON ends early/],
  ['a stray word', pretty.replace('"full": false', '"full": nope'), /line 5: broken JSON/],
  ['a comment above it', `// lap one\n${json}`, /line 1: broken JSON/],
  ['other JSON', '[{"t":0,"x":1}]', /not a recording/],
  [
    'text for a number',
    json.replace('"positions":[0,0', '"positions":[0,"a"'),
    /motion\[0\].positions\[1\] is "a"/,
  ],
  [
    'a missing number',
    json.replace('"positions":[0,0', '"positions":[0'),
    /38 numbers, but 13 times need 39/,
  ],
  ['time that runs backwards', json.replace('2500,2750', '2800,2750'), /timesMs\[1\] is not later/],
  [
    'the first of many damaged rows',
    JSON.stringify({ ...JSON.parse(json), rows: Array(20_000).fill({}) }),
    /^v1.json: rows\[0\].nodeId is missing/,
  ],
  [
    'lists without end',
    json.replace('"positions":[0', `"positions":[${'['.repeat(20_000)}${']'.repeat(20_000)}`),
    /motion\[0\].positions\[0\] is a list/,
  ],
  [
    'a list that is none',
    JSON.stringify({ ...JSON.parse(json), rows: 7 }),
    /rows is 7, which is not of type array/,
  ],
  ['a list that is missing', JSON.stringify({ ...JSON.parse(json), rows: undefined }), /rows is missing/],
  ['no motion', JSON.stringify({ ...JSON.parse(json), motion: [] }), /no motion.*motion: true/],
  ['the CSV of rows', csv, /line 1: it holds bandwidth, for reckon report/],
])('reading motion stops at %s', (_, content, message) => {
  expect(() => readTrace(content, 'v1.json')).toThrow(message)
})

test.each([
  [csv.replace('523', 'many'), /line 2: "sentWireBytes" is "many"/],
  [csv.replace(',999,', ',0,'), /line 3: "durationMs" cannot be 0/],
  [csv.replace('threshold', 'limit'), /line 1: the column threshold is missing/],
  [csv.slice(0, -20), /line 7: the row is cut short/],
  ['t,x,y\n0,0,0', /not a bandwidth recording/],
])('reading rows stops at a fault (%#)', (content, message) => {
  expect(() => readRows(content, 'v1.csv')).toThrow(message)
})
