import { describe, expect, it } from 'vitest'
import { createSimulation } from '../index.js'
import { circling, drive, errorsOver, linksOf, logEvents, ORIGIN, replicaOf, stage } from './testing/stage.js'

describe('joining and leaving', () => {
  it('meshes eight nodes that join at once with 28 direct links', () => {
    const { rooms } = stage(8)
    expect(rooms.flatMap(linksOf)).toEqual(Array(56).fill('direct'))
    expect(new Set(rooms.map((room) => room.arbiterId))).toEqual(new Set([rooms[0].id]))
  })

  it('spares the relay while a large room forms, and uses it in full if WebRTC never connects', () => {
    const sim = createSimulation({ link: { delayMs: 20, webRtc: false } })
    const rooms = Array.from({ length: 10 }, () => sim.join())
    const [a] = rooms
    a.configure({ heartbeatMs: 50 })
    drive(sim, a, circling())
    const packetsOver = (ms: number) => {
      const before = a.stats().sentPackets
      sim.run(ms)
      return ((a.stats().sentPackets - before) * 1000) / ms / 9
    }
    sim.run(3000)
    expect(rooms.map((room) => room.replicas.size)).toEqual([0, ...Array(9).fill(1)])
    expect(packetsOver(1500)).toBeLessThan(4)
    sim.run(1500)
    expect(packetsOver(2000)).toBeGreaterThan(15)
  })

  it('relays a newcomer without WebRTC to a whole large room, with no holding off', () => {
    const { sim, rooms } = stage(8)
    for (const room of rooms) room.spawn({ position: ORIGIN })
    const newcomer = sim.join()
    for (const room of rooms) sim.setLink(room, newcomer, { webRtc: false })
    sim.run(1500)
    expect(newcomer.replicas.size).toBe(8)
  })

  it('keeps rooms apart', () => {
    const sim = createSimulation()
    const [a, b] = [sim.join({ room: 'one' }), sim.join({ room: 'two' })]
    a.spawn({ position: ORIGIN })
    sim.run(2000)
    expect([a.peers.size, b.peers.size, b.replicas.size]).toEqual([0, 0, 0])
  })

  it('shows a late joiner current poses, fields and names', () => {
    const sim = createSimulation({ link: 'typical' })
    const a = sim.join({ name: '<img src=x>' })
    const { entity } = drive(sim, a, circling())
    const crate = a.spawn({ kind: 'crate', position: ORIGIN, fields: { hp: 100 } })
    sim.run(5000)
    crate.teleport({ position: { x: 1, y: 2, z: 3 } })
    crate.setFields({ hp: 40 })
    sim.run(3000)

    const b = sim.join()
    const atSpawn = new Map()
    b.on('spawn', (replica) => atSpawn.set(replica.id, { ...replica.position, ...replica.fields }))
    sim.run(1500)
    expect(atSpawn.get(crate.id)).toEqual({ x: 1, y: 2, z: 3, hp: 40 })
    expect(replicaOf(b, crate).kind).toBe('crate')
    expect(b.peers.get(a.id)?.name).toBe('<img src=x>')
    expect(Math.max(...errorsOver(sim, b, entity, circling(), 1000))).toBeLessThan(0.3)
  })

  it('places what a node spawned before it knew the time of an old room', () => {
    const sim = createSimulation({ link: 'typical' })
    const a = sim.join()
    sim.run(600_000)
    const b = sim.join({ clock: { offsetMs: -123_456 } })
    const { entity } = drive(sim, b, circling())
    while (!a.replicas.has(entity.id)) sim.run(10)
    expect(Math.max(...errorsOver(sim, a, entity, circling(), 2000))).toBeLessThan(0.4)
  })

  it('tells a new listener of what exists, and stops when asked', () => {
    const { sim, rooms } = stage(2)
    const [a, b] = rooms
    const first = a.spawn({ position: ORIGIN })
    sim.run(1000)
    const seen: string[] = []
    b.on('join', (peer) => seen.push(peer.id))
    const stop = b.on('spawn', (replica) => seen.push(replica.id))
    stop()
    a.spawn({ position: ORIGIN })
    sim.run(1000)
    expect(seen).toEqual([a.id, first.id])
  })

  it('destroys a leaver’s replicas at once, with the server or without', () => {
    for (const hasServer of [true, false]) {
      const { sim, rooms } = stage(2, { link: 'clean' })
      const [a, b] = rooms
      drive(sim, a, circling())
      sim.run(1000)
      if (!hasServer) sim.stopServer()
      const log = logEvents(b, 'spawn', 'despawn', 'join', 'leave')
      a.leave()
      a.leave()
      sim.run(100)
      expect(log).toEqual(['despawn', 'leave'])
      sim.run(30_000)
      expect([log.length, b.peers.size, b.replicas.size]).toEqual([2, 0, 0])
    }
  })

  it('creates nothing from a spawn that arrives after its node left', () => {
    const { sim, rooms } = stage(2, { link: 'clean' })
    const [a, b] = rooms
    sim.setLink(a, b, { delayMs: 1500 })
    const log = logEvents(b, 'spawn')
    drive(sim, a, circling())
    sim.run(50)
    a.leave()
    sim.run(5000)
    expect(log).toEqual([])
  })

  it('delivers what was sent just before leaving', () => {
    for (let seed = 1; seed <= 10; seed++) {
      const { sim, rooms } = stage(2, { seed, link: { delayMs: 65, jitterMs: 15 } })
      const [a, b] = rooms
      const log = logEvents(b, 'message', 'leave')
      a.send('bye')
      a.leave()
      sim.run(200)
      expect(log).toEqual(['message', 'leave'])
    }
  })

  it('stops telling a new listener of replicas once it has left', () => {
    const { sim, rooms } = stage(2)
    for (let count = 0; count < 3; count++) rooms[0].spawn({ position: ORIGIN })
    sim.run(1000)
    let spawns = 0
    rooms[1].on('spawn', () => {
      spawns += 1
      rooms[1].leave()
    })
    expect(spawns).toBe(1)
  })

  it('does not wait for the time of a founder that has left', async () => {
    const sim = createSimulation({ link: 'typical' })
    const [a, b] = [sim.join(), sim.join()]
    a.leave()
    const claim = b.claim('key')
    await sim.advance(500)
    expect(b.holderOf('key')).toBe(b.id)
    expect(await claim).toBe(true)
  })

  it('cleans up after itself on the node that leaves', () => {
    const { sim, rooms } = stage(2)
    const [a, b] = rooms
    const mine = a.spawn({ position: ORIGIN })
    b.spawn({ position: ORIGIN })
    sim.run(1000)
    const log = logEvents(a, 'despawn', 'leave', 'close')
    a.leave()
    expect(log).toEqual(['despawn', 'leave', 'close'])
    expect([mine.present, a.replicas.size, a.owned.size, a.peers.size]).toEqual([false, 0, 0, 0])
    mine.move({ position: { x: 1, y: 0, z: 0 } })
    expect(() => a.spawn({ position: ORIGIN })).toThrow(/was left/)
  })

  it('survives leaving from within any listener', () => {
    for (const name of ['join', 'link', 'spawn', 'pdu', 'message', 'step'] as const) {
      const sim = createSimulation({ link: 'typical' })
      const a = sim.join()
      const errors = logEvents(a, 'error')
      drive(sim, a, circling())
      a.on(name, () => a.leave())
      const b = sim.join()
      drive(sim, b, circling())
      b.spawn({ position: ORIGIN })
      b.send('hello')
      sim.run(8000)
      expect([name, errors, a.replicas.size, a.peers.size, b.peers.size, b.replicas.size]).toEqual([
        name,
        [],
        0,
        0,
        0,
        0,
      ])
    }
  })

  it('names a refusal', () => {
    const { sim } = stage(2, { maxRoomSize: 2 }, { password: 'sesame' })
    expect(() => sim.join({ password: 'sesame' })).toThrow(expect.objectContaining({ code: 'room-full' }))
    expect(() => sim.join({ password: 'barley' })).toThrow(
      expect.objectContaining({ code: 'wrong-password' }),
    )
  })

  it('gives one outcome for one seed', () => {
    const play = (seed: number) => {
      const { sim, rooms } = stage(3, { seed, link: 'bad' })
      const packets: string[] = []
      sim.onPacket(({ from, to, payload }) => packets.push(`${sim.now} ${from} ${to} ${payload}`))
      for (const room of rooms) drive(sim, room, circling())
      sim.run(5000)
      return packets
    }
    expect(play(7)).toEqual(play(7))
    expect(play(7)).not.toEqual(play(8))
  })
})
