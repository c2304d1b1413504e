import { describe, expect, it } from 'vitest'
import { createSimulation } from '../index.js'
import { circling, drive, errorsOver, logEvents, mean, ORIGIN, stage, weaving } from './testing/stage.js'

const MIB = 1024 * 1024

describe('messages', () => {
  it('arrive once and in order across loss, duplication and changes of path', () => {
    const sim = createSimulation({ link: { delayMs: 60, jitterMs: 50, loss: 0.1, duplication: 0.1 } })
    const [a, b] = [sim.join(), sim.join()]
    const received: unknown[] = []
    b.on('message', ({ data }) => received.push(data))
    const sent = Array.from({ length: 400 }, (_, index) => ({ index, text: 'é'.repeat(index * 7) }))
    sim.run(100)
    for (const message of sent) {
      if (message.index % 100 === 50) sim.setLink(a, b, { webRtc: message.index % 200 !== 50 })
      a.send(message)
      sim.run(100)
    }
    sim.run(30_000)
    expect(received).toEqual(sent)
  })

  it('go to one peer or all, as JSON or bytes, and are copied', () => {
    const { sim, rooms } = stage(3, { link: 'clean' })
    const [a, b, c] = rooms
    const inboxes = [b, c].map((room) => {
      const inbox: unknown[] = []
      room.on('message', (message) => inbox.push(message))
      return inbox
    })
    const bytes = Uint8Array.of(1, 2, 3)
    a.send(bytes, { to: b.id, reliable: false })
    bytes.fill(0)
    sim.run(100)
    a.send(null)
    sim.run(100)
    const toAll = { from: a.id, data: null }
    expect(inboxes).toEqual([[{ from: a.id, data: Uint8Array.of(1, 2, 3) }, toAll], [toAll]])
  })

  it('arrive at most once when unreliable', () => {
    const { sim, rooms } = stage(2, { link: { delayMs: 30, jitterMs: 20, loss: 0.2, duplication: 0.5 } })
    sim.run(5000)
    const received: unknown[] = []
    rooms[1].on('message', ({ data }) => received.push(data))
    for (let index = 0; index < 500; index++) {
      rooms[0].send(index, { reliable: false })
      sim.run(10)
    }
    expect(new Set(received).size).toBe(received.length)
    expect(received.length).toBeGreaterThan(350)
    expect(received.length).toBeLessThan(490)
  })

  it('wait for a newcomer’s first listener', () => {
    const sim = createSimulation()
    const a = sim.join()
    a.on('join', (peer) => a.send('welcome', { to: peer.id }))
    const b = sim.join()
    sim.run(2000)
    const received: unknown[] = []
    b.on('message', ({ data }) => received.push(data))
    b.on('message', ({ data }) => received.push(data))
    expect(received).toEqual(['welcome'])
  })

  it('follow the spawn that they speak of', () => {
    const sim = createSimulation({ link: 'typical' })
    const [a, b] = [sim.join(), sim.join()]
    const known: boolean[] = []
    b.on('message', ({ data }) => typeof data === 'string' && known.push(b.replicas.has(data)))
    const spawnAndTell = () => a.send(a.spawn({ position: ORIGIN }).id)
    a.on('join', spawnAndTell)
    sim.run(3000)
    spawnAndTell()
    a.send(new Uint8Array(MIB))
    spawnAndTell()
    sim.run(15_000)
    expect(known).toEqual([true, true, true])
  })

  it('are refused at the call when they could not arrive as sent', () => {
    const [a] = stage(2).rooms
    expect(() => a.send({ when: new Date() } as never)).toThrow(/data.when is a Date/)
    expect(() => a.send([Number.NaN])).toThrow(/data.0 is NaN/)
    expect(() => a.send(new Uint8Array(4 * MIB + 1))).toThrow(/can have 4194304 bytes/)
    expect(() => a.send('x'.repeat(1000), { reliable: false })).toThrow(/can have 1000 bytes, got 1002/)
  })
})

describe('backpressure', () => {
  it('keeps poses flowing during a late join to 2,000 entities and a 1 MiB message', () => {
    const sim = createSimulation({ link: { delayMs: 65, jitterMs: 15, loss: 0.01, bytesPerS: 500_000 } })
    const a = sim.join()
    const { entity } = drive(sim, a, weaving())
    for (let x = 0; x < 2000; x++) a.spawn({ position: { x, y: 0, z: 0 }, fields: { name: `crate ${x}` } })
    sim.run(2000)
    let largestPacket = 0
    sim.onPacket(({ payload }) => {
      largestPacket = Math.max(largestPacket, payload.length)
    })
    const b = sim.join()
    const sizes: number[] = []
    b.on('message', ({ data }) => sizes.push((data as Uint8Array).length))
    while (!b.replicas.has(entity.id)) sim.run(10)
    a.send(new Uint8Array(MIB))

    const during = mean(errorsOver(sim, b, entity, weaving(), 2000))
    expect(sizes).toEqual([])
    sim.run(15_000)
    expect([sizes, b.replicas.size]).toEqual([[MIB], 2001])
    expect(during).toBeLessThan(2 * mean(errorsOver(sim, b, entity, weaving(), 4000)))
    expect(largestPacket).toBeLessThanOrEqual(1100)
  })

  it('gives a slow peer the newest state, not a backlog', () => {
    const { sim, rooms } = stage(2, {}, { threshold: 0.01 })
    const [a, b] = rooms
    const drivers = Array.from({ length: 200 }, (_, index) => drive(sim, a, weaving(index)))
    sim.run(1500)
    sim.setLink(a, b, { bytesPerS: 15_000 })
    sim.run(10_000)
    for (const { stop } of drivers) stop()
    sim.run(3000)
    b.update()
    const gaps = drivers.map(({ entity }) =>
      Math.abs((b.replicas.get(entity.id)?.position.x ?? 99) - entity.position.x),
    )
    expect(Math.max(...gaps)).toBeLessThan(0.02)
  })

  it('throws past the limit, and the link survives', () => {
    const { sim, rooms } = stage(2, { link: { delayMs: 2 } })
    const [a, b] = rooms
    const { entity } = drive(sim, a, circling())
    const log = logEvents(b, 'message', 'despawn')
    for (let index = 0; index < 15; index++) a.send(new Uint8Array(MIB))
    expect(() => a.send(new Uint8Array(MIB))).toThrow(expect.objectContaining({ code: 'limit-exceeded' }))
    sim.run(5000)
    a.send('after')
    sim.run(100)
    expect(log).toEqual(Array(16).fill('message'))
    expect(b.replicas.has(entity.id)).toBe(true)
  })
})
