import { describe, expect, it } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { collect, settle, startRoom, TYPICAL, until } from '../ledger/testing/rooms.js'

describe('claims', () => {
  it('tell one of several nodes true, even straight after joining', async () => {
    const sim = createSimulation({ seed: 1, link: TYPICAL })
    const rooms = [sim.join(), sim.join(), sim.join()]
    const results = await settle(sim, Promise.all(rooms.map((room) => room.claim('medkit'))))
    expect(results.filter(Boolean)).toHaveLength(1)
    const winner = rooms[results.indexOf(true)]
    expect(rooms.map((room) => room.holderOf('medkit'))).toEqual(rooms.map(() => winner.id))
  })

  it('tell a node that touches an item on every frame true once', async () => {
    const { sim, rooms } = await startRoom(2)
    const results = await settle(sim, Promise.all([1, 2, 3].map(() => rooms[1].claim('medkit'))))
    expect(results).toEqual([true, false, false])
  })

  it('hide the item at once where it was touched, and bring it back if the claim is withdrawn', async () => {
    const { sim, rooms } = await startRoom(2)
    const [a, b] = rooms
    const events = collect(b, 'claim')
    const abort = new AbortController()
    const claim = b.claim('medkit', { signal: abort.signal })
    expect([a.isTaken('medkit'), b.isTaken('medkit')]).toEqual([false, true])

    abort.abort()
    await expect(claim).rejects.toMatchObject({ code: 'aborted' })
    await sim.advance(2000)
    expect(events.map(({ taken }) => taken)).toEqual([true, false])
    expect(a.holderOf('medkit')).toBeUndefined()
  })

  it('are released by the holder, and by others only with force', async () => {
    const { sim, rooms } = await startRoom(3)
    const [, b, c] = rooms
    await settle(sim, b.claim('medkit'))
    await sim.advance(1000)
    expect(await settle(sim, c.release('medkit'))).toBe(false)
    expect(await settle(sim, b.release('medkit'))).toBe(true)
    expect(await settle(sim, c.claim('medkit'))).toBe(true)
    await sim.advance(1000)
    expect(await settle(sim, b.release('medkit', { force: true }))).toBe(true)
  })

  it('outlast their holder, unless they asked to lapse', async () => {
    const { sim, rooms } = await startRoom(3)
    const [a, b, c] = rooms
    await settle(sim, Promise.all([a.claim('coin'), a.claim('seat', { releaseOnLeave: true })]))
    sim.crash(a)
    await sim.advance(30_000)
    expect([c.holderOf('coin'), c.holderOf('seat')]).toEqual([a.id, undefined])
    expect(await settle(sim, b.release('coin'))).toBe(true)
  })

  it('respawn on time after the holder, who was the arbiter, has left', async () => {
    const { sim, rooms } = await startRoom(2)
    const [a, b] = rooms
    await settle(sim, a.claim('box', { releaseAfterMs: 5000 }))
    a.leave()
    await until(sim, () => b.isTaken('box'))
    const takenForMs = await until(sim, () => !b.isTaken('box'))
    expect(takenForMs).toBeGreaterThan(4000)
    expect(takenForMs).toBeLessThan(5100)
  })

  it('reach a late joiner as events', async () => {
    const { sim, rooms } = await startRoom(1)
    await settle(sim, rooms[0].claim('medkit'))
    const events = collect(sim.join(), 'claim')
    await sim.advance(3000)
    expect(events).toEqual([{ key: 'medkit', holder: rooms[0].id, playerId: rooms[0].id, taken: true }])
  })

  it('are refused with an error once the table is full, and a late joiner gets all of it', async () => {
    const { sim, rooms } = await startRoom(1)
    const [a] = rooms
    const errors = collect(a, 'error')
    const keys = Array.from({ length: 15_000 }, (_, index) => String(index).padEnd(256, '.'))
    const results = await settle(sim, Promise.allSettled(keys.map((key) => a.claim(key))))
    expect(results[0].value).toBe(true)
    expect(results.at(-1).reason.code).toBe('limit-exceeded')
    expect(errors[0].message).toContain('release or remove')

    const b = sim.join()
    await until(sim, () => b.ledger.voting, 300_000)
    expect(b.ledger.checksum()).toBe(a.ledger.checksum())
  })
})
