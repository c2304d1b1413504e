import { describe, expect, it } from 'vitest'
import { OffsetEstimator } from './offset-estimator.js'

function feed(estimator: OffsetEstimator, localMs: number, offsetMs: number, thereMs = 50, backMs = 50) {
  estimator.add({ localMs, lowerMs: offsetMs - backMs, upperMs: offsetMs + thereMs })
}

describe('the offset estimator', () => {
  it('is not pulled by a queue that is mostly full in one direction', () => {
    const estimator = new OffsetEstimator()
    for (let step = 0; step <= 300; step++) feed(estimator, step * 100, 1000, step % 50 === 0 ? 50 : 400)
    expect(estimator.estimate(30_000)).toBeCloseTo(1000, 0)
  })

  it('carries a drifting clock forward to now', () => {
    const estimator = new OffsetEstimator()
    for (let second = 0; second <= 60; second++) feed(estimator, second * 1000, second * 0.2)
    expect(estimator.estimate(60_000)).toBeCloseTo(12, 0)
  })

  it('ignores one impossible sample, and believes three', () => {
    const estimator = new OffsetEstimator()
    const estimates = [0, 0, 5000, 0, 5000, 5000, 5000].map((offsetMs, second) => {
      feed(estimator, second * 1000, offsetMs)
      return Math.abs(Math.round(estimator.estimate(second * 1000)))
    })
    expect(estimates).toEqual([0, 0, 0, 0, 0, 0, 5000])
  })
})
