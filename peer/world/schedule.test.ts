import { describe, expect, it } from 'vitest'
import { collect, settle, startRoom, until } from '../ledger/testing/rooms.js'

describe('scheduled events', () => {
  it('fire once and on time on every node, through failover and on a late joiner', async () => {
    const { sim, rooms } = await startRoom(3)
    const [a, b, c] = rooms
    const atMs = a.now() + 20_000
    a.schedule({ type: 'past', atMs: a.now() + 500 })
    await settle(sim, a.schedule({ type: 'strike', atMs, source: a.id, target: b.id }))
    await sim.advance(2000)
    a.leave()
    const logs = [b, c, sim.join()].map((room) => collect(room, 'scheduled'))
    await sim.advance(40_000)

    for (const log of logs) {
      expect(log).toMatchObject([{ type: 'strike', atMs, source: a.id, target: b.id, from: a.id }])
      expect(log[0].lateMs).toBeLessThan(2)
    }
  })

  it('fire in the order of their times, and say how late they were', async () => {
    const { sim, rooms } = await startRoom(2, { link: { delayMs: 100, jitterMs: 0, loss: 0 } })
    const [a, b] = rooms
    const log = collect(b, 'scheduled')
    for (const inMs of [2000, 0, 1000]) a.schedule({ type: `in ${inMs}`, atMs: a.now() + inMs })
    await sim.advance(3000)
    expect(log.map(({ type }) => type)).toEqual(['in 0', 'in 1000', 'in 2000'])
    // With two voters, an entry is final on the second as it arrives.
    expect(log[0].lateMs).toBeCloseTo(100, -2)
  })
})

it('a reset repeats no event, and a member that slept through it fires those of the new ledger', async () => {
  const { sim, rooms } = await startRoom(3)
  const [a, b, c] = rooms
  const fired = collect(b, 'scheduled')
  await settle(sim, a.schedule({ type: 'before', atMs: 0 }))
  await sim.advance(500)
  // Only a and b hold the next entries, and the room goes on without both.
  for (const room of [a, b]) sim.setLink(c, room, { loss: 1 })
  await settle(sim, a.schedule({ type: 'lost', atMs: a.now() + 50_000 }))
  await sim.advance(500)
  sim.sleep(b, 60_000)
  sim.crash(a)
  await settle(sim, c.schedule({ type: 'after', atMs: 0 }))
  sim.setLink(b, c, { loss: 0 })
  const resets = collect(b, 'reset')
  await until(sim, () => resets.length > 0)
  await sim.advance(1000)
  expect(fired.map(({ type }) => type).filter((type) => type !== 'lost')).toEqual(['before', 'after'])
})

it('a sleeper fires an event that was made on a clock which had stood still since before it joined', async () => {
  const { sim, rooms } = await startRoom(2)
  const [a, b] = rooms
  sim.sleep(b, 120_000, { stopsClock: true })
  await sim.advance(115_000)
  const c = sim.join()
  const fired = collect(c, 'scheduled')
  await sim.advance(2000)
  sim.sleep(c, 40_000)
  sim.crash(a)
  await sim.advance(4000)
  await settle(sim, b.schedule({ type: 'strike', atMs: b.now() }))
  await sim.advance(50_000)
  expect(fired.map(({ type }) => type)).toEqual(['strike'])
})
