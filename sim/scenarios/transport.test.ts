import { describe, expect, it } from 'vitest'
import { createSimulation } from '../index.js'
import { CORES } from '../simulation.js'
import { drive, errorsOver, ORIGIN, stage } from './testing/stage.js'

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))]
const racing =
  (aheadS = 0) =>
  (timeS) => {
    const t = timeS + aheadS
    return { position: { x: 18 * Math.sin(0.8 * t) + 2 * Math.sin(3 * t), y: 0, z: 22 * Math.cos(0.45 * t) } }
  }

describe('under loss', () => {
  it.each([
    [0.01, 110],
    [0.05, 150],
  ])('of %d, all but one small message in 200 take under %i ms', (loss, limitMs) => {
    const { sim, rooms } = stage(2, { link: { delayMs: 65, jitterMs: 15, loss } })
    const delaysMs = []
    rooms[1].on('message', ({ data }) => delaysMs.push(sim.now - data))
    rooms[0].onStep(() => rooms[0].send(sim.now), 3)
    sim.run(500_000)
    expect(delaysMs.length).toBeGreaterThan(1490)
    expect(quantile(delaysMs, 0.995)).toBeLessThan(limitMs)
  })

  it('spare copies stop on a link that loses nothing', () => {
    const { sim, rooms } = stage(2, { link: 'clean' })
    rooms[1].on('message', () => {})
    rooms[0].onStep(() => rooms[0].send('hello'), 10)
    sim.run(60_000)
    const before = rooms[0].stats().sentPackets
    sim.run(10_000)
    expect(rooms[0].stats().sentPackets - before).toBeLessThan(110)
  })
})

describe('a large message', () => {
  it('holds up no claim, and reports its progress', async () => {
    const { sim, rooms } = stage(3)
    const [a, b] = rooms
    const shares = []
    b.on('progress', ({ what, from, receivedBytes, totalBytes }) => {
      if (what === 'message' && from === a.id) shares.push(receivedBytes / totalBytes)
    })
    a.send(new Uint8Array(1e6))
    const delaysMs = []
    while (shares.at(-1) !== 1) {
      const startMs = sim.now
      b.claim(`${startMs}`).then(() => delaysMs.push(sim.now - startMs))
      await sim.advance(800)
    }
    expect(delaysMs.length).toBeGreaterThan(4)
    expect(Math.max(...delaysMs)).toBeLessThan(800)
    expect(shares).toHaveLength(51)
    expect(shares).toEqual(shares.toSorted((x, y) => x - y))
  })

  it.each([
    ['a thin link', { bytesPerS: 32_000 }, undefined, 1],
    ['an uplink that three peers share', {}, 96_000, 3],
  ])('takes what motion leaves of %s', (_, link, uplinkBytesPerS, peers) => {
    const medianError = (bytes) => {
      const sim = createSimulation({ link: { delayMs: 65, jitterMs: 15, loss: 0.01, ...link } })
      const a = sim.join({ uplinkBytesPerS })
      const others = Array.from({ length: peers }, () => sim.join())
      let received = 0
      for (const room of others) room.on('message', () => received++)
      const { entity } = drive(sim, a, racing())
      sim.run(6000)
      a.send(new Uint8Array(bytes))
      const errors = errorsOver(sim, others[0], entity, racing(), 14_000)
      sim.run(10_000)
      expect(received).toBe(peers)
      return quantile(errors, 0.5)
    }
    expect(medianError(400_000) / medianError(1)).toBeLessThan(2)
  })

  it('arrives even while motion alone would fill the link', () => {
    const { sim, rooms } = stage(2, { link: { delayMs: 30, bytesPerS: 6000 } }, { threshold: 0.01 })
    for (let index = 0; index < 40; index++) drive(sim, rooms[0], racing(index))
    sim.run(5000)
    const lengths = []
    rooms[1].on('message', ({ data }) => lengths.push(data.length))
    rooms[0].send(new Uint8Array(20_000))
    sim.run(20_000)
    expect(lengths).toEqual([20_000])
  })
})

describe('more motion than a link carries', () => {
  it('loosens the thresholds for that peer alone, says so, and ends with the cause', () => {
    const { sim, rooms } = stage(3)
    const [a, slow, fast] = rooms
    const cars = Array.from({ length: 100 }, (_, index) => drive(sim, a, racing(1.7 * index)).entity)
    sim.run(2000)
    sim.setLink(a, slow, { bytesPerS: 4000 }, { oneWay: true })
    sim.run(12_000)
    expect(quantile(errorsOver(sim, slow, cars[0], racing(), 6000), 0.99)).toBeLessThan(4)
    expect(quantile(errorsOver(sim, fast, cars[0], racing(), 2000), 0.5)).toBeLessThan(0.15)
    const { bytesPerS, looseness } = a.peers.get(slow.id).stats().limit
    expect(Math.abs(bytesPerS / 4000 - 1)).toBeLessThan(0.25)
    expect(looseness).toBeGreaterThan(1)
    expect(a.peers.get(fast.id).stats().limit?.looseness ?? 1).toBe(1)

    sim.setLink(a, slow, { bytesPerS: Infinity }, { oneWay: true })
    sim.run(12_000)
    expect(a.peers.get(slow.id).stats().limit).toBeUndefined()
  })

  it('is seldom what jitter is taken for', () => {
    const { sim, rooms } = stage(2, { link: 'bad' })
    for (const room of rooms) for (let index = 0; index < 10; index++) drive(sim, room, racing(1.7 * index))
    let limitedS = 0
    for (let second = 0; second < 60; second++) {
      sim.run(1000)
      if (rooms[0].peers.get(rooms[1].id).stats().limit) limitedS++
    }
    expect(limitedS).toBeLessThan(15)
  })

  it('is not what a path that has only grown longer means', () => {
    const { sim, rooms } = stage(2, { link: 'clean' })
    for (let index = 0; index < 30; index++) drive(sim, rooms[0], racing(index))
    sim.run(3000)
    sim.setLink(rooms[0], rooms[1], { delayMs: 200 })
    sim.run(12_000)
    expect(rooms[0].peers.get(rooms[1].id).stats().limit).toBeUndefined()
  })
})

describe('a joiner', () => {
  it('is told first of what moves, and then of what is near', () => {
    const sim = createSimulation({ link: { delayMs: 65, bytesPerS: 50_000 } })
    const host = sim.join()
    for (let x = 0; x < 1500; x++) host.spawn({ position: { x, y: 0, z: 0 }, fields: { type: 'pine' } })
    const { entity } = drive(sim, host, racing())
    sim.run(2000)
    const joiner = sim.join({ visibility: { viewpoint: { x: 1000, y: 0, z: 0 }, radius: 2000 } })
    const seen = []
    for (const name of ['spawn', 'enter']) joiner.on(name, (replica) => seen.push(replica))
    sim.run(1200)
    joiner.update()
    expect([seen[0].id, seen[1].position.x]).toEqual([entity.id, 1000])
    expect(seen.length).toBeLessThan(1500)
  })
})

describe('leave()', () => {
  function leaveAfterSending(count, link) {
    const { sim, rooms } = stage(2, { link })
    const [a, b] = rooms
    const log = []
    b.on('message', () => log.push('message'))
    b.on('leave', () => log.push('leave'))
    const errors = []
    a.on('error', ({ code, message }) => errors.push(`${code}: ${message}`))
    sim.run(3000)
    for (let index = 0; index < count; index++) a.send(new Uint8Array(10_000))
    a.leave()
    sim.run(10_000)
    return { log, errors }
  }

  it.each([
    ['a lossy link', { delayMs: 65, jitterMs: 15, loss: 0.03 }],
    ['the relay', { delayMs: 30, webRtc: false }],
  ])('gets out what was sent before it, over %s', (_, link) => {
    expect(leaveAfterSending(10, link)).toEqual({ log: [...Array(10).fill('message'), 'leave'], errors: [] })
  })

  it('reports nothing when all has arrived, though the first answers are lost', () => {
    const { sim, rooms } = stage(2, { link: 'clean' })
    const [a, b] = rooms
    const log = []
    b.on('message', ({ data }) => log.push(data))
    a.on('error', ({ message }) => log.push(message))
    sim.run(3000)
    sim.setLink(b, a, { loss: 1 }, { oneWay: true })
    a.send('farewell')
    a.leave()
    sim.run(500)
    expect(b.peers.size).toBe(0)
    sim.setLink(b, a, { loss: 0 }, { oneWay: true })
    sim.run(10_000)
    expect(log).toEqual(['farewell'])
  })

  it('reports what it could not get out', () => {
    const { log, errors } = leaveAfterSending(50, { delayMs: 65, bytesPerS: 32_000 })
    expect(log.length).toBeGreaterThan(5)
    expect(log.at(-1)).toBe('leave')
    expect(errors).toEqual([expect.stringMatching(/^left: .* may not have arrived: \d+ bytes to node/)])
  })

  it('keeps messages between the spawns and despawns that they were sent between', () => {
    const { sim, rooms } = stage(2, { link: { delayMs: 40, loss: 0.2 } })
    const [a, b] = rooms
    sim.run(5000)
    const known = []
    b.on('message', ({ data }) => known.push(b.replicas.has(data)))
    for (let index = 0; index < 40; index++) {
      const spark = a.spawn({ position: ORIGIN })
      a.send(spark.id)
      spark.despawn()
      sim.run(30)
    }
    a.leave()
    sim.run(6000)
    expect(known).toEqual(Array(40).fill(true))
  })
})

describe('limits', () => {
  it('a peer that never acknowledges is sent little, is refused by name, and slows no other', () => {
    const { sim, rooms } = stage(3, { link: 'clean' })
    const [a, deaf, other] = rooms
    let received = 0
    other.on('message', () => received++)
    deaf.on('message', () => {})
    CORES.get(deaf).mesh.links.byId.get(a.id).session.arrivals.nextAck = () => undefined
    const sendLarge = () => a.send(new Uint8Array(4e6), { to: deaf.id })
    for (let index = 0; index < 4; index++) sendLarge()
    expect(sendLarge).toThrow(`would be waiting for node ${deaf.id}`)
    a.send('hello', { to: other.id })
    sim.run(30)
    expect(received).toBe(1)
    sim.run(10_000)
    expect(a.peers.get(deaf.id).stats().sentWireBytes).toBeLessThan(300_000)
  })

  it('4,096 messages wait for their listeners, and the loss of more is reported once', () => {
    const { sim, rooms } = stage(2, { link: 'clean' })
    const [a, b] = rooms
    const [errors, received] = [[], []]
    b.on('error', ({ message }) => errors.push(message))
    for (let index = 0; index < 4096; index++) index % 2 ? a.send(index) : a.post('count', index)
    sim.run(3000)
    expect(errors).toEqual([])
    for (let index = 0; index < 2; index++) a.send(-1)
    sim.run(1000)
    expect(errors).toEqual([expect.stringContaining('call room.onMessage("count") sooner')])
    b.onMessage('count', (data) => received.push(data))
    b.on('message', ({ data }) => received.push(data))
    expect([received.length, received[0]]).toEqual([4096, 2])
  })
})
