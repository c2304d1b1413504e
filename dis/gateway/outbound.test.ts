import openDis from 'open-dis'
import { expect, test } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { createGateway, decodeEntityStates, encodeEntityState, timestampToSeconds } from '../index.js'
import { captureOf } from '../testing/capture-writer.js'
import { dissect } from '../testing/tshark.js'
import { earthFromLocal, ORIGIN, reckonRvw, separation, TURNING, turningPdu } from '../testing/vehicle.js'

const HOME = { x: 0, y: 0, z: 0 }

async function setUp(options = {}) {
  const sim = createSimulation({ seed: 1, link: { delayMs: 20, jitterMs: 0, loss: 0 }, clocks: 'perfect' })
  const [host, player] = [sim.join(), sim.join({ name: 'Zoë 🚀 Longname' })]
  await sim.advance(2000)
  const datagrams = []
  const gateway = createGateway(host, {
    origin: ORIGIN,
    send: (datagram) => datagrams.push(datagram),
    ...options,
  })
  const pdus = () => datagrams.flatMap((datagram) => decodeEntityStates(datagram))
  return { sim, host, player, gateway, datagrams, pdus }
}

test('a turning craft goes out within the DIS threshold, in few PDUs', async () => {
  const { sim, host, player, pdus } = await setUp()
  const craft = player.spawn({ position: TURNING.positionAt(0), velocity: TURNING.velocityAt(0) })
  let worstM = 0
  for (let frame = 1; frame <= 1200; frame++) {
    await sim.advance(1000 / 60)
    const position = TURNING.positionAt(frame / 60)
    craft.move({ position, velocity: TURNING.velocityAt(frame / 60) })
    const last = pdus().at(-1)
    if (last)
      worstM = Math.max(
        worstM,
        separation(reckonRvw(last, host.localTime() / 1000), earthFromLocal(position)),
      )
  }
  // The room's own threshold comes on top of the gateway's.
  expect(worstM).toBeGreaterThan(0.5)
  expect(worstM).toBeLessThan(1 + 0.15)
  expect(pdus().length).toBeLessThan(30)
})

test('a rider goes out in the world, on its vehicle, also if that is drawn in the past', async () => {
  const { sim, host, player, pdus } = await setUp()
  host.configure({ drawDelayMs: 400 })
  const craft = player.spawn({ position: TURNING.positionAt(0), velocity: TURNING.velocityAt(0) })
  player.spawn({ parent: craft, position: { x: 0, y: 3, z: 0 }, fields: { marking: 'rider' } })
  for (let frame = 1; frame <= 600; frame++) {
    await sim.advance(1000 / 60)
    const position = TURNING.positionAt(frame / 60)
    craft.move({ position, velocity: TURNING.velocityAt(frame / 60) })
    if (frame < 60) continue
    const last = pdus().findLast(({ marking }) => marking === 'rider')
    const seat = earthFromLocal({ ...position, y: position.y + 3 })
    expect(separation(reckonRvw(last, host.localTime() / 1000), seat)).toBeLessThan(1 + 0.15)
  }
})

test('open-dis reads what goes out', async () => {
  const { sim, player, datagrams } = await setUp()
  player.spawn({ position: { x: 1, y: 2, z: 3 }, fields: { marking: 'Jeep' } })
  await sim.advance(500)
  const read = new openDis.PduFactory().createPdu(datagrams[0].buffer)
  expect(separation(read.entityLocation, earthFromLocal({ x: 1, y: 2, z: 3 }))).toBeLessThan(0.01)
  expect(read.marking.getMarking()).toMatch(/^Jeep\0*$/)
})

test('channels that are named after parts go out as such, as Wireshark reads them', async () => {
  const { sim, player, datagrams, pdus } = await setUp()
  const channels = {
    'gun1.elevation': 0.25,
    'turret1.azimuth': 0,
    'turret11.azimuth': 1,
    'gun2.x': 'text',
    health: 3,
  }
  const tank = player.spawn({ position: HOME, channels })
  await sim.advance(1000)
  tank.setChannels({ 'turret1.azimuth': 0.02 })
  await sim.advance(1000)
  expect(datagrams).toHaveLength(1)
  tank.setChannels({ 'turret1.azimuth': 2 * Math.PI + 1 })
  await sim.advance(1000)

  const [turret, gun, ...others] = pdus()
    .at(-1)
    .variableRecords.map((record) => Buffer.from(record))
  expect([gun.toString('hex'), others]).toEqual(['000000010000114d3e80000000000000', []])
  expect(turret[1]).toBe(datagrams.length - 1)
  const fields = ['dis.vp.artic_param_type', 'dis.vp.parameter_value']
  const [read] = dissect(captureOf([{ timeMs: 0, bytes: datagrams.at(-1) }]), fields)
  expect(Object.values(read).map(Number)).toEqual([4107, expect.closeTo(1, 1)])
})

test('a turn on the spot goes out once it passes 3°', async () => {
  const { sim, player, pdus } = await setUp()
  const craft = player.spawn({ position: HOME, angleThreshold: 0.001, predictor: 'hold' })
  const turnTo = async (degrees) => {
    const half = (degrees * Math.PI) / 360
    craft.move({ position: HOME, orientation: { x: 0, y: Math.sin(half), z: 0, w: Math.cos(half) } })
    await sim.advance(500)
    return pdus().length
  }
  expect([await turnTo(0), await turnTo(2.8), await turnTo(3.2)]).toEqual([1, 1, 2])
})

test('a still entity has a heartbeat of 5 s, and a last PDU that deactivates it', async () => {
  const { sim, player, pdus } = await setUp()
  const craft = player.spawn({ position: HOME })
  await sim.advance(11_000)
  craft.despawn()
  await sim.advance(10_000)
  const seconds = pdus().map((pdu) => timestampToSeconds(pdu.timestamp))
  expect(pdus().map((pdu) => pdu.appearance)).toEqual([0, 0, 0, 1 << 23])
  expect(seconds[2] - seconds[1]).toBeCloseTo(5, 1)
})

test('closing deactivates every entity, and removes those from DIS', async () => {
  const { sim, player, gateway, pdus } = await setUp()
  for (const x of [1, 2]) player.spawn({ position: { ...HOME, x } })
  gateway.receive(encodeEntityState(turningPdu(0)))
  await sim.advance(200)
  gateway.close()
  await sim.advance(6000)
  expect(pdus().map((pdu) => [pdu.entityId.entity, pdu.appearance])).toEqual([
    [1, 0],
    [2, 0],
    [1, 1 << 23],
    [2, 1 << 23],
  ])
  expect(player.replicas.size).toBe(0)
})

test('nothing echoes, in either direction, nor through a second gateway', async () => {
  const { sim, player, gateway, datagrams, pdus } = await setUp()
  const elsewhere = []
  createGateway(player, { origin: ORIGIN, send: (datagram) => elsewhere.push(datagram) })
  gateway.receive(encodeEntityState(turningPdu(0)))
  await sim.advance(1000)
  expect([datagrams, elsewhere]).toEqual([[], []])

  player.spawn({ position: HOME })
  await sim.advance(1000)
  gateway.receive(datagrams[0])
  expect(pdus()).toHaveLength(1)
  expect(gateway.stats()).toMatchObject({ importedEntities: 1, skipped: { echo: 1 } })
})

test('nothing goes out before the room has a place on Earth', async () => {
  const { sim, player, gateway, pdus } = await setUp({ origin: undefined })
  player.spawn({ position: HOME })
  await sim.advance(1000)
  expect(pdus()).toEqual([])
  gateway.receive(encodeEntityState(turningPdu(0)))
  await sim.advance(100)
  expect(separation(pdus()[0].location, earthFromLocal(HOME))).toBeLessThan(0.001)
})

test('fields of any shape give a valid PDU', async () => {
  const { sim, player, pdus } = await setUp()
  player.spawn({ position: HOME, fields: { marking: 7, name: [], force: 999, entityType: '1:2:70000' } })
  await sim.advance(1000)
  expect(pdus().at(-1)).toMatchObject({
    marking: 'Zoe ? Longn',
    forceId: 1,
    entityType: { kind: 1, domain: 1, country: 0 },
  })
})

test.each([5, 6, 7])(
  'tshark reads what goes out as DIS %d, with no malformed mark',
  async (protocolVersion) => {
    const { sim, player, datagrams } = await setUp({
      protocolVersion,
      exerciseId: 4,
      site: 11,
      application: 22,
    })
    const craft = player.spawn({
      position: { x: 100, y: 20, z: -300 },
      velocity: { x: 8, y: 0, z: 0 },
      // Nose to the east.
      orientation: { x: 0, y: -Math.SQRT1_2, z: 0, w: Math.SQRT1_2 },
      coast: true,
      fields: { name: 'Scout', force: 2, entityType: '1:2:225:3:4:5:6' },
    })
    await sim.advance(100)
    craft.despawn()
    await sim.advance(100)

    const near = (value, within) =>
      expect.toSatisfy((text) => Math.abs(Number.parseFloat(text) - value) < within)
    const expected = {
      '_ws.malformed': '',
      '_ws.expert': '',
      'dis.proto_ver': `${protocolVersion}`,
      'dis.exer_id': '4',
      'dis.pdu_type': '1',
      'dis.proto_fam': '1',
      'dis.pdu_length': '144',
      'dis.entity_id_site': '11',
      'dis.entity_id_application': '22',
      'dis.entity_id_entity': '1',
      'dis.force_id': '2',
      'dis.entityKind': '1',
      'dis.entityDomain': '2',
      'dis.country': '225',
      'dis.entity_marking': 'Scout',
      'dis.entity_location.x': near(6_378_157, 0.01),
      'dis.entity_location.y': near(101, 1),
      'dis.entity_location.z': near(300, 0.01),
      'dis.entity_linear_velocity.y': near(8, 0.01),
      'dis.entity_orientation.psi': near(Math.PI / 2, 0.01),
      'dis.entity_orientation.theta': near(0, 0.01),
      'dis.entity_orientation.phi': near(-Math.PI / 2, 0.01),
    }
    const capture = captureOf(datagrams.map((bytes) => ({ timeMs: 0, bytes })))
    expect(dissect(capture, [...Object.keys(expected), 'dis.appearance'])).toEqual([
      { ...expected, 'dis.appearance': '0x00000000' },
      { ...expected, 'dis.appearance': '0x00800000' },
    ])
  },
)
