import { Quaternion, Vector3 } from 'three'
import { describe, expect, test } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { readDatagrams } from '../capture/datagrams.js'
import { playDatagrams } from '../capture/playback.js'
import { createGateway, encodeEntityState, timestampFromSeconds } from '../index.js'
import { captureOf, chunksOf } from '../testing/capture-writer.js'
import {
  createTurningSender,
  earthFromLocal,
  ORIGIN,
  separation,
  TURNING,
  turningPdu,
} from '../testing/vehicle.js'

async function setUp(options = {}) {
  const sim = createSimulation({ seed: 1, link: { delayMs: 20, jitterMs: 0, loss: 0 }, clocks: 'perfect' })
  const [host, viewer] = [sim.join(), sim.join()]
  await sim.advance(2000)
  const gateway = createGateway(host, { origin: ORIGIN, ...options })
  const hear = (values = {}, t = 0) => gateway.receive(encodeEntityState({ ...turningPdu(t), ...values }))
  const replicas = () => [...viewer.replicas.values()]
  return { sim, host, viewer, gateway, hear, replicas }
}

const idOf = (entity) => ({ entityId: { site: 7, application: 8, entity } })
const STILL = { x: 0, y: 0, z: 0 }

test('a DIS entity becomes a labelled entity of the room, and its fields follow', async () => {
  const { sim, hear, replicas } = await setUp()
  const entityType = { kind: 1, domain: 2, country: 225, category: 3, subcategory: 4, specific: 5, extra: 6 }
  hear({ forceId: 2, entityType })
  await sim.advance(100)
  expect(replicas()).toHaveLength(1)
  expect(replicas()[0].kind).toBe('dis')
  expect(replicas()[0].fields).toEqual({
    marking: 'Rover 1',
    disId: '7:8:9',
    force: 2,
    entityType: '1:2:225:3:4:5:6',
    appearance: 0,
  })
  hear({ marking: '\x01\x02', appearance: 24 }, 0.1)
  await sim.advance(100)
  expect(replicas()[0].fields).toMatchObject({ marking: '7:8:9', appearance: 24 })
})

describe('two seconds after one PDU, an entity is where its algorithm says', () => {
  const straight = { x: 0, y: 0, z: -30 }
  const parabola = { x: 15, y: 0, z: -30 }
  const forward = { velocity: { x: 15, y: 0, z: 0 }, acceleration: STILL }
  const faster = { ...forward, acceleration: { x: 2, y: 0, z: 0 } }
  // ∫ 2t·(sin t/2, −cos t/2) dt from 0 to 2, on top of the circle.
  const spiral = {
    x: 30 - 30 * Math.cos(1) + 8 * (Math.sin(1) - Math.cos(1)),
    y: 0,
    z: -30 * Math.sin(1) - 8 * (Math.cos(1) + Math.sin(1) - 1),
  }

  test.each([
    [1, {}, STILL, 0],
    [2, {}, straight, 0],
    [3, {}, straight, 1],
    [4, {}, parabola, 1],
    [5, {}, parabola, 0],
    [6, faster, straight, 0],
    [7, faster, TURNING.positionAt(2), 1],
    [8, faster, spiral, 1],
    [9, faster, { x: 0, y: 0, z: -34 }, 0],
    [4, { appearance: 1 << 21 }, STILL, 0],
  ])('algorithm %d', async (algorithm, values, position, turnedRad) => {
    const { sim, viewer, hear, replicas } = await setUp()
    hear({ algorithm, ...values })
    await sim.advance(2000)
    viewer.update()
    const heading = new Quaternion().setFromAxisAngle(new Vector3(0, -1, 0), turnedRad)
    expect(separation(replicas()[0].position, position)).toBeLessThan(0.02)
    expect(heading.angleTo(new Quaternion().copy(replicas()[0].orientation))).toBeLessThan(0.01)
  })
})

test('a turning vehicle stays within its threshold, through jitter and across the hour', async () => {
  const { sim, viewer, gateway, replicas } = await setUp()
  const send = createTurningSender(1, 3595)
  const onTheWay = []
  let sent = 0
  let worstM = 0
  for (let tick = 0; tick < 1500; tick++) {
    const pdu = send(tick / 100)
    if (pdu) onTheWay.push({ pdu, arrivalTick: tick + [0, 9, 3][sent++ % 3] })
    if (onTheWay[0]?.arrivalTick === tick) gateway.receive(encodeEntityState(onTheWay.shift().pdu))
    // Once a PDU has arrived, none of its delay shows: 90 ms would be 1.35 m.
    const shadow = replicas()[0]?.shadowAt().position
    if (shadow && onTheWay.length === 0)
      worstM = Math.max(worstM, separation(shadow, TURNING.positionAt(tick / 100)))
    await sim.advance(10)
    viewer.update()
  }
  expect(sent).toBeGreaterThan(10)
  expect(worstM).toBeLessThan(1.5)
  expect(replicas()[0].teleports).toBe(0)
})

test('a PDU that changes only the velocity is passed on', async () => {
  const { sim, hear, replicas } = await setUp()
  const parked = { algorithm: 2, location: earthFromLocal(STILL) }
  hear({ ...parked, velocity: STILL })
  await sim.advance(3000)
  hear({ ...parked, velocity: { x: 0, y: 0.5, z: 0 } }, 3)
  await sim.advance(4000)
  expect(replicas()[0].poseAt().position.x).toBeCloseTo(2, 1)
})

test('a sender that leaves its timestamps at zero is timed by arrival', async () => {
  const { sim, hear, replicas } = await setUp()
  for (let step = 0; step < 10; step++) {
    hear({ timestamp: 0 }, step / 10)
    await sim.advance(100)
    expect(separation(replicas()[0].shadowAt().position, TURNING.positionAt((step + 1) / 10))).toBeLessThan(
      0.15,
    )
  }
})

test('the origin is at the first entity unless one is given', async () => {
  const { host, gateway, hear } = await setUp({ origin: undefined })
  hear({ location: STILL })
  expect(gateway.frame).toBeUndefined()
  hear({ location: earthFromLocal({ x: 0, y: 250, z: 0 }) })
  expect(gateway.frame.origin.heightM).toBeCloseTo(250, 5)
  expect(separation([...host.owned.values()][0].position, STILL)).toBeLessThan(1e-3)
})

test('entities go when deactivated, and after 12 s of silence', async () => {
  const { sim, hear, replicas } = await setUp()
  for (const entity of [1, 2]) hear(idOf(entity))
  hear({ ...idOf(1), appearance: 1 << 23 })
  await sim.advance(11_900)
  expect(replicas().map(({ fields }) => fields.disId)).toEqual(['7:8:2'])
  await sim.advance(300)
  expect(replicas()).toEqual([])
})

test('a PDU that a deactivation overtook does not bring its entity back, and a later one does', async () => {
  const { sim, gateway, hear, replicas } = await setUp()
  hear({}, 0)
  hear({ appearance: 1 << 23 }, 0.2)
  await sim.advance(50)
  hear({}, 0.1)
  await sim.advance(100)
  expect([replicas(), gateway.stats().skipped]).toEqual([[], { stale: 1 }])
  hear({}, 0.3)
  await sim.advance(100)
  expect(replicas()).toHaveLength(1)
})

test('what cannot be used is counted and skipped', async () => {
  const { sim, gateway, hear, replicas } = await setUp({ maxEntities: 2 })
  const withNaN = Buffer.from(encodeEntityState(turningPdu(0)))
  withNaN.writeFloatBE(Number.NaN, 36)
  for (const datagram of [withNaN, withNaN.subarray(0, 100), Buffer.from('GET / HTTP/1.1')])
    gateway.receive(datagram)
  for (const values of [{ algorithm: 10 }, { location: { x: 1e300, y: 0, z: 0 } }, { exerciseId: 2 }])
    hear(values)
  for (const entity of [1, 2, 3]) hear(idOf(entity), 1)
  hear(idOf(1), 0.9)
  await sim.advance(100)
  expect(replicas()).toHaveLength(2)
  expect(gateway.stats()).toMatchObject({ receivedPdus: 2, importedEntities: 2 })
  expect(gateway.stats().skipped).toEqual({
    'not-finite': 1,
    truncated: 1,
    nonsensical: 3,
    'other-exercise': 1,
    'too-many-entities': 1,
    stale: 1,
  })
})

test('a simulation that starts again is followed', async () => {
  const { sim, hear, replicas } = await setUp()
  hear({ timestamp: timestampFromSeconds(600) }, 3)
  await sim.advance(500)
  hear({}, 0)
  await sim.advance(500)
  expect(separation(replicas()[0].shadowAt().position, TURNING.positionAt(0.5))).toBeLessThan(0.15)
})

test.each([
  ['at real speed', 1, (ms) => ms],
  ['four times as fast', 4, (ms) => ms],
  ['with times in whole seconds', 1, (ms) => Math.floor(ms / 1000) * 1000],
])('a capture plays %s', async (_how, speed, logged) => {
  const { sim, host, gateway, replicas } = await setUp({ speed })
  const times = Array.from({ length: 21 }, (_, index) => index * 400)
  const capture = captureOf(
    times.map((ms) => ({ timeMs: logged(50_700 + ms), bytes: encodeEntityState(turningPdu(ms / 1000)) })),
  )
  const startMs = host.localTime()
  const errors = []
  const wait = async (durationMs) => {
    await sim.advance(durationMs)
    const truth = TURNING.positionAt(((host.localTime() - startMs) * speed) / 1000)
    errors.push(separation(replicas()[0].shadowAt().position, truth))
  }
  await playDatagrams(readDatagrams(chunksOf(capture)), gateway, { now: () => host.localTime(), wait })
  expect(host.localTime() - startMs).toBeCloseTo(8000 / speed, 0)
  expect(errors).toHaveLength(20)
  expect(Math.max(...errors)).toBeLessThan(0.2)
})
