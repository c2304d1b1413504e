import { describe, expect, it, vi } from 'vitest'
import { collect, settle, startRoom } from '../../peer/ledger/testing/rooms.js'
import { Link } from '../../peer/mesh/membership/link.js'
import { circling, drive, logEvents, ORIGIN, replicaOf, stage } from './testing/stage.js'

describe('a listener', () => {
  it.each([1, 2, 3, 4, 5, 6, 7, 8, 9, 10])(
    'that leaves on winning a claim hands the ledger over: seed %i',
    async (seed) => {
      const { sim, rooms } = await startRoom(1, { seed })
      const [founder] = rooms
      let successor = founder
      founder.on('claim', ({ holder }) => {
        if (holder !== founder.id) return
        successor = sim.join()
        founder.leave()
      })
      founder.claim('key')
      await sim.advance(500)
      const resets = collect(successor, 'reset')
      expect(await settle(sim, successor.claim('key'))).toBe(false)
      expect([successor.holderOf('key'), resets]).toEqual([founder.id, []])
    },
  )

  it.each(['spawn', 'pdu', 'fields', 'despawn', 'message', 'claim', 'transaction', 'owner', 'step', 'join'])(
    'for %s may leave, after which the room closes once and reports no error',
    async (name) => {
      const { sim, rooms } = stage(2)
      const [a, b] = rooms
      const log = logEvents(b, 'close', 'error')
      let isArmed = false
      b.on(name, () => isArmed && b.leave())
      isArmed = true
      b.onStep(() => {})
      const entity = a.spawn({ position: ORIGIN })
      a.send('hello')
      a.claim('key')
      a.transact('go')
      await sim.advance(1000)
      entity.setFields({ hp: 1 })
      a.giveOwnership(a.spawn({ position: ORIGIN }), b.id)
      await sim.advance(1000)
      entity.despawn()
      sim.join()
      await sim.advance(2000)
      expect([log, b.replicas.size, b.owned.size, a.peers.has(b.id)]).toEqual([['close'], 0, 0, false])
    },
  )

  it('has run by the time the call that caused its event returns', () => {
    const [room] = stage(1).rooms
    const log = logEvents(room, 'move', 'pdu', 'claim', 'update', 'close')
    const entity = room.spawn({ position: ORIGIN })
    expect(log.splice(0)).toEqual(['move', 'pdu'])
    entity.move({ position: ORIGIN })
    expect(log.splice(0)).toEqual(['move'])
    room.claim('key')
    expect(log.splice(0)).toEqual(['claim'])
    room.update()
    expect(log.splice(0)).toEqual(['update'])
    room.leave()
    expect(log).toEqual(['close'])
  })

  it('finds the room as it was just after its own message or transaction', async () => {
    const { sim, rooms } = stage(2)
    const [a, b] = rooms
    const [, total] = rooms.map((room) => room.share('total', 0, (sum, { data }) => sum + data))
    await sim.advance(2000)
    const seen = []
    b.on('message', ({ data }) => seen.push(b.replicas.has(data)))
    b.on('transaction', () => seen.push(total.value))
    const spark = a.spawn({ position: ORIGIN })
    a.send(spark.id)
    spark.despawn()
    for (const amount of [1, 10, 100]) a.transact('add', amount)
    await sim.advance(2000)
    expect(seen).toEqual([true, 1, 11, 111])
  })

  it('is given each sample as it was passed, though the object is used again', () => {
    const [room] = stage(1).rooms
    const entities = [0, 1].map(() => room.spawn({ position: ORIGIN }))
    const moves = collect(room, 'move')
    const sample = { position: { ...ORIGIN } }
    room.on('update', () => {
      for (const entity of entities) {
        sample.position.x += 1
        entity.move(sample)
      }
    })
    room.update()
    expect(moves.map((move) => move.sample.position.x)).toEqual([1, 2])
  })

  it('that is added while a spawn waits in the queue hears of it once', () => {
    const [room] = stage(1).rooms
    const spawned = []
    room.on('update', () => {
      room.declare('door', { position: ORIGIN })
      room.on('spawn', ({ id }) => spawned.push(id))
    })
    room.update()
    expect(spawned).toEqual(['@door'])
  })

  it.each([
    ['rejects', () => Promise.reject(new Error('late')), 'threw: late'],
    [
      'throws something with no string form',
      () => {
        throw Object.create(null)
      },
      'no string form',
    ],
    [
      'throws a symbol',
      () => {
        throw Symbol('odd')
      },
      'Symbol(odd)',
    ],
  ])('that %s reaches error, as a step does, and the next listener runs', async (_name, fail, text) => {
    const { sim, rooms } = stage(1)
    const errors = collect(rooms[0], 'error')
    rooms[0].on('update', fail)
    const log = logEvents(rooms[0], 'update')
    rooms[0].update()
    rooms[0].onStep(fail, 10)
    await sim.advance(150)
    const reported = { code: 'handler-threw', message: expect.stringContaining(text) }
    expect(errors).toMatchObject([reported, reported])
    expect(log).toEqual(['update'])
  })

  it('that causes its own event for ever is stopped', () => {
    const [room] = stage(1).rooms
    const errors = collect(room, 'error')
    room.on('update', () => room.update())
    room.update()
    expect(errors).toMatchObject([{ code: 'limit-exceeded' }])
  })
})

it('polls as few links for one peer’s packets in a room of 12 as in a room of 3', () => {
  const flushesPerPacket = (size) => {
    const { sim, rooms } = stage(size)
    sim.run(5000)
    const { entity } = drive(sim, rooms[0], circling(10, 3))
    const flush = vi.spyOn(Link.prototype, 'flush')
    const packets = () => rooms.reduce((sum, room) => sum + room.stats().sentPackets, 0)
    const before = packets()
    sim.run(5000)
    expect(replicaOf(rooms[1], entity).present).toBe(true)
    const flushes = flush.mock.calls.length
    flush.mockRestore()
    return flushes / (packets() - before)
  }
  expect(flushesPerPacket(12)).toBeLessThan(1.3 * flushesPerPacket(3))
})
