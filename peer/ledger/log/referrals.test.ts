import { describe, expect, it } from 'vitest'
import { collect, noise, ORIGIN, settle, startRoom, until } from '../testing/rooms.js'

const NOTES = 6
const NOTE_LENGTH = 50_000
const JOINERS = 9

/** A room whose snapshot alone is enough to keep the arbiter busy. */
async function heavyRoom(count) {
  const { sim, rooms } = await startRoom(count)
  const add = (_, index) =>
    rooms[0].addObject(`note ${index}`, { position: ORIGIN, data: noise(NOTE_LENGTH, `${index}`) })
  await settle(sim, Promise.all(Array.from({ length: NOTES }, add)))
  await sim.advance(2000)
  return { sim, rooms, arbiter: rooms[0] }
}

const rush = (sim) => Array.from({ length: JOINERS }, () => sim.join())
const haveWorld = (rooms) => rooms.every(({ objects }) => objects.size === NOTES)

describe('a rush of joins', () => {
  it('is served by the members too, while the ledger goes on', async () => {
    const { sim, rooms, arbiter } = await heavyRoom(3)
    const before = arbiter.stats().sentPayloadBytes
    const joiners = rush(sim)
    const resyncs = joiners.map((room) => collect(room, 'resync'))
    const claims = [...rooms, ...joiners].map((room) => room.claim(room.id))
    expect(await settle(sim, Promise.all(claims))).not.toContain(false)
    await sim.advance(2000)
    expect(haveWorld(joiners)).toBe(true)
    expect(new Set([...rooms, ...joiners].map(({ ledger }) => ledger.checksum())).size).toBe(1)
    expect(resyncs.flat()).toEqual([])
    expect(arbiter.stats().sentPayloadBytes - before).toBeLessThan((JOINERS / 2) * NOTES * NOTE_LENGTH)
  })

  it('is served by the arbiter after all, if the members crash meanwhile', async () => {
    const { sim, rooms } = await heavyRoom(3)
    const joiners = rush(sim)
    await sim.advance(1200)
    for (const room of rooms.slice(1)) sim.crash(room)
    await until(sim, () => haveWorld(joiners))
    expect(await settle(sim, joiners.at(-1).claim('medkit'))).toBe(true)
  })

  it('does not cost a joiner the save that it brings', async () => {
    const { sim, arbiter } = await heavyRoom(1)
    const other = await startRoom(1, { seed: 2 })
    await other.sim.advance(600_000)
    await settle(other.sim, other.rooms[0].claim('crown'))
    const restore = await settle(other.sim, other.rooms[0].save())
    rush(sim)
    await sim.advance(100)
    sim.join({ restore })
    await until(sim, () => arbiter.holderOf('crown') !== undefined)
  })
})
