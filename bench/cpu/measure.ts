import type { createSimulation } from '../../sim/simulation.js'

/** Passed in, so that one benchmark can measure this build and an earlier release. */
export type CreateSimulation = typeof createSimulation

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN
}

/** Processor time, which other programs on the machine disturb less than they do the wall clock. */
export function timed(work: () => void): number {
  const start = process.cpuUsage()
  work()
  const { user, system } = process.cpuUsage(start)
  return (user + system) / 1000
}
