import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ThresholdSearch } from './search.js'

/** Bytes level off at 100 and error at 2 cm, as pings and latency make them. */
function model(scale = 1000, power = 0.4) {
  return (threshold) => ({
    threshold,
    wireBytesPerS: 100 + scale / threshold ** power / (1 + threshold ** 2),
    meanErrorM: 0.02 + 0.4 * threshold,
  })
}

test('a budget that can be met is used to over 90%, in few replays', () => {
  const between = (min, max) => fc.double({ min, max, noNaN: true })
  fc.assert(
    fc.property(between(50, 5000), between(0.25, 1), between(-2.5, 0.5), (scale, power, exponent) => {
      const measure = model(scale, power)
      const budget = measure(10 ** exponent).wireBytesPerS
      let replays = 0
      const counting = (threshold) => {
        replays += 1
        return measure(threshold)
      }
      const { trial } = new ThresholdSearch(counting).run('wireBytesPerS', budget, 0.1)
      expect(trial.wireBytesPerS).toBeLessThanOrEqual(budget)
      expect(trial.wireBytesPerS > 0.9 * budget || trial.meanErrorM < 0.021).toBe(true)
      expect(replays).toBeLessThanOrEqual(10)
    }),
    { seed: 1, numRuns: 300 },
  )
})

test('an error target gets nearly the loosest threshold that meets it', () => {
  const { trial, verdict } = new ThresholdSearch(model()).run('meanErrorM', 0.22, 0.1)
  expect(verdict).toBe('met')
  expect(trial.threshold).toBeLessThanOrEqual(0.5)
  expect(trial.threshold).toBeGreaterThan(0.47)
})

test('a huge budget is not spent on a threshold that gains nothing', () => {
  const flat = (threshold) => ({ ...model()(threshold), meanErrorM: Math.max(0.02, threshold) })
  const { trial, verdict } = new ThresholdSearch(flat).run('wireBytesPerS', 1e9, 0.1)
  expect(verdict).toBe('slack')
  expect(trial.threshold).toBeGreaterThan(0.013)
  expect(trial.threshold).toBeLessThan(0.0205)
})

test.each([
  ['wireBytesPerS', 99, 100],
  ['wireBytesPerS', 1, 100],
  ['meanErrorM', 0.001, 0.02],
] as const)('an impossible %s of %d gets the nearest figure', (figure, limit, floor) => {
  const { trial, verdict } = new ThresholdSearch(model()).run(figure, limit, 0.1)
  expect(verdict).toBe('impossible')
  expect(trial[figure] / floor).toBeCloseTo(1, 1)
})

test('something that never moves meets any error target, and keeps the first threshold tried', () => {
  const still = (threshold) => ({ threshold, wireBytesPerS: 100, meanErrorM: 0 })
  const search = new ThresholdSearch(still)
  expect(search.run('meanErrorM', 0.1, 0.1)).toMatchObject({ verdict: 'slack', trial: { threshold: 0.1 } })
})
