import { afterEach, expect, it, vi } from 'vitest'
import { decodeLedgerMessage, encodeLedgerMessage } from '../../protocol/ledger-codec.js'
import { Dice } from '../../sim/faults/dice.js'
import { Ledger } from './ledger.js'
import { collect, ORIGIN, startRoom } from './testing/rooms.js'

const ODD_VALUES = [
  null,
  true,
  -1,
  0,
  1,
  0.5,
  2 ** 53 - 1,
  1e308,
  '',
  'x',
  '{',
  [],
  {},
  [[]],
  'x'.repeat(70_000),
]

/** Replaces or removes one value somewhere in a message, or in the JSON text that it carries. */
function mutate(value, dice) {
  if (typeof value === 'string' && value.startsWith('{"') && dice.chance(0.8)) {
    return JSON.stringify(mutate(JSON.parse(value), dice))
  }
  const key = typeof value === 'object' && value !== null ? dice.pick(Object.keys(value)) : undefined
  if (key === undefined || dice.chance(0.05)) return dice.pick(ODD_VALUES)
  if (dice.chance(0.1)) delete value[key]
  else value[key] = mutate(value[key], dice)
  return value
}

/** A mutant that cannot be encoded gives way to a flipped bit. */
function damage(bytes, dice) {
  try {
    if (dice.chance(0.7)) return encodeLedgerMessage(mutate(decodeLedgerMessage(bytes), dice))
  } catch {}
  const at = dice.below(bytes.length)
  return bytes.map((byte, index) => (index === at ? byte ^ (1 << dice.below(8)) : byte))
}

afterEach(() => vi.restoreAllMocks())

it.each([1, 2, 3, 4, 5])(
  'survives mutated ledger messages, and counts the malformed (seed %i)',
  async (seed) => {
    const dice = new Dice(`fuzz:${seed}`)
    const { onMessage } = Ledger.prototype
    const { sim, rooms } = await startRoom(2, { seed })
    vi.spyOn(Ledger.prototype, 'onMessage').mockImplementation(function (peerId, message) {
      onMessage.call(this, peerId, dice.chance(0.2) ? damage(message, dice) : message)
    })
    const errors = []
    const prepare = (room) => {
      errors.push(collect(room, 'error'))
      room.share('count', { count: 0 }, (state) => ({ count: Number(state?.count) + 1 || 0 }))
      return room.declare('ball', { position: ORIGIN })
    }
    const balls = rooms.map(prepare)

    for (let step = 0; step < 100; step++) {
      if (step % 25 === 0) balls.push(prepare(rooms[rooms.push(sim.join()) - 1]))
      const index = dice.below(rooms.length)
      const room = rooms[index]
      room.claim(`key ${step}`, { releaseAfterMs: 1000, releaseOnLeave: true })
      room.transact('step', { step })
      room.addObject('door')
      room.animateObject('door', { to: ORIGIN, durationMs: 100 })
      room.schedule({ type: 'strike', atMs: step * 300 })
      room.requestOwnership(balls[index])
      room.hit(balls[index])
      await sim.advance(200)
    }

    expect(errors.flat()).toEqual([])
    expect(rooms.reduce((sum, room) => sum + room.stats().droppedMessages, 0)).toBeGreaterThan(20)
  },
)
