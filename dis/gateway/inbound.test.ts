import openDis from 'open-dis'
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

describe('a silent entity stays for 2.4 of its heartbeats', () => {
  const typed = (kind, domain) => ({
    entityType: { kind, domain, country: 0, category: 0, subcategory: 0, specific: 0, extra: 0 },
    algorithm: 2,
  })
  const KINDS = [
    typed(1, 2),
    { ...typed(1, 1), protocolVersion: 6 },
    typed(1, 1),
    typed(1, 3),
    typed(3, 1),
    { velocity: STILL, algorithm: 2 },
  ]

  test.each([
    ['of the standard', {}, [12, 12, 132, 132, 144, 144]],
    ['unless a timeout is given', { timeoutMs: 20_000 }, [20, 20, 20, 20, 20, 20]],
  ])('%s', async (_, options, expected) => {
    const { sim, host, hear } = await setUp(options)
    for (const [index, values] of KINDS.entries()) hear({ ...idOf(index + 1), ...values })
    const entities = [...host.owned.values()]
    const presentS = entities.map(() => 0)
    await sim.advance(500)
    while (host.owned.size > 0) {
      for (const [index, entity] of entities.entries()) presentS[index] += Number(entity.present)
      await sim.advance(1000)
    }
    expect(presentS).toEqual(expected)
  })
})

test('a missile’s impact, stamped with the frame before it, is no teleport, and a real jump is one', async () => {
  const { sim, hear, replicas } = await setUp()
  const fly = (t, metres) =>
    hear(
      {
        algorithm: 2,
        location: earthFromLocal({ x: 0, y: 0, z: -metres }),
        velocity: { x: 0, y: 0, z: 330 },
      },
      t,
    )
  fly(0, 0)
  await sim.advance(1000)
  fly(1, 330)
  await sim.advance(1)
  fly(1.0005, 339)
  await sim.advance(300)
  expect(replicas()[0].teleports).toBe(0)
  fly(1.3, 5000)
  await sim.advance(300)
  expect(replicas()[0].teleports).toBe(1)
})

describe('articulated parts', () => {
  const part = (type, value, designator = 0) => {
    const record = Buffer.alloc(16)
    record.writeUInt8(designator)
    record.writeUInt32BE(type, 4)
    record.writeFloatBE(value, 8)
    return [...record]
  }
  const [TURRET_AZIMUTH, TURRET_AZIMUTH_RATE, GUN_ELEVATION, GEAR_POSITION] = [4107, 4108, 4429, 3073]

  test('become channels, without what is no part or no number', async () => {
    const { sim, hear, replicas } = await setUp()
    const junk = [part(4139, 1, 1), part(4141, Number.NaN), part(4143, 1e30)]
    hear({
      variableRecords: [
        part(TURRET_AZIMUTH, 1.5),
        part(GUN_ELEVATION, 0.25),
        part(GEAR_POSITION, 1),
        ...junk,
      ],
    })
    await sim.advance(1000)
    expect(replicas()[0].channels).toEqual({
      'turret1.azimuth': 1.5,
      'gun1.elevation': 0.25,
      'part3072.position': 1,
    })
  })

  test('turn at their rate between PDUs, the short way past a half turn, and stop where they are told', async () => {
    const { sim, hear, replicas } = await setUp()
    const aim = (t, azimuth, rate) =>
      hear({ variableRecords: [part(TURRET_AZIMUTH, azimuth), part(TURRET_AZIMUTH_RATE, rate)] }, t)
    aim(0, 2, 0.5)
    for (let tenth = 1; tenth <= 60; tenth++) {
      await sim.advance(100)
      if (tenth === 30) aim(3, 3.5 - 2 * Math.PI, 0.5)
      if (tenth === 40) aim(4, 4 - 2 * Math.PI, 0)
      expect(Math.abs(replicas()[0].channels['turret1.azimuth'] - Math.min(4, 2 + tenth / 20))).toBeLessThan(
        0.06,
      )
    }
    expect(replicas()[0].channels['turret1.azimuth']).toBeCloseTo(4, 5)
  })

  test('that have no rate stay where each PDU puts them', async () => {
    const { sim, hear, replicas } = await setUp()
    for (let second = 0; second < 4; second++) {
      hear({ variableRecords: [part(TURRET_AZIMUTH, second / 2)] }, second)
      await sim.advance(1000)
      expect(replicas()[0].channels['turret1.azimuth']).toBeCloseTo(second / 2, 1)
    }
  })

  test('beyond the limit of channels are left out, and reported', async () => {
    const skipped = []
    const { sim, hear, replicas } = await setUp({ onSkip: (reason) => skipped.push(reason) })
    hear({ variableRecords: Array.from({ length: 40 }, (_, index) => part(TURRET_AZIMUTH + 32 * index, 1)) })
    await sim.advance(500)
    expect(Object.keys(replicas()[0].channels)).toHaveLength(32)
    expect(skipped).toEqual(['too-many-parts'])
  })
})

describe('what open-dis writes, with its default length of 0', () => {
  function written(Pdu, position, change = () => {}) {
    const pdu = Object.assign(new Pdu(), { exerciseID: 1 })
    Object.assign(pdu.entityID, { site: 7, application: 8, entity: 9 })
    Object.assign(pdu.entityLocation, earthFromLocal(position))
    change(pdu)
    const stream = new openDis.OutputStream(new ArrayBuffer(1500))
    pdu.encodeToBinary(stream)
    return new Uint8Array(stream.toByteArray())
  }
  const state = written(openDis.EntityStatePdu, { x: 1, y: 2, z: 3 }, (pdu) => {
    pdu.marking.setMarking('Jeep')
    pdu.deadReckoningParameters.deadReckoningAlgorithm = 2
  })
  const update = (entityAppearance) =>
    written(openDis.EntityStateUpdatePdu, { x: 5, y: 2, z: 3 }, (pdu) => {
      Object.assign(pdu, { entityAppearance, timestamp: timestampFromSeconds(1) })
      pdu.entityLinearVelocity.y = 2
    })

  test('makes an entity, which updates move and remove', async () => {
    const { sim, gateway, replicas } = await setUp()
    gateway.receive(state)
    await sim.advance(1000)
    expect(separation(replicas()[0].position, { x: 1, y: 2, z: 3 })).toBeLessThan(0.01)
    gateway.receive(update(8))
    await sim.advance(2000)
    expect(separation(replicas()[0].position, { x: 9, y: 2, z: 3 })).toBeLessThan(0.1)
    expect(replicas()[0].fields).toMatchObject({ marking: 'Jeep', appearance: 8 })
    gateway.receive(update(1 << 23))
    await sim.advance(200)
    expect([replicas(), gateway.stats().skipped]).toEqual([[], {}])
  })

  test('is skipped if it updates an unknown entity, or is cut', async () => {
    const { gateway } = await setUp()
    gateway.receive(update(0))
    gateway.receive(update(0).subarray(0, 60))
    expect(gateway.stats()).toMatchObject({ importedEntities: 0, skipped: { 'other-type': 1, truncated: 1 } })
  })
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
