import { describe, expect, it } from 'vitest'
import { Topic } from '../../peer/mesh/service.js'
import { encodeEntityMessage } from '../../protocol/entity-messages.js'
import { decodePacket } from '../../protocol/packet.js'
import { createSimulation } from '../index.js'
import { createRandom } from '../random.js'
import { CORES, VirtualWorld } from '../simulation.js'
import { circling, drive, errorsOver, mean, ORIGIN, replicaOf, stage, weaving } from './testing/stage.js'

function isGoodbye(bytes: Uint8Array): boolean {
  try {
    return decodePacket(bytes).pieces.some(({ topic }) => topic === Topic.goodbye)
  } catch {
    return false
  }
}

describe('bad arguments', () => {
  const sim = createSimulation()
  const room = sim.join()
  const entity = room.spawn({ position: { x: 1, y: 2, z: 3 }, fields: { hp: 1 } })

  it.each<[string, () => unknown]>([
    ['threshold must be a positive number of metres, got -1', () => (room.threshold = -1)],
    [
      'threshold must be a positive number of metres, got "0.2"',
      () => sim.join({ threshold: '0.2' as never }),
    ],
    [
      'threshold must be a positive number of metres, got NaN',
      () => entity.configure({ threshold: Number.NaN }),
    ],
    ['treshold is unknown in the options; choose from threshold', () => sim.join({ treshold: 1 } as never)],
    ['position.y must be a finite number', () => entity.move({ position: { x: 0, y: Number.NaN, z: 0 } })],
    [
      'position must be an object with x, y and z, got an array',
      () => room.spawn({ position: [0, 0, 0] as never }),
    ],
    [
      'velocity.x must be a finite number',
      () => entity.move({ position: ORIGIN, velocity: { ...ORIGIN, x: Infinity } }),
    ],
    ['not Euler angles', () => entity.teleport({ position: ORIGIN, orientation: ORIGIN as never })],
    ['timeMs must be a finite number', () => room.update(Number.NaN)],
    ['smoother must be one of snap, linear', () => room.configure({ smoother: 'bezier' as never })],
    [
      'loss must be a share from 0 to 1, got 5',
      () => room.configure({ threshold: 3, conditioner: { loss: 5 } }),
    ],
    [
      'radius must be a positive number',
      () => room.configure({ visibility: { viewpoint: ORIGIN } as never }),
    ],
    ['fields.hp is NaN', () => entity.setFields({ hp: Number.NaN })],
    ['fields can have 16384 characters', () => entity.setFields({ story: 'x'.repeat(20_000) })],
    ['name must be a string of 0 to 64 characters', () => sim.join({ name: 'x'.repeat(65) })],
    ['despwan is unknown', () => room.on('despwan' as never, () => {})],
  ])('throw at the call and change nothing: %s', (message, call) => {
    expect(call).toThrow(message)
    expect([room.threshold, room.owned.size, entity.position, entity.fields]).toEqual([
      0.1,
      1,
      { x: 1, y: 2, z: 3 },
      { hp: 1 },
    ])
  })

  it('follows a timeMs that is on a scale of its own', () => {
    const { sim, rooms } = stage(2)
    const entity = rooms[0].spawn(circling()(3))
    rooms[0].onStep(() => entity.move({ ...circling()(sim.now / 1000), timeMs: 1.8e12 + sim.now }))
    sim.run(1000)
    expect(mean(errorsOver(sim, rooms[1], entity, circling(), 3000))).toBeLessThan(0.1)
  })

  it('goes back to the given times after a stall has put one out of range', () => {
    const { sim, rooms } = stage(2)
    const entity = rooms[0].spawn(circling()(3))
    entity.move({ ...circling()(3), timeMs: rooms[0].localTime() + 400 })
    rooms[0].onStep(() => entity.move({ ...circling()(sim.now / 1000), timeMs: rooms[0].localTime() }))
    sim.run(1500)
    expect(mean(errorsOver(sim, rooms[1], entity, circling(), 3000))).toBeLessThan(0.1)
  })

  it('does nothing when a node moves, changes or despawns another’s entity', () => {
    const { sim, rooms } = stage(2)
    const entity = rooms[0].spawn({ position: ORIGIN, fields: { hp: 1 } })
    sim.run(1000)
    const replica = replicaOf(rooms[1], entity)
    replica.move({ position: { x: 5, y: 0, z: 0 } })
    replica.setFields({ hp: 0 })
    replica.despawn()
    sim.run(1000)
    for (const each of [entity, replica])
      expect(each).toMatchObject({ present: true, position: ORIGIN, fields: { hp: 1 } })
  })
})

describe('bad packets', () => {
  function tampered(seed = 1) {
    const sim = new VirtualWorld({ seed, link: 'typical' })
    const [a, b, faulty] = [sim.join(), sim.join(), sim.join({ telemetry: true })]
    const errors: string[] = []
    for (const room of [a, b, faulty]) room.on('error', (error) => errors.push(error.message))
    return { sim, a, b, faulty, errors }
  }

  it('counts packets of another layout, and plays on', () => {
    const { sim, a, b, faulty, errors } = tampered()
    sim.network.tamper = ({ from, to, payload }) =>
      from === faulty.id && to === b.id ? Uint8Array.of(1 << 5, ...payload) : payload
    const { entity } = drive(sim, a, circling())
    sim.run(4000)
    expect(errors).toEqual([])
    expect(b.stats().droppedMessages).toBeGreaterThan(1)
    expect(mean(errorsOver(sim, b, entity, circling(), 1000))).toBeLessThan(0.1)
  })

  it('ignores a peer that claims another’s entity', () => {
    const { sim, a, b, faulty } = tampered()
    const entity = a.spawn({ position: ORIGIN })
    sim.run(3000)
    const { mesh, entities } = CORES.get(faulty)
    const own = faulty.spawn({ position: { x: 50, y: 0, z: 0 } })
    const { pdu } = entities.all.get(own.id)
    own.despawn()
    const claim = encodeEntityMessage({ type: 'announce', slot: 0, taken: { id: entity.id, epoch: 0 } }, pdu)
    for (const { id } of [a, b]) mesh.send(id, Topic.entities, claim)
    sim.run(2000)
    b.update()
    expect(b.stats().droppedMessages).toBe(0)
    expect([...b.replicas.values()]).toMatchObject([{ id: entity.id, ownerId: a.id, position: ORIGIN }])
  })

  it('breaks a cycle and a chain too deep, and drops and counts channels that are no numbers or change their type', () => {
    const { sim, b, faulty } = tampered()
    const chain = [faulty.spawn({ position: ORIGIN, channels: { pitch: 0.5 } })]
    while (chain.length < 9) chain.push(faulty.spawn({ parent: chain.at(-1), position: ORIGIN }))
    const loose = faulty.spawn({ position: ORIGIN })
    sim.run(3000)
    const { mesh, entities } = CORES.get(faulty)
    const { pdu } = entities.all.get(chain[0].id)
    const later = { ...pdu, timeMs: pdu.timeMs + 1000 }
    const notANumber = { ...pdu.channels, numbers: [{ value: Number.NaN, rate: 0, acceleration: 0 }] }
    const forgeries = [
      [
        { type: 'frame', slot: 0, parent: chain[3].id },
        { ...later, frame: 1 },
      ],
      [
        { type: 'frame', slot: 9, parent: loose.id },
        { ...later, frame: 1 },
      ],
      [
        { type: 'frame', slot: 9, parent: chain[8].id },
        { ...later, frame: 1 },
      ],
      [
        { type: 'key', slot: 0 },
        { ...later, channels: notANumber },
      ],
      [{ type: 'fields', slot: 0, fields: {}, channels: { pitch: 'up' } }, later],
      [{ type: 'names', slot: 0, names: Array.from({ length: 33 }, (_, index) => `c${index}`) }],
    ]
    for (const [message, withPdu] of forgeries) mesh.send(b.id, 0, encodeEntityMessage(message, withPdu))
    sim.run(1000)
    expect(b.stats().droppedMessages).toBe(4)
    expect([replicaOf(b, chain[0]).parent, replicaOf(b, loose).parent]).toEqual([undefined, undefined])
    expect(replicaOf(b, chain[0]).channels).toEqual({ pitch: 0.5 })
  })

  it.each([1, 2, 3, 4, 5, 6, 7, 8])('plays on while one peer’s real packets are mutated: seed %i', (seed) => {
    const { sim, a, b, faulty, errors } = tampered(seed)
    const random = createRandom(seed)
    const pick = (count: number) => Math.floor(random() * count)
    sim.network.tamper = ({ from, payload }) => {
      if (from !== faulty.id || random() > 0.3) return payload
      const mutant = new Uint8Array(
        [payload.length, payload.length, pick(payload.length), pick(1400)][pick(4)] ?? 0,
      )
      mutant.set(payload.subarray(0, mutant.length))
      for (let flips = 1 + pick(3); flips > 0; flips--) mutant[pick(mutant.length)] ^= 1 << pick(8)
      // A goodbye is no fault, and would end the link before it had been tried.
      return isGoodbye(mutant) ? payload : mutant
    }
    const { entity } = drive(sim, a, circling())
    drive(sim, faulty, weaving())
    faulty.configure({ threshold: 0.01, visibility: { viewpoint: ORIGIN, radius: 8 } })
    faulty.onStep(() => {
      const spawned = faulty.spawn({
        position: ORIGIN,
        orientation: { x: 0, y: 1, z: 0, w: 0 },
        fields: { n: 1 },
      })
      spawned.move({ position: { x: 0.1, y: 0, z: 0 }, key: true })
      if (random() < 0.5) spawned.attach([...faulty.owned.values()][0])
      for (const each of faulty.owned.values()) each.setChannels({ aim: random(), isOn: random() < 0.5 })
      faulty.send({ id: spawned.id }, { reliable: random() < 0.5 })
      if (faulty.owned.size > 5) [...faulty.owned.values()][1]?.despawn()
    }, 10)
    sim.run(3000)
    const offsetMs = a.now() - sim.now

    expect(mean(errorsOver(sim, b, entity, circling(), 20_000))).toBeLessThan(0.1)
    expect(Math.abs(a.now() - sim.now - offsetMs)).toBeLessThan(1)
    expect(b.stats().droppedMessages).toBeGreaterThan(0)
    expect(errors).toEqual([])
    for (const { position } of b.replicas.values()) expect(position.x + position.y + position.z).not.toBeNaN()
  })
})
