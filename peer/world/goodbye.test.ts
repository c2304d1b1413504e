import { afterEach, describe, expect, it, vi } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { collect, noise, settle, startAlone, startRoom, until } from '../ledger/testing/rooms.js'
import { World } from './world.js'

const sum = (total, { data }) => total + data

afterEach(() => vi.restoreAllMocks())

describe('the last voter to leave', () => {
  it.each([0, 100, 200, 400, 600, 800, 1000, 1200, 1400, 1600])(
    'hands over its claims and shared states to a node that joined %i ms before',
    async (afterMs) => {
      const { sim, founder } = await startAlone()
      founder.share('total', 0, sum)
      await settle(sim, founder.transact('add', 1))
      const successor = sim.join()
      const resets = collect(successor, 'reset')
      const total = successor.share('total', 0, sum)
      await sim.advance(afterMs)
      founder.leave()

      expect(await settle(sim, successor.claim('medkit'), 1000)).toBe(false)
      await settle(sim, successor.transact('add', 100), 1000)
      expect(successor.holderOf('medkit')).toBe(founder.id)
      expect(total.value).toBe(101)
      expect(resets).toEqual([])
    },
  )

  it('hands over to a joiner that it has not heard of, as the other voters leave too', async () => {
    const { sim, rooms } = await startRoom(3)
    await settle(sim, rooms[0].claim('medkit'))
    const successor = sim.join()
    const resets = collect(successor, 'reset')
    for (const room of rooms) room.leave()
    expect(await settle(sim, successor.claim('medkit'))).toBe(false)
    expect(resets).toEqual([])
  })

  it('hands over transactions that have not run, final or not', async () => {
    const { sim, founder } = await startAlone()
    founder.share('total', 0, sum)
    await settle(sim, founder.transact('add', 1))
    founder.transact('add', 10)
    await sim.advance(1)
    const successor = sim.join()
    const total = successor.share('total', 0, sum)
    await until(sim, () => founder.peers.has(successor.id))
    founder.transact('add', 100)
    await sim.advance(1)
    founder.leave()
    await settle(sim, successor.transact('add', 1000))
    expect(total.value).toBe(1111)
  })

  it('brings a member that had fallen behind up to date', async () => {
    const { sim, rooms } = await startRoom(2)
    const [founder, successor] = rooms
    const [, total] = rooms.map((room) => room.share('total', 0, sum))
    await until(sim, () => total.ready)
    sim.setLink(founder, successor, { loss: 1 })
    await settle(sim, Promise.all([founder.claim('medkit'), founder.transact('add', 1)]))
    const claim = successor.claim('medkit')
    const transactions = collect(successor, 'transaction')
    founder.leave()
    expect(await settle(sim, claim)).toBe(false)
    await sim.advance(500)
    expect([total.value, transactions.length]).toEqual([1, 1])
  })

  it('hands over a state that its successor shares only later', async () => {
    const { sim, founder } = await startAlone()
    founder.share('total', 0, sum)
    await settle(sim, founder.transact('add', 1))
    const successor = sim.join()
    founder.leave()
    await sim.advance(1000)
    const total = successor.share('total', 0, sum)
    await settle(sim, successor.transact('add', 10))
    expect(total.value).toBe(11)
  })

  it('hands over the time, so that leases end and events fire when they should', async () => {
    const { sim, founder } = await startAlone()
    await sim.advance(600_000)
    founder.claim('ammo', { releaseAfterMs: 3000 })
    await settle(sim, founder.schedule({ type: 'strike', atMs: founder.now() + 3000 }))
    const successor = sim.join()
    const fired = collect(successor, 'scheduled')
    founder.leave()

    await sim.advance(2800)
    expect([successor.holderOf('ammo'), fired.length]).toEqual([founder.id, 0])
    await sim.advance(400)
    expect([successor.holderOf('ammo'), fired.length]).toEqual([undefined, 1])
  })

  it('may have left together with the others', async () => {
    const { sim, rooms } = await startRoom(2)
    await settle(sim, rooms[0].claim('medkit'))
    const successor = sim.join()
    await sim.advance(100)
    for (const room of rooms) room.leave()
    expect(await settle(sim, successor.claim('medkit'))).toBe(false)
  })

  it('may leave behind a voter that turns out to have crashed', async () => {
    const { sim, rooms } = await startRoom(2)
    await settle(sim, rooms[0].claim('medkit'))
    const successor = sim.join()
    sim.crash(rooms[0])
    await sim.advance(100)
    rooms[1].leave()
    expect(await settle(sim, successor.claim('medkit'))).toBe(false)
  })

  it('may leave just after the server has restarted', async () => {
    const { sim, founder } = await startAlone()
    sim.stopServer()
    sim.startServer()
    await sim.advance(3000)
    const successor = sim.join()
    const resets = collect(successor, 'reset')
    founder.leave()
    expect(await settle(sim, successor.claim('medkit'))).toBe(false)
    expect(resets).toEqual([])
  })

  it.each([0, 100])('may be followed by its first successor after %i ms', async (afterMs) => {
    const { sim, founder } = await startAlone()
    const [first, second] = [sim.join(), sim.join()]
    const resets = collect(second, 'reset')
    founder.leave()
    await sim.advance(afterMs)
    first.leave()
    expect(await settle(sim, second.claim('medkit'))).toBe(false)
    expect(resets).toEqual([])
  })

  it.each([1, 2])(
    'hands over megabytes to the last of %i members, none of which it has a link to',
    async (count) => {
      const { sim, founder } = await startAlone()
      founder.share('map', '', (text, { data }) => text + data)
      const tile = noise(20_000)
      const keys = Array.from({ length: 60 }, (_, index) => `tile ${index}`)
      await settle(
        sim,
        Promise.all([
          founder.transact('paint', tile),
          ...keys.map((key) => founder.addObject(key, { data: noise(20_000, key) })),
        ]),
      )
      const members = Array.from({ length: count }, () => sim.join())
      for (const member of members) sim.setLink(founder, member, { loss: 1 })
      const resets = members.map((member) => collect(member, 'reset'))
      const maps = members.map((member) => member.share('map', '', (text) => text))
      await sim.advance(100)
      founder.leave()

      expect(await settle(sim, members.at(-1).claim('medkit'))).toBe(false)
      await until(sim, () => maps.at(-1).ready)
      expect([members.at(-1).objects.size, maps.at(-1).value === tile, resets.flat()]).toEqual([60, true, []])
    },
  )

  it.each([
    [12, false],
    [100, false],
    [200, true],
  ])(
    'has its goodbye held for two minutes: with the other player offline for %i s more, a loss is %s',
    async (offlineS, isLost) => {
      const { sim, rooms } = await startRoom(2)
      const [a, b] = rooms
      const resets = collect(b, 'reset')
      sim.setLink(a, b, { loss: 1 })
      sim.setServerReachable(b, false)
      await sim.advance(9000)
      expect(await settle(sim, a.claim('medkit'))).toBe(true)
      a.leave()
      await sim.advance(offlineS * 1000)
      sim.setServerReachable(b, true)
      expect(await settle(sim, b.claim('medkit'))).toBe(isLost)
      expect(resets).toEqual([])
    },
  )

  it('still says goodbye if the world does not fit, and a successor that it never heard of is told', async () => {
    const { sim, founder } = await startAlone()
    for (const key of ['north', 'south'])
      await settle(sim, founder.addObject(key, { data: noise(40_000, key) }))
    const resets = collect(sim.join(), 'reset')
    founder.leave()
    await sim.advance(200)
    expect(resets).toHaveLength(1)
  })

  it('hands nothing to a server that does not relay', async () => {
    const sim = createSimulation({ relay: false })
    const founder = sim.join()
    await settle(sim, founder.claim('medkit'))
    const resets = collect(sim.join(), 'reset')
    founder.leave()
    await sim.advance(200)
    expect(resets).toHaveLength(1)
  })

  it('does no harm with a malformed goodbye', async () => {
    const { sim, founder } = await startAlone()
    vi.spyOn(World.prototype, 'goodbye').mockReturnValueOnce({ bytes: Uint8Array.of(128, 123) })
    const successor = sim.join()
    founder.leave()
    expect(await settle(sim, successor.claim('ammo'))).toBe(true)
    expect(successor.stats().droppedMessages).toBe(1)
  })

  it('hands over the whole of an entry from whose event it leaves', async () => {
    const { sim, founder } = await startAlone()
    await settle(sim, founder.claim('ammo', { releaseAfterMs: 500 }))
    const successor = sim.join()
    sim.setLink(founder, successor, { loss: 1 })
    const resets = collect(successor, 'reset')
    founder.on('claim', () => founder.leave())
    await until(sim, () => successor.arbiterId === successor.id)
    expect([resets, successor.holderOf('medkit'), successor.isTaken('ammo')]).toEqual([[], founder.id, false])
  })
})
