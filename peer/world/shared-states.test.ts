import { describe, expect, it } from 'vitest'
import { collect, settle, startRoom, until } from '../ledger/testing/rooms.js'

const sum = (total, { data }) => total + data

describe('shared state', () => {
  it('reaches a late joiner while transactions flow, though the arbiter has no reducer', async () => {
    const { sim, rooms } = await startRoom(2)
    const [arbiter, b] = rooms
    const totals = [b.share('total', 0, sum)]
    await until(sim, () => totals[0].ready)
    for (let count = 1; count <= 100; count++) {
      if (count === 30) totals.push(sim.join().share('total', 0, sum))
      arbiter.transact('add', count)
      await sim.advance(50)
    }
    await sim.advance(4000)
    expect(totals.map(({ value }) => value)).toEqual([5050, 5050])
  })

  it('outlives the node that founded it', async () => {
    const { sim, rooms } = await startRoom(2)
    for (const room of rooms) room.share('total', 0, sum)
    await settle(sim, rooms[0].transact('add', 7))
    await sim.advance(2000)
    sim.crash(rooms[0])
    const total = sim.join().share('total', 0, sum)
    await until(sim, () => total.ready)
    expect(total.value).toBe(7)
  })

  it('skips a transaction on which the reducer throws, and keeps none of its half-made changes', async () => {
    const { sim, rooms } = await startRoom(2)
    const [, errors] = rooms.map((room) => collect(room, 'error'))
    const lists = rooms.map((room) =>
      room.share('list', [], (list, { type }) => {
        if (type !== 'forgetful') list.push(type)
        if (type === 'bad') throw new Error('oops')
        return type === 'forgetful' ? undefined : list
      }),
    )
    await until(sim, () => lists.every(({ ready }) => ready))
    for (const type of ['first', 'bad', 'forgetful', 'last']) rooms[1].transact(type)
    await sim.advance(4000)
    for (const list of lists) expect(list.value).toEqual(['first', 'last'])
    expect(errors.map(({ message }) => message)).toEqual([
      'the reducer of "list" failed on "bad", which it skips: oops',
      expect.stringContaining('the state it returned is undefined'),
    ])
  })

  it('reveals a node that has diverged, and resynchronises it', async () => {
    const { sim, rooms } = await startRoom(3)
    const diverged = rooms.map((room) => collect(room, 'diverged'))
    const faulty = (total, { data }) => (data === 2 ? total : total + data)
    const totals = rooms.map((room, index) => room.share('total', 0, index === 2 ? faulty : sum))
    await until(sim, () => totals.every(({ ready }) => ready))
    for (const amount of [1, 2, 3]) rooms[1].transact('add', amount)
    await sim.advance(6000)

    expect(diverged).toEqual([[], [], [{ name: 'total' }]])
    expect(totals.map(({ value }) => value)).toEqual([6, 6, 6])
    expect(new Set(rooms.map((room) => room.ledger.checksum())).size).toBe(1)
  })

  it('is ready on a spectator that disagrees with a player who has left, if no other has the reducer', async () => {
    const { sim, rooms } = await startRoom(2)
    rooms[1].share('total', 0, (total, { data }) => total + data + 1)
    await settle(sim, rooms[1].transact('add', 5))
    await sim.advance(3000)
    rooms[1].leave()
    const spectator = sim.join({ role: 'spectator' })
    const diverged = collect(spectator, 'diverged')
    const total = spectator.share('total', 0, sum)
    await sim.advance(10_000)
    expect([diverged.length, total.ready, total.value]).toEqual([1, true, 5])
  })

  it('may be changed in place by its reducer, or cloned, and is frozen', async () => {
    const { sim, rooms } = await startRoom(2)
    const pack = (state, { data }) => {
      state.items.push(data)
      return state
    }
    const bags = rooms.flatMap((room) => [
      room.share('changed', { items: [] }, pack),
      room.share('cloned', { items: [] }, (state, transaction) => pack(structuredClone(state), transaction)),
    ])
    await settle(sim, Promise.all([rooms[1].transact('pack', 'rope'), rooms[1].transact('pack', 'map')]))
    await sim.advance(500)
    expect(bags.map(({ value }) => value)).toEqual(Array(4).fill({ items: ['rope', 'map'] }))
    expect(() => bags[0].value.items.pop()).toThrow(TypeError)
  })

  it('refuses a name that is shared already', async () => {
    const { rooms } = await startRoom(1)
    rooms[0].share('total', 0, sum)
    expect(() => rooms[0].share('total', 0, sum)).toThrow('does not share yet, got "total"')
  })
})
