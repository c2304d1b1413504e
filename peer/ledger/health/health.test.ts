import { describe, expect, it } from 'vitest'
import { collect, noise, settle, startRoom, TYPICAL, until, votersOf } from '../testing/rooms.js'

const DREADFUL = { delayMs: 800, loss: 0.2 }
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

function setLinks(sim, victim, rooms, link) {
  for (const room of rooms) if (room !== victim) sim.setLink(victim, room, link)
}

/** Makes a claim a second from each asker in turn. Returns the waits, and how often each room lost its vote. */
async function play(sim, rooms, askers, seconds) {
  const waitsMs = []
  const lostVotes = rooms.map(() => 0)
  for (let second = 0; second < seconds; second++) {
    const askedMs = sim.now
    waitsMs.push(Infinity)
    askers[second % askers.length].claim(`item ${askedMs}`).then(() => {
      waitsMs[second] = sim.now - askedMs
    })
    for (let step = 0; step < 10; step++) {
      const voted = rooms.map((room) => room.ledger.voting)
      await sim.advance(100)
      for (const [index, room] of rooms.entries()) if (voted[index] && !room.ledger.voting) lostVotes[index]++
    }
  }
  return { waitsMs, lostVotes }
}

describe('one bad line slows only itself', () => {
  it.each([
    ['member', 5, 4],
    ['arbiter', 5, 0],
    ['member', 3, 2],
    ['arbiter', 3, 0],
  ])(
    'a slow %s of %i loses its vote once, is still served, and votes again when it is well',
    async (_, count, index) => {
      const { sim, rooms } = await startRoom(count)
      const slow = rooms[index]
      const healthy = rooms.filter((room) => room !== slow)
      setLinks(sim, slow, rooms, DREADFUL)
      const { waitsMs, lostVotes } = await play(sim, rooms, healthy.slice(1), 90)
      expect(median(waitsMs.slice(20))).toBeLessThan(500)
      expect(lostVotes).toEqual(rooms.map((room) => Number(room === slow)))
      expect(await settle(sim, slow.claim('medkit'))).toBe(true)

      setLinks(sim, slow, rooms, TYPICAL)
      await until(sim, () => slow.ledger.voting, 20_000)
      expect(slow.ledger.checksum()).toBe(healthy[0].ledger.checksum())
    },
  )

  it.each([0, 3])('node %i is found to be slow while the ledger is idle', async (index) => {
    const { sim, rooms } = await startRoom(5)
    setLinks(sim, rooms[index], rooms, DREADFUL)
    await sim.advance(60_000)
    expect(rooms.filter((room) => !room.ledger.voting)).toEqual([rooms[index]])
  })

  it('a member whose line is too thin for the log loses its vote', async () => {
    const { sim, rooms } = await startRoom(4)
    setLinks(sim, rooms[3], rooms, { bytesPerS: 4000 })
    rooms[1].onStep(() => rooms[1].transact('paint', noise(1000)), 5)
    const { waitsMs, lostVotes } = await play(sim, rooms, [rooms[2]], 60)
    expect(median(waitsMs.slice(20))).toBeLessThan(500)
    expect(lostVotes).toEqual([0, 0, 0, 1])
  })

  it('a frozen voter stops the ledger for under 2.5 s, and a standby takes its seat', async () => {
    const { sim, rooms } = await startRoom(8)
    const [, asker, frozen] = votersOf(rooms)
    sim.sleep(frozen, 10_000)
    expect(await settle(sim, asker.claim('medkit'), 2500)).toBe(true)
    await sim.advance(20_000)
    expect(votersOf(rooms)).toHaveLength(5)
    expect([frozen.ledger.voting, frozen.holderOf('medkit')]).toEqual([false, asker.id])
  })

  it('a member without a vote holds nobody up by freezing', async () => {
    const { sim, rooms } = await startRoom(8)
    const [frozen, asker] = rooms.filter((room) => !room.ledger.voting)
    sim.sleep(frozen, 10_000)
    expect(await settle(sim, asker.claim('medkit'), 400)).toBe(true)
  })

  it('a member that keeps freezing waits longer for its vote each time', async () => {
    const { sim, rooms } = await startRoom(4)
    let lost = 0
    for (let round = 0; round < 24; round++) {
      sim.sleep(rooms[3], 3000)
      lost += (await play(sim, rooms, [rooms[1]], 10)).lostVotes[3]
    }
    // Waits of 4, 8, 16, 32, 64 and 128 s outlast the four minutes.
    expect(lost).toBeLessThanOrEqual(6)
  })

  it('an arbiter keeps its place if it is most of the others that froze', async () => {
    const { sim, rooms } = await startRoom(3)
    const [a, b, c] = rooms
    const resets = collect(a, 'reset')
    for (const room of [b, c]) sim.sleep(room, 60_000)
    expect(await settle(sim, a.claim('medkit'), 4500)).toBe(true)
    expect([a.arbiterId, resets]).toEqual([a.id, []])
  })

  it('a frozen arbiter is replaced within 5 s of a request', async () => {
    const { sim, rooms } = await startRoom(4)
    sim.sleep(rooms[0], 60_000)
    expect(await settle(sim, rooms[2].claim('medkit'), 5000)).toBe(true)
  })
})

describe('healthy members keep their votes', () => {
  it.each([
    [8, 'typical', 600],
    [8, 'bad', 600],
    [32, 'typical', 20],
  ])('%i of them on the %s link, for %i s', async (count, link, seconds) => {
    const { sim, rooms } = await startRoom(count, { link })
    const { lostVotes } = await play(sim, rooms, rooms, seconds)
    expect(lostVotes).toEqual(rooms.map(() => 0))
  })

  it('when every link slows down at once', async () => {
    const { sim, rooms } = await startRoom(5)
    for (const room of rooms) setLinks(sim, room, rooms, { delayMs: 500 })
    const { lostVotes } = await play(sim, rooms, rooms, 90)
    expect(lostVotes).toEqual([0, 0, 0, 0, 0])
  })
})
