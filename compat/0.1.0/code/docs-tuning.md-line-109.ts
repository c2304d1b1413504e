import { readFileSync } from 'node:fs'
import { readTrace, replay, sweep, tune } from 'reckon-mesh/sim'

const trace = readTrace(readFileSync('lap.csv'), 'lap.csv', { units: 'cm' })
const { options, verdict } = tune(trace, { budgetBytesPerS: 30_000, nodes: 8 })
const onBadDays = replay(trace, { ...options, link: 'bad' })
const curve = sweep(trace, { thresholds: [0.02, 0.1, 0.5] })
console.log(verdict, onBadDays.p99ErrorM, curve.points.length)
