import { setTimeout as sleep } from 'node:timers/promises'

const POLL_MS = 50

/** Polls until `check` gives something truthy, and returns it. A check that throws counts as not yet. */
export async function until<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = 30_000,
): Promise<NonNullable<T>> {
  const deadlineMs = performance.now() + timeoutMs
  let cause: unknown
  do {
    try {
      const value = await check()
      if (value) return value
    } catch (error) {
      cause = error
    }
    await sleep(POLL_MS)
  } while (performance.now() < deadlineMs)
  throw new Error(`waited ${timeoutMs} ms for ${what}`, { cause })
}

/** With no goodbye, a node is missed after 20 s. */
export const WITH_GOODBYE_MS = 10_000
