import { expect, test } from 'vitest'
import * as z from 'zod/mini'
import { record } from '../../peer/exports.js'
import { circling, drive, stage, weaving } from './testing/stage.js'

const messages = {
  chat: z.object({ text: z.string() }),
  doubled: z.pipe(
    z.number(),
    z.transform((value) => 2 * value),
  ),
  price: { data: z.string(), answer: z.number() },
}

function errorsOf(room) {
  const errors = []
  room.on('error', ({ message }) => errors.push(message))
  room.on('refused', ({ from, reason }) => errors.push(`from node ${from}: ${reason}`))
  return errors
}

test('a declared message is checked at both ends, transformed once, and kept for a late handler', async () => {
  const { sim, rooms } = stage(2, {}, { messages })
  const stranger = sim.join()
  const [errors, heard] = [errorsOf(rooms[1]), []]
  errorsOf(rooms[0])
  rooms[1].on('message', () => heard.push('plain'))
  expect(() => rooms[0].post('chat', { text: 7 })).toThrow(/data of "chat" does not fit its schema \(text: /)
  expect(() => rooms[0].post('chta', {})).toThrow('type must be one of chat, doubled, price, got "chta"')
  rooms[0].post('chat', { text: 'hello' })
  rooms[0].post('doubled', 2, { reliable: false })
  await sim.advance(3000)
  stranger.post('chat', { text: 7 })
  await sim.advance(1000)
  for (const type of ['chat', 'doubled']) rooms[1].onMessage(type, (data, from) => heard.push([data, from]))
  expect(heard).toEqual([
    [{ text: 'hello' }, rooms[0].id],
    [4, rooms[0].id],
  ])
  expect(errors).toEqual([expect.stringContaining(`from node ${stranger.id}: the data of "chat"`)])
})

test('a request resolves with the answer, and rejects by name when there is none', async () => {
  const { sim, rooms } = stage(4, {}, { messages })
  const [asker, shop, deaf, leaver] = rooms
  shop.onMessage('price', async (item) => {
    if (item === 'ghost') throw new Error('no such item')
    return item === 'odd' ? 'free' : item.length
  })
  const asked = Promise.allSettled([
    asker.request(shop.id, 'price', 'sword'),
    asker.request(shop.id, 'price', 'ghost'),
    asker.request(shop.id, 'price', 'odd'),
    asker.request(deaf.id, 'price', 'sword', { timeoutMs: 2000 }),
    asker.request(leaver.id, 'price', 'sword'),
    asker.request('nobody', 'price', 'sword'),
    asker.request(shop.id, 'price', 'sword', { signal: AbortSignal.abort() }),
  ])
  await sim.advance(500)
  leaver.leave()
  await sim.advance(2000)
  expect((await asked).map(({ value, reason }) => value ?? `${reason.code}: ${reason.message}`)).toEqual([
    5,
    `handler-threw: node ${shop.id} could not answer: no such item`,
    expect.stringMatching(/^handler-threw: .*the answer of "price" does not fit/),
    `aborted: node ${deaf.id} took over 2000 ms to answer "price"`,
    `left: node ${leaver.id} is not in the room to answer "price"`,
    'left: node nobody is not in the room to answer "price"',
    'aborted: the request was aborted',
  ])
})

test('a declared transaction is checked at the call, and one that does not fit is skipped on every node', async () => {
  const { sim, rooms } = stage(2, {}, { transactions: { score: z.int() } })
  const stranger = sim.join()
  const totals = rooms.map((room) => room.share('total', 0, (total, { data }) => total + data))
  const errors = rooms.map(errorsOf)
  expect(() => rooms[0].transact('score', 'lots')).toThrow(/transaction "score" does not fit its schema/)
  rooms[0].transact('score', 3)
  stranger.transact('score', 'lots')
  await sim.advance(5000)
  expect(totals.map(({ value }) => value)).toEqual([3, 3])
  expect(errors).toEqual(
    Array(2).fill([expect.stringContaining(`from node ${stranger.id}: the transaction "score"`)]),
  )
})

test('a budget that cannot be met is reported, and loosens only as far as that saves bytes', () => {
  const { sim, rooms } = stage(3, {}, { threshold: 0.5, telemetry: true })
  const { entity } = drive(sim, rooms[0], weaving())
  const stop = rooms[0].onStep(() => rooms[0].send('chatter'), 4)
  const reports = []
  rooms[0].on('budget', ({ isMet }) => reports.push(isMet))
  rooms[0].configure({ budgetBytesPerS: 1000 })
  const thresholds = Array.from({ length: 60 }, () => {
    sim.run(1000)
    return entity.settings.threshold
  })
  expect(reports).toEqual([false])
  expect(entity.settings.threshold).toBeCloseTo(0.5 * rooms[0].budget.looseness)
  // A prediction strays about this far in a heartbeat, so a looser threshold would save nothing at all.
  expect(Math.max(...thresholds)).toBeLessThan(100)
  stop()
  sim.run(20_000)
  expect(reports).toEqual([false, true])
})

test('bursts of other traffic, over a budget, do not loosen the threshold beyond any error', () => {
  const { sim, rooms } = stage(3, {}, { threshold: 0.5, telemetry: true })
  const { entity } = drive(sim, rooms[0], weaving())
  rooms[0].onStep(() => rooms[0].send('x'.repeat(1200)), 1)
  rooms[0].configure({ budgetBytesPerS: 1000 })
  const thresholds = Array.from({ length: 400 }, () => {
    sim.run(100)
    return entity.settings.threshold
  })
  expect(rooms[0].budget.isMet).toBe(false)
  expect(Math.max(...thresholds)).toBeLessThan(50)
})

test('a recording runs on evenly when the room’s clock jumps', () => {
  const { sim, rooms } = stage(1)
  const [room] = rooms
  let jumpMs = 0
  const shifted = (event) => ({ ...event, timeMs: event.timeMs + jumpMs })
  // What a node sees of a reset: the same events, on another room time.
  const jumping = Object.assign(Object.create(null), {
    id: room.id,
    owned: room.owned,
    unitsPerMetre: 1,
    now: () => room.now() + jumpMs,
    localTime: () => room.localTime(),
    toRoomTime: (localMs) => room.toRoomTime(localMs) + jumpMs,
    on: (name, listener) => room.on(name, name === 'step' ? listener : (event) => listener(shifted(event))),
  })
  drive(sim, room, circling())
  const recorder = record(jumping, { motion: true })
  for (const next of [936_000, -5000, -5000]) {
    sim.run(4000)
    jumpMs = next
  }
  const { rows, motion } = recorder.toJSON()
  expect(motion[0].timesMs.at(-1) - motion[0].timesMs[0]).toBeCloseTo(12_000, -2)
  expect(rows.slice(1).map(({ timeMs }, index) => timeMs - rows[index].timeMs)).toEqual(
    Array(rows.length - 1).fill(1000),
  )
})
