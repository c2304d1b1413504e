import { createVector, dot, length, subtract } from '../../peer/motion/vector.js'
import { vectorAt } from './resample.js'
import type { TraceEntity } from './trace.js'

/** A step both this long and this fast is more than a sensor's noise. */
const LEAP_M = 0.5
const LEAP_M_PER_S = 10
const MIN_REVERSALS = 4
const MIN_SHARE = 0.2

/** Sorted by time, the rows of entities that are not told apart look like one that keeps leaping between them. */
export function leapsBackAndForth({ timesS, positions }: TraceEntity): boolean {
  const step = createVector()
  const from = createVector()
  let lastLeap = createVector()
  let reversals = 0
  for (let index = 1; index < timesS.length; index++) {
    subtract(step, vectorAt(step, positions, index), vectorAt(from, positions, index - 1))
    const seconds = (timesS[index] ?? 0) - (timesS[index - 1] ?? 0)
    if (length(step) < Math.max(LEAP_M, LEAP_M_PER_S * seconds)) continue
    if (dot(step, lastLeap) < 0) reversals += 1
    lastLeap = createVector(step)
  }
  return reversals >= Math.max(MIN_REVERSALS, MIN_SHARE * timesS.length)
}
