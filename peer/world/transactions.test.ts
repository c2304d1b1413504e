import { describe, expect, it } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { collect, settle, startRoom, TYPICAL } from '../ledger/testing/rooms.js'

const withoutLateness = (events) => events.map(({ lateMs: _, ...transaction }) => transaction)

describe('transactions', () => {
  it('run everywhere in one order, even when made straight after joining', async () => {
    const sim = createSimulation({ seed: 2, link: TYPICAL })
    const rooms = [sim.join(), sim.join(), sim.join()]
    const logs = rooms.map((room) => collect(room, 'transaction'))
    for (const count of [0, 1, 2]) for (const room of rooms) room.transact('count', count)
    await sim.advance(8000)

    expect(logs[0]).toHaveLength(9)
    for (const log of logs) expect(withoutLateness(log)).toEqual(withoutLateness(logs[0]))
    for (const { id } of rooms) {
      expect(logs[0].filter(({ from }) => from === id).map(({ data }) => data)).toEqual([0, 1, 2])
    }
  })

  it('run when their tick begins, or a chosen number of ticks later', async () => {
    const { sim, rooms } = await startRoom(2, { link: { delayMs: 65, jitterMs: 0, loss: 0 } })
    rooms.push(sim.join({ ticksBehind: 3 }))
    await sim.advance(3000)
    const offsets = []
    for (const [index, room] of rooms.entries()) {
      room.on('transaction', ({ tick }) => {
        offsets[index] = Math.floor(room.now() - tick * 100)
      })
    }
    rooms[1].transact('open-door')
    await sim.advance(2000)
    expect(offsets).toEqual([0, 0, 300])
  })

  it('are not replayed to a node that joins later', async () => {
    const { sim, rooms } = await startRoom(1)
    await settle(sim, rooms[0].transact('before'))
    await sim.advance(500)
    const log = collect(sim.join(), 'transaction')
    await sim.advance(3000)
    rooms[0].transact('after')
    await sim.advance(2000)
    expect(log.map(({ type }) => type)).toEqual(['after'])
  })

  it('copy their data, so neither the caller nor a handler can change what others get', async () => {
    const { sim, rooms } = await startRoom(1)
    const [a] = rooms
    a.on('transaction', ({ data }) => data.list.push('handler'))
    const log = collect(sim.join(), 'transaction')
    const data = { list: [] }
    a.transact('note', data)
    data.list.push('caller')
    await sim.advance(4000)
    expect(log[0].data).toEqual({ list: [] })
  })

  it('go on after a handler throws', async () => {
    const { sim, rooms } = await startRoom(2)
    const errors = collect(rooms[0], 'error')
    rooms[0].on('transaction', () => {
      throw new Error('oops')
    })
    const logs = rooms.map((room) => collect(room, 'transaction'))
    await settle(sim, Promise.all([rooms[0].transact('one'), rooms[1].transact('two')]))
    await sim.advance(1000)
    expect(errors.map(({ code }) => code)).toEqual(['handler-threw', 'handler-threw'])
    expect(logs.map((log) => log.length)).toEqual([2, 2])
  })

  it.each([
    ['a function', { run() {} }, 'data.run is a function'],
    ['NaN', [Number.NaN], 'data.0 is NaN'],
    ['a Map', new Map(), 'not a plain object'],
    ['too many bytes', '€'.repeat(30_000), 'data is 90002 bytes of JSON, and the limit is 65536'],
  ])('refuse %s at the call', async (_, data, message) => {
    const { rooms } = await startRoom(1)
    expect(() => rooms[0].transact('bad', data)).toThrow(message)
    expect(rooms[0].ledger.waiting).toBe(0)
  })

  it('get a longer delay at once when latency rises, and a shorter one when it falls', async () => {
    const { sim, rooms } = await startRoom(2, { link: { delayMs: 50, jitterMs: 0, loss: 0 } })
    const [a, b] = rooms
    const play = async (seconds) => {
      for (let step = 0; step < seconds * 4; step++) {
        a.transact('step')
        await sim.advance(250)
      }
    }
    await play(5)
    expect(b.ledger.delayMs).toBeLessThan(300)

    sim.setLink(a, b, { delayMs: 250 })
    await play(3)
    const late = b.ledger.lateTransactions
    expect(late).toBeGreaterThan(0)
    await play(10)
    expect(b.ledger.lateTransactions).toBe(late)

    sim.setLink(a, b, { delayMs: 50 })
    await play(20)
    expect(b.ledger.delayMs).toBeLessThan(350)
  })
})
