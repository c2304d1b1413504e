import { describe, expect, it } from 'vitest'
import { collect, settle, startRoom, until } from '../ledger/testing/rooms.js'

describe('world objects', () => {
  it('are added once, placed and removed', async () => {
    const { sim, rooms } = await startRoom(2)
    const [a, b] = rooms
    const events = collect(a, 'object')
    const added = await settle(sim, Promise.all(rooms.map((room) => room.addObject('door', { data: 'oak' }))))
    expect(added.filter(Boolean)).toHaveLength(1)

    await settle(sim, b.placeObject('door', { x: 1, y: 2, z: 3 }))
    expect(await settle(sim, a.fetchObject('door'))).toMatchObject({
      data: 'oak',
      position: { x: 1, y: 2, z: 3 },
    })
    await settle(sim, a.removeObject('door'))
    expect(await settle(sim, b.animateObject('door', { durationMs: 1 }))).toBe(false)
    expect(b.objects.size).toBe(0)
    expect(events.map(({ change }) => change)).toEqual(['add', 'place', 'remove'])
  })

  it('fast-forward an animation that arrives late, also for a late joiner', async () => {
    const { sim, rooms } = await startRoom(2)
    const [a, b] = rooms
    await settle(sim, b.addObject('lift'))
    sim.setLink(a, b, { delayMs: 1000 })
    await settle(sim, a.animateObject('lift', { name: 'up', to: { x: 0, y: 20, z: 0 }, durationMs: 20_000 }))
    const c = sim.join()
    await until(sim, () => b.objects.get('lift').animation)
    expect(b.objects.get('lift').position.y).toBeGreaterThan(1)

    await until(sim, () => c.objects.has('lift'))
    const heights = [a, b, c].map((room) => room.objects.get('lift').position.y)
    for (const height of heights) expect(height).toBeCloseTo(heights[0], 0)
    await sim.advance(20_000)
    expect(c.objects.get('lift')).toMatchObject({
      position: { y: 20 },
      animation: { name: 'up', progress: 1 },
    })
  })

  it('start a second animation from where the first has got to', async () => {
    const { sim, rooms } = await startRoom(1)
    const [a] = rooms
    a.addObject('door')
    await settle(sim, a.animateObject('door', { to: { x: 10, y: 0, z: 0 }, durationMs: 10_000 }))
    await sim.advance(4000)
    await settle(sim, a.animateObject('door', { to: { x: 0, y: 0, z: 0 }, durationMs: 10_000 }))
    expect(a.objects.get('door').position.x).toBeCloseTo(4.1, 0)
  })
})
