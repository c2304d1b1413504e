import { expect, test } from 'vitest'
import { createRandom } from '../../sim/random.js'
import {
  circling,
  drive,
  errorsOver,
  mean,
  ORIGIN,
  stage,
  weaving,
} from '../../sim/scenarios/testing/stage.js'
import { coreOf } from '../core-of.js'
import { Probe } from './probe.js'

const probeOf = (room, angleFollows = false) => new Probe(room, coreOf(room), angleFollows)

test('a setting for the whole room reaches every inspector, a late one too, and no node without one', () => {
  const { sim, rooms } = stage(4)
  const [a, b] = rooms.slice(0, 2).map((room) => probeOf(room))
  a.settings.change({ threshold: 2 })
  b.settings.kind = 'bird'
  b.settings.change({ smoother: 'linear' })
  sim.run(1000)
  probeOf(rooms[2])
  sim.run(1000)
  const birds = rooms.map((room) => room.spawn({ kind: 'bird', position: ORIGIN }).settings)
  expect(birds.map(({ threshold, smoother }) => `${threshold} ${smoother}`)).toEqual([
    ...Array(3).fill('2 linear'),
    '0.1 cubic',
  ])
  expect([rooms[0].settings.smoother, rooms[3].stats().droppedMessages]).toEqual(['cubic', 0])
  expect(a.settings.toCode(['bird'])).toBe(
    `room.configure({ threshold: 2 })\nroom.configureKind("bird", { smoother: 'linear' })`,
  )
})

test('a node keeps its own setting through a change of the room’s, and takes the room’s when it comes back', () => {
  const { sim, rooms } = stage(2)
  const [a, b] = rooms.map((room) => probeOf(room))
  b.settings.scope = 'node'
  b.settings.change({ threshold: 0.05, blendMs: 400 })
  a.settings.change({ threshold: 3, smoother: 'snap' })
  sim.run(1000)
  expect(rooms[0].settings).toMatchObject({ threshold: 3, blendMs: 100 })
  expect(rooms[1].settings).toMatchObject({ threshold: 0.05, blendMs: 400, smoother: 'snap' })
  b.settings.scope = 'room'
  expect(rooms[1].settings).toMatchObject({ threshold: 3, blendMs: 100 })
})

test('an angle that follows the threshold comes back to where it was', () => {
  const { settings, room } = probeOf(stage(1, {}, { threshold: 0.5, angleThreshold: 1 }).rooms[0], true)
  const angles = [0.125, 5, 0.5].map((threshold) => {
    settings.setThreshold(threshold)
    return room.settings.angleThreshold
  })
  expect(angles).toEqual([0.5, (2 * Math.PI) / 3, 1])
})

test('the slider and the rows give the threshold in force, and a kind’s own can be cleared', () => {
  const { sim, rooms } = stage(2)
  const [{ settings, history }, peer] = rooms.map((room) => probeOf(room))
  const bird = rooms[0].spawn({ kind: 'bird', preset: 'pointer', position: ORIGIN })
  const shown = () => {
    sim.run(2500)
    const rows = [history, peer.history].map((each) => each.recent(rooms[0].id).threshold)
    return [...new Set([bird.settings.threshold, settings.values.threshold, ...rows])]
  }
  expect(shown()).toEqual([0.03])
  rooms[0].configureKind('bird', { threshold: 0.02 })
  expect([shown(), settings.kindsWithThreshold]).toEqual([[0.02], ['bird']])
  settings.clearThresholds()
  expect(shown()).toEqual([0.03])
  rooms[0].configureKind('bird', { threshold: 0.02 })
  settings.setThreshold(1)
  expect(shown()).toEqual([1])
  expect(settings.toCode(['bird'])).toContain('room.configureKind("bird", { threshold: undefined })')
})

test.each(['character', 'pointer'])(
  'the error of a %s is within its threshold, however it darts',
  (preset) => {
    const { sim, rooms } = stage(2)
    const { history } = probeOf(rooms[0])
    const darting = (t) => ({ position: { x: 2 * Math.sin(6 * t), y: 0, z: Math.abs(((8 * t) % 4) - 2) } })
    const entity = rooms[0].spawn({ preset, ...darting(0) })
    rooms[0].onStep(() => entity.move(darting(sim.now / 1000)))
    sim.run(6000)
    const { errorM, threshold } = history.recent(rooms[0].id)
    expect(errorM).toBeGreaterThan(0)
    expect(errorM).toBeLessThan(threshold)
  },
)

test('a fixed rate is charged the relay’s overhead on a relayed link', () => {
  const [direct, relayed] = [true, false].map((webRtc) => {
    const { sim, rooms } = stage(2, { link: { webRtc } })
    const { history } = probeOf(rooms[0])
    drive(sim, rooms[0], circling())
    sim.run(20_000)
    return history.recent(rooms[0].id).fixedRateBytesPerS
  })
  // Twenty packets a second, with 122 bytes of headers each in place of 117.
  expect(relayed - direct).toBeCloseTo(20 * (122 - 117))
})

test('a fixed rate is charged what such packets really cost where relayed peers share a frame', () => {
  const { sim, rooms } = stage(6, { link: { webRtc: false } })
  const { history } = probeOf(rooms[0])
  rooms[0].onStep(() => rooms[0].send(new Uint8Array(1), { reliable: false }), 20)
  sim.run(20_000)
  const { fixedRateBytesPerS, bytesPerS } = history.recent(rooms[0].id)
  expect(Math.abs(fixedRateBytesPerS / bytesPerS - 1)).toBeLessThan(0.2)
})

test('a budget is said to be out of reach only while the meter is over it', () => {
  const { sim, rooms } = stage(2, {}, { budgetBytesPerS: 1000 })
  const { advisor, history } = probeOf(rooms[0])
  const said = new Set()
  for (const length of [3000, 700, 0]) {
    const stop = rooms[0].onStep(() => rooms[0].send('x'.repeat(length)), 1)
    for (let second = 0; second < 12; second++) {
      sim.run(1000)
      if (!advisor.advice.join().includes('cannot be met')) continue
      said.add(length)
      expect(history.recent(rooms[0].id).bytesPerS).toBeGreaterThan(1000)
    }
    stop()
  }
  expect(said).toContain(3000)
})

test('choices that are out of range or malformed are dropped and counted', () => {
  const { sim, rooms } = stage(2)
  probeOf(rooms[1])
  const choices = [
    { name: 'threshold', value: -1 },
    { name: 'threshold', value: '2' },
    { name: 'smoother', value: 'wobbly' },
    { name: 'visibility', value: {} },
    { name: 'conditioner', value: { loss: 1 } },
    { name: 'conditioner', kind: 'car', value: {} },
  ]
  for (const choice of choices)
    coreOf(rooms[0]).mesh.send(rooms[1].id, 64, { type: 'news', choices: [{ ...choice, turn: 9, by: 'x' }] })
  sim.run(1000)
  expect(rooms[1].settings).toMatchObject({ threshold: 0.1, smoother: 'cubic', conditioner: undefined })
  expect(rooms[1].stats().droppedMessages).toBe(choices.length)
})

test('the uses of the bytes add up to what was sent, and each is where it belongs', async () => {
  const { sim, rooms } = stage(2)
  const { traffic } = probeOf(rooms[0])
  const car = rooms[0].spawn({ kind: 'car', ...weaving()(0) })
  rooms[0].onStep(() => car.move(weaving()(sim.now / 1000)))
  rooms[0].onStep((_, timeMs) => car.setFields({ fuel: timeMs }), 2)
  rooms[0].onStep(() => rooms[0].send('x'.repeat(900)), 1)
  rooms[0].onStep(() => rooms[0].transact('tick'), 1)
  await sim.advance(5000)
  const before = rooms[0].stats().sentWireBytes
  await sim.advance(20_000)
  const rates = Object.fromEntries(traffic.rates(20))
  const total = Object.values(rates).reduce((sum, rate) => sum + rate)
  expect(total / ((rooms[0].stats().sentWireBytes - before) / 20)).toBeCloseTo(1, 1)
  // Each message is about 900 bytes and a packet's 117; each change of a field about 70 and 117.
  expect(rates.Messages / 1020).toBeCloseTo(1, 0)
  expect(rates.Fields / 370).toBeCloseTo(1, 0)
  expect(Math.min(rates['Motion: car'], rates.Ledger, rates['This inspector'])).toBeGreaterThan(50)
})

test.each(['clean', 'bad'])('the error that peers see is near the true one, on a %s link', (link) => {
  const { sim, rooms } = stage(2, { link, clocks: 'perfect' })
  const [owner] = rooms.map((room) => probeOf(room))
  const { entity } = drive(sim, rooms[0], weaving())
  sim.run(5000)
  const told = []
  const errors = Array.from({ length: 20 }, () => {
    told.push(owner.seenErrorOf(rooms[0].id))
    return errorsOver(sim, rooms[1], entity, weaving(), 2000)
  })
  const ratio = mean(told) / mean(errors.flat())
  expect(ratio).toBeGreaterThan(0.7)
  expect(ratio).toBeLessThan(1.3)
})

const random = createRandom(1)
const hopping = (t) => ({ x: t, y: Math.max(0, 5 * (t % 1.3) * (1 - (t % 1.3))), z: 0 })
test.each([
  ['a smooth car', {}, (entity, t) => entity.move({ position: circling()(t).position }), undefined],
  ['a character', { preset: 'character' }, (entity, t) => entity.move({ position: hopping(t) }), undefined],
  [
    'a hopping vehicle',
    {},
    (entity, t) => entity.move({ position: hopping(t) }),
    /stops dead.*preset “character”/,
  ],
  [
    'noisy times',
    {},
    (entity, t, timeMs) => entity.move({ position: circling()(t + 0.008 * random()).position, timeMs }),
    /noisy times/,
  ],
  [
    'a busy field',
    {},
    (entity, t) => entity.setFields({ pitch: t, name: 'Ada' }),
    /field “pitch” of “thing” is set in every frame/,
  ],
])('advice on %s', (_, spawn, step, expected) => {
  const { sim, rooms } = stage(1)
  const { advisor } = probeOf(rooms[0])
  const entity = rooms[0].spawn({ kind: 'thing', position: ORIGIN, ...spawn })
  rooms[0].onStep((_dtS, timeMs) => step(entity, sim.now / 1000, timeMs))
  sim.run(12_000)
  expect(advisor.advice).toEqual(expected ? [expect.stringMatching(expected)] : [])
})

test('the history holds a minute and marks a change of threshold, and closing leaves the room quiet', () => {
  const { sim, rooms } = stage(2)
  const probes = rooms.map((room) => probeOf(room))
  const { history } = probes[0]
  drive(sim, rooms[0], circling())
  sim.run(65_000)
  probes[1].settings.change({ threshold: 1, conditioner: { delayMs: 100 } })
  sim.run(3000)
  expect([...history.nodes.values()].map((seconds) => seconds.size <= 62)).toEqual([true, true])
  expect(history.thresholdChanges().map(({ threshold }) => threshold)).toEqual([1])
  // 20 packets a second of 16 bytes, with 78 of headers and 39 of acknowledgement.
  expect(history.recent(rooms[0].id).fixedRateBytesPerS).toBe(2660)

  probes[0].close()
  sim.run(1000)
  expect(rooms[0].settings).toMatchObject({ threshold: 1, conditioner: undefined, telemetry: false })
  expect([probes[1].exchange.peers.size, coreOf(rooms[0]).mesh.tap]).toEqual([0, undefined])
})
