import type { Run } from '../run.js'

/** Every request is answered unless its node crashed, and nothing else goes wrong on the way. */
export function* requestsSettle({ players, errors }: Run): Iterable<string> {
  for (const { name, state, waiting } of players) {
    if (state === 'crashed') continue
    for (const { what } of waiting) yield `${name} is still waiting for ${what}`
  }
  yield* errors
}
