import { expect, test } from 'vitest'
import { startRoom } from '../testing/rooms.js'

test('an entry that a follower knows to be final becomes so on the arbiter too, whenever the view changes', async () => {
  for (let afterMs = 0; afterMs <= 200; afterMs += 20) {
    const { sim, rooms } = await startRoom(2)
    sim.setLink(rooms[0], rooms[1], { delayMs: 100 })
    await sim.advance(2000)
    let isFinal = false
    void rooms[0].claim('key').then(() => (isFinal = true))
    await sim.advance(afterMs)
    sim.join({ role: 'spectator' })
    await sim.advance(1000)
    expect(isFinal, `a join after ${afterMs} ms`).toBe(true)
  }
})
