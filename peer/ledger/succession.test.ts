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
    // After a crash nobody can know that the founder granted nothing more.
    expect(resets.map(({ length }) => length)).toEqual(how === 'leaves' ? [0, 0] : [1, 1])
  })

  it('all are told, before the key is granted again, if they hold only part of its log', async () => {
    const { sim, rooms } = await startRoom(3)
    const [a, b, c] = rooms
    for (const room of [b, c]) {
      sim.setLink(a, room, { loss: 1 })
      sim.sleep(room, 10_000)
    }
    expect(await settle(sim, a.claim('medkit'))).toBe(true)
    sim.crash(a)
    const heard = [b, c].map((room) => {
      const events = []
      room.on('reset', () => events.push('reset'))
      room.on('claim', () => room.holderOf('medkit') && events.push('claim'))
      return events
    })
    await until(sim, () => b.arbiterId !== a.id)
    expect(await settle(sim, c.claim('medkit'))).toBe(true)
    const latecomer = collect(sim.join(), 'reset')
    await sim.advance(5000)
    expect([...heard, latecomer]).toEqual([['reset', 'claim'], ['reset', 'claim'], []])
  })

  it('a member that catches up from a snapshot is told too', async () => {
    const { sim, founder } = await startAlone()
    const [successor, absent] = [sim.join(), sim.join()]
    const resets = collect(absent, 'reset')
    sim.setLink(successor, absent, { loss: 1 })
    sim.crash(founder)
    await settle(sim, successor.claim('ammo'))
    sim.setLink(successor, absent, { loss: 0 })
    await until(sim, () => absent.holderOf('ammo'))
    expect(resets).toHaveLength(1)
  })

  it('a member that does not answer holds the successor up for 3 s', async () => {
    const { sim, founder } = await startAlone()
    const [successor, mute] = [sim.join(), sim.join()]
    for (const room of [founder, successor]) sim.setLink(mute, room, { loss: 1 })
    await until(sim, () => successor.holderOf('medkit'))
    founder.leave()
    expect(await settle(sim, successor.claim('ammo'), 3200)).toBe(true)
  })

  it('a newcomer is told if that node crashed before it had the ledger', async () => {
    const { sim, founder } = await startAlone()
    const newcomer = sim.join()
    const resets = collect(newcomer, 'reset')
    sim.crash(founder)
    expect(await settle(sim, newcomer.claim('medkit'))).toBe(true)
    expect(resets).toHaveLength(1)
  })
})

describe('when a member never returns to a restarted server', () => {
  it('a node that had lost its vote unawares is told', async () => {
    const { sim, rooms } = await startRoom(2)
    const [a, b] = rooms
    const resets = collect(b, 'reset')
    sim.setLink(a, b, { loss: 1 })
    sim.setServerReachable(b, false)
    expect(await settle(sim, a.claim('medkit'))).toBe(true)
    sim.stopServer()
    a.leave()
    sim.startServer()
    sim.setServerReachable(b, true)
    expect(await settle(sim, b.claim('medkit'))).toBe(true)
    expect(resets).toHaveLength(1)
  })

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
