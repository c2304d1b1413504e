import { MAX_VOTERS } from '../../../protocol/signaling.js'
import { createSimulation } from '../../../sim/index.js'
import { createRandom } from '../../../sim/random.js'
import { skewedClock } from '../../../sim/testing/clocks.js'

export const TYPICAL = { delayMs: 65, jitterMs: 15, loss: 0.01 }
export const ORIGIN = { x: 0, y: 0, z: 0 }

/** A room in which every seat on the committee is taken. The first node is the arbiter. */
export async function startRoom(count, { seed = 1, link = TYPICAL, options = {} } = {}) {
  const sim = createSimulation({ seed, link })
  const rooms = [sim.join({ clock: skewedClock(0), ...options })]
  await sim.advance(1000)
  while (rooms.length < count) rooms.push(sim.join({ clock: skewedClock(rooms.length), ...options }))
  await until(sim, () => votersOf(rooms).length === Math.min(count, MAX_VOTERS))
  await sim.advance(1000)
  return { sim, rooms }
}

export const votersOf = (rooms) => rooms.filter((room) => room.ledger.voting)

/** Text that does not compress. */
export function noise(length, seed = 'noise') {
  const random = createRandom(seed)
  return Array.from({ length }, () => String.fromCharCode(97 + random() * 26)).join('')
}

/** A room of one node, which has won the medkit. */
export async function startAlone() {
  const { sim, rooms } = await startRoom(1)
  await settle(sim, rooms[0].claim('medkit'))
  return { sim, founder: rooms[0] }
}

/** Returns how long it took, in virtual milliseconds. */
export async function until(sim, isDone, limitMs = 60_000) {
  for (let waitedMs = 0; waitedMs <= limitMs; waitedMs += 20) {
    if (isDone()) return waitedMs
    await sim.advance(20)
  }
  throw new Error(`still waiting after ${limitMs} ms for ${isDone}`)
}

export async function settle(sim, promise, limitMs = 60_000) {
  let isSettled = false
  const mark = () => {
    isSettled = true
  }
  promise.then(mark, mark)
  await until(sim, () => isSettled, limitMs)
  return promise
}

export function collect(room, name) {
  const events = []
  room.on(name, (event) => events.push(event))
  return events
}
