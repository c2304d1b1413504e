import { describe, expect, it } from 'vitest'
import { collect, settle, startAlone, startRoom, until } from './testing/rooms.js'

describe('when the only voter is gone', () => {
  it.each(['leaves', 'crashes'])('the member that holds the most carries on, after it %s', async (how) => {
    const { sim, founder } = await startAlone()
    const elder = sim.join()
    sim.setLink(founder, elder, { loss: 1 })
    const holder = sim.join()
    const resets = [elder, holder].map((room) => collect(room, 'reset'))
    await until(sim, () => holder.holderOf('medkit'))
    expect(holder.ledger.voting).toBe(false)
    if (how === 'leaves') founder.leave()
    else sim.crash(founder)

    expect(await settle(sim, elder.claim('medkit'))).toBe(false)
    await until(sim, () => elder.ledger.voting && holder.ledger.voting)
    expect([elder.holderOf('medkit'), holder.holderOf('medkit')]).toEqual([founder.id, founder.id])
    expect(resets).toEqual([[], []])
  })

  it('the others go on without an alarm, and if it was only asleep it is told what could not stand', async () => {
    const { sim, rooms } = await startRoom(3)
    const [a, b, c] = rooms
    const setLoss = (loss) => [b, c].map((room) => sim.setLink(a, room, { loss }))
    const resets = rooms.map((room) => collect(room, 'reset'))
    setLoss(1)
    for (const room of [b, c]) sim.sleep(room, 10_000)
    expect(await settle(sim, Promise.all([a.claim('medkit'), a.claim('ammo')]))).toEqual([true, true])
    sim.sleep(a, 60_000)
    await until(sim, () => b.arbiterId !== a.id)
    expect(await settle(sim, c.claim('medkit'))).toBe(true)
    expect(resets).toEqual([[], [], []])

    setLoss(0)
    await sim.advance(90_000)
    const lost = [{ what: 'claim', key: 'medkit', playerId: a.playerId }]
    expect(resets).toMatchObject([[{ lost }], [], []])
    for (const room of rooms) expect(['medkit', 'ammo'].map(room.holderOf)).toEqual([c.id, a.id])
  })

  it('a member that does not answer holds the successor up for 3 s', async () => {
    const { sim, founder } = await startAlone()
    const [successor, mute] = [sim.join(), sim.join()]
    for (const room of [founder, successor]) sim.setLink(mute, room, { loss: 1 })
    await until(sim, () => successor.holderOf('medkit'))
    founder.leave()
    expect(await settle(sim, successor.claim('ammo'), 3200)).toBe(true)
  })
})

describe('when a member never returns to a restarted server', () => {
  it.each([0, 1])('nobody is alarmed if node %i said goodbye to its peers', async (leaver) => {
    const { sim, rooms } = await startRoom(3, { link: 'clean' })
    const resets = rooms.map((room) => collect(room, 'reset'))
    await settle(sim, rooms[leaver].claim('medkit'))
    sim.stopServer()
    rooms[leaver].leave()
    await sim.advance(1000)
    sim.startServer()
    expect(await settle(sim, rooms[2].claim('medkit'))).toBe(false)
    await sim.advance(20_000)
    expect(resets.flat()).toEqual([])
  })
})

it('an arbiter that missed its replacement grants nothing alone after the server restarts', async () => {
  const { sim, founder } = await startAlone()
  const other = sim.join()
  await until(sim, () => founder.peers.get(other.id)?.link === 'direct')
  sim.setServerReachable(founder, false)
  await until(sim, () => other.ledger.voting)
  sim.setLink(founder, other, { loss: 1 })
  expect(await settle(sim, other.claim('flag'))).toBe(true)

  sim.stopServer()
  sim.setServerReachable(other, false)
  sim.setServerReachable(founder, true)
  sim.startServer()
  await until(sim, () => founder.server === 'lost')
  await until(sim, () => founder.server === 'connected')
  sim.join({ role: 'spectator' })
  const claim = founder.claim('flag')
  await sim.advance(4000)
  sim.setServerReachable(other, true)
  sim.setLink(founder, other, { loss: 0 })
  expect(await settle(sim, claim)).toBe(false)
})
