import { describe, expect, it } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { collect, ORIGIN, settle, startRoom, until } from './testing/rooms.js'

const CLEAN = { delayMs: 65, jitterMs: 0, loss: 0 }
const dataOf = (log) => log.map(({ data }) => data)
const countTo = (count) => Array.from({ length: count }, (_, index) => index)

describe('the ledger', () => {
  it.each([
    ['leaves', 2000],
    ['crashes', 10_000],
  ])('loses and repeats nothing when the arbiter %s, and resumes within %i ms', async (how, limitMs) => {
    const { sim, rooms } = await startRoom(3)
    const [a, b, c] = rooms
    const logs = [b, c].map((room) => collect(room, 'transaction'))
    for (const count of countTo(20)) {
      b.transact('count', count)
      await sim.advance(20)
    }
    if (how === 'leaves') a.leave()
    else sim.crash(a)

    expect(await settle(sim, c.claim('medkit'), limitMs)).toBe(true)
    await sim.advance(3000)
    expect(logs.map(dataOf)).toEqual([countTo(20), countTo(20)])
    expect([b.arbiterId, c.arbiterId]).toEqual([b.id, b.id])
  })

  it('gives a node that joins during a failover each retried transaction once', async () => {
    const { sim, rooms } = await startRoom(3, { link: CLEAN })
    const [a, b, c] = rooms
    const joiner = sim.join()
    for (const room of rooms) sim.setLink(joiner, room, { loss: 1 })
    const log = collect(joiner, 'transaction')
    c.transact('count', 0)
    // It has reached the successor, and its sender does not know that.
    await sim.advance(150)
    a.leave()
    await sim.advance(2000)
    for (const room of [b, c]) sim.setLink(joiner, room, { loss: 0 })
    await until(sim, () => joiner.ledger.voting)
    await sim.advance(1000)
    expect(dataOf(log)).toEqual([0])
  })

  it('replaces an idle arbiter that reaches the server and nobody else, and takes it back later', async () => {
    const { sim, rooms } = await startRoom(3)
    const [a, b, c] = rooms
    for (const other of [b, c]) sim.setLink(a, other, { loss: 1 })
    expect(await settle(sim, b.claim('medkit'), 25_000)).toBe(true)

    const stale = a.claim('medkit')
    for (const other of [b, c]) sim.setLink(a, other, { loss: 0 })
    expect(await settle(sim, stale)).toBe(false)
    await until(sim, () => a.ledger.voting)
    expect(a.arbiterId).toBe(b.id)
  })

  it.each([100, 120, 140, 160, 200])(
    'replaces an arbiter that is cut off %i ms into a burst',
    async (atMs) => {
      for (const seed of [3, 4, 3140]) {
        const { sim, rooms } = await startRoom(3, { seed })
        const [a, b, c] = rooms
        for (const room of rooms) room.claim('first')
        await sim.advance(atMs)
        for (const other of [b, c]) sim.setLink(a, other, { loss: 1 })
        const claims = Promise.all([b.claim('second'), c.claim('second')])
        expect((await settle(sim, claims, 30_000)).toSorted()).toEqual([false, true])
      }
    },
  )

  it.each([0, 200, 400, 600, 800])(
    'grants nothing twice when the founder leaves after %i ms',
    async (afterMs) => {
      const sim = createSimulation({ link: CLEAN })
      const [a, b] = [sim.join(), sim.join()]
      await until(sim, () => a.peers.has(b.id))
      const first = a.claim('medkit').catch(() => false)
      await sim.advance(afterMs)
      a.leave()
      expect(await settle(sim, Promise.all([first, b.claim('medkit')]))).not.toEqual([true, true])
    },
  )

  it('waits for a cut-off voter once, and not again until it is back', async () => {
    const { sim, rooms } = await startRoom(3)
    const [a, b, c] = rooms
    sim.setLink(a, c, { loss: 1 })
    await settle(sim, b.claim('first'), 17_000)
    await sim.advance(1000)
    expect(c.ledger.voting).toBe(false)
    expect(await settle(sim, b.claim('second'), 1500)).toBe(true)

    sim.setLink(a, c, { loss: 0 })
    await until(sim, () => c.ledger.voting)
    expect(c.holderOf('second')).toBe(b.id)
  })

  it('brings a node that missed the whole tail back with a snapshot, and settles what it had asked', async () => {
    const { sim, rooms } = await startRoom(2, { link: CLEAN })
    const [a, b] = rooms
    const totals = rooms.map((room) => room.share('total', 0, (total) => total + 1))
    const resyncs = collect(b, 'resync')
    await until(sim, () => totals.every(({ ready }) => ready))
    const claims = Promise.all([b.claim('medkit'), b.claim('medkit')])
    await sim.advance(100)
    sim.setLink(a, b, { loss: 1 })
    await sim.advance(25_000)
    await settle(sim, Promise.all(countTo(3000).map(() => a.transact('add'))))

    sim.setLink(a, b, { loss: 0 })
    expect(await settle(sim, claims)).toEqual([true, false])
    await sim.advance(10_000)
    expect(resyncs).toHaveLength(1)
    expect(totals[1].value).toBe(3000)
    expect(b.ledger.checksum()).toBe(a.ledger.checksum())
  })

  it('hands over to a node that prefers to be the arbiter while requests flow', async () => {
    const { sim, rooms } = await startRoom(2)
    const log = collect(rooms[0], 'transaction')
    const authority = sim.join({ preferArbiter: true })
    for (const count of countTo(200)) {
      rooms[1].transact('count', count)
      await sim.advance(20)
    }
    await sim.advance(3000)
    expect(rooms[0].arbiterId).toBe(authority.id)
    expect(dataOf(log)).toEqual(countTo(200))
  })

  it('tells a node to reset when the room went on without its last entries', async () => {
    const { sim, rooms } = await startRoom(2)
    const [a, b] = rooms
    sim.setLink(a, b, { loss: 1 })
    await settle(sim, a.claim('medkit'))
    const c = sim.join()
    sim.setLink(b, c, { loss: 1 })
    await until(sim, () => c.holderOf('medkit'))
    const resets = collect(a, 'reset')
    sim.crash(c)
    await sim.advance(10_000)
    sim.sleep(a, 60_000)
    expect(await settle(sim, b.claim('medkit'))).toBe(true)

    sim.setLink(a, b, { loss: 0 })
    await until(sim, () => resets.length > 0, 120_000)
    expect(a.holderOf('medkit')).toBe(b.id)
  })

  it('agrees on an entity that only a crashed arbiter and a newcomer had seen seized', async () => {
    const { sim, rooms } = await startRoom(2)
    const [a, b] = rooms
    const crate = b.spawn({ position: ORIGIN })
    await until(sim, () => a.replicas.has(crate.id))
    sim.setLink(a, b, { loss: 1 })
    await settle(sim, a.requestOwnership(a.replicas.get(crate.id)))
    const c = sim.join()
    await until(sim, () => c.ledger.entries > 0)
    // Before the newcomer has its vote, so the other node is promoted, and hears none of this in time.
    sim.crash(a)
    sim.setLink(b, c, { loss: 1 })
    await until(sim, () => b.arbiterId === b.id)
    await sim.advance(4000)
    sim.setLink(b, c, { loss: 0 })
    await sim.advance(10_000)
    expect(c.replicas.get(crate.id)?.ownerId).toBe(b.owned.get(crate.id)?.ownerId)
    expect(c.ledger.checksum()).toBe(b.ledger.checksum())
  })

  it('rejects waiting and later requests once the node has left', async () => {
    const { rooms } = await startRoom(2)
    const waiting = rooms[1].claim('medkit')
    rooms[1].transact('never awaited')
    rooms[1].leave()
    await expect(waiting).rejects.toMatchObject({ code: 'left' })
    await expect(rooms[1].transact('late')).rejects.toMatchObject({ code: 'left' })
    expect(() => rooms[1].fire({ position: ORIGIN })).toThrow('a room that was left')
  })
})
