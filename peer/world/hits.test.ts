import { describe, expect, it } from 'vitest'
import { collect, ORIGIN, settle, startRoom, until } from '../ledger/testing/rooms.js'

/** The second node owns a target, and the third shoots. */
async function startRange(options = {}) {
  const { sim, rooms } = await startRoom(3, { options })
  const target = rooms[1].spawn({ position: { x: 20, y: 0, z: 0 } })
  await until(sim, () => rooms[0].replicas.has(target.id) && rooms[2].replicas.has(target.id))
  await sim.advance(200)
  return { sim, rooms, target, drawn: rooms[2].replicas.get(target.id) }
}

async function fly(sim, rooms, ms) {
  await sim.advance(ms)
  for (const room of rooms) room.update()
}

describe('hits', () => {
  it('are confirmed on what the shooter drew of a fast, swerving target, and reach every node', async () => {
    const { sim, rooms, target, drawn } = await startRange({ hitRadius: 0.5 })
    const logs = rooms.map((room) => collect(room, 'hit'))
    const verdicts = []
    for (let frame = 0; frame < 600; frame++) {
      const timeS = frame / 60
      target.move({ position: { x: 20 + 30 * timeS, y: 0, z: 4 * Math.sin(4 * timeS) } })
      if (frame > 30 && frame % 10 === 0) verdicts.push(rooms[2].hit(drawn, { data: 5 }))
      await fly(sim, rooms, 1000 / 60)
    }
    for (const verdict of await settle(sim, Promise.all(verdicts)))
      expect(verdict).toEqual({ confirmed: true })
    await sim.advance(2000)
    expect(logs.map((log) => log.length)).toEqual(rooms.map(() => verdicts.length))
    expect(logs[1][0]).toMatchObject({ from: rooms[2].id, target, data: 5 })
  })

  it('are refused with a reason when the target was never there, or is gone', async () => {
    const { sim, rooms, target, drawn } = await startRange()
    const log = collect(rooms[1], 'hit')
    expect(await settle(sim, rooms[2].hit(drawn, { point: ORIGIN }))).toEqual({
      confirmed: false,
      reason: 'the target was 20.0 m from the point, and at most 2.1 m counts',
    })
    target.despawn()
    await sim.advance(1000)
    expect((await settle(sim, rooms[2].hit(drawn))).reason).toBe('the target does not exist')
    expect(log).toEqual([])
  })

  it('are refused when they reach an arbiter after its history has moved on', async () => {
    const { sim, rooms, drawn } = await startRange()
    sim.crash(rooms[0])
    expect((await settle(sim, rooms[2].hit(drawn))).reason).toMatch(/ms old, and history goes back 2000 ms/)
  })

  it("follow the user's rule, and the built-in one if that throws", async () => {
    const hitRule = ({ data, targetId, atMs }, { poseAt }) => {
      if (data === 'throw') throw new Error('oops')
      return poseAt(targetId, atMs).position.x > data ? 'out of range' : undefined
    }
    const { sim, rooms, drawn } = await startRange({ hitRule })
    const errors = collect(rooms[0], 'error')
    const hits = [10, 30, 'throw'].map((data) => rooms[2].hit(drawn, { data, point: ORIGIN }))
    const reasons = (await settle(sim, Promise.all(hits))).map(({ reason }) => reason)
    expect(reasons).toEqual(['out of range', undefined, expect.stringContaining('20.0 m')])
    expect(errors).toMatchObject([{ code: 'handler-threw' }])
  })
})

describe('projectiles', () => {
  const SHOT = { position: ORIGIN, velocity: { x: 20, y: 0, z: 0 } }

  it('cost one PDU for each peer while they fly, and end with their life', async () => {
    const { sim, rooms } = await startRoom(2, { link: { delayMs: 65, jitterMs: 15, loss: 0 } })
    const shell = rooms[0].fire({ ...SHOT, acceleration: { x: 0, y: -10, z: 0 }, lifeMs: 3000 })
    await fly(sim, rooms, 2000)
    const { position } = rooms[1].replicas.get(shell.id)
    expect(Math.hypot(position.x - 40, position.y + 20)).toBeLessThan(0.5)
    await sim.advance(1500)
    expect(rooms[1].replicas.size).toBe(0)
    expect(Object.values(rooms[0].stats().sentPdus).reduce((total, count) => total + count)).toBe(1)
  })

  it('hide at once, hit once, and confirm the hit to a node that showed it too', async () => {
    const { sim, rooms, target, drawn } = await startRange()
    const [, owner, shooter] = rooms
    const shell = shooter.fire(SHOT)
    await fly(sim, rooms, 1000)
    const seen = owner.replicas.get(shell.id)
    const verdicts = [
      shooter.hit(drawn, { projectile: shell }),
      shooter.hit(drawn, { projectile: shell }),
      owner.hit(target, { projectile: seen }),
    ]
    expect([shooter.isSpent(shell), owner.isSpent(seen)]).toEqual([true, true])
    const confirmed = (await settle(sim, Promise.all(verdicts))).map((verdict) => verdict.confirmed)
    expect(confirmed).toEqual([true, false, true])
    await sim.advance(1000)
    expect([shell.present, seen.present]).toEqual([false, false])
  })

  it('are shown again when the arbiter disagrees', async () => {
    const { sim, rooms, target, drawn } = await startRange()
    const [, owner, shooter] = rooms
    const shell = shooter.fire({ ...SHOT, velocity: { x: 5, y: 0, z: 0 } })
    await until(sim, () => owner.replicas.has(shell.id))
    await fly(sim, rooms, 100)
    const seen = owner.replicas.get(shell.id)
    const verdicts = [
      shooter.hit(drawn, { projectile: shell, point: drawn.position }),
      owner.hit(target, { projectile: seen }),
    ]
    const reasons = (await settle(sim, Promise.all(verdicts))).map(({ reason }) => reason)
    expect(reasons).toEqual([expect.stringContaining('the projectile was'), 'the arbiter did not confirm it'])
    expect([shooter.isSpent(shell), owner.isSpent(seen), shell.present]).toEqual([false, false, true])
  })
})

it.each([
  [3000, false, true],
  [8000, false, false],
  [8000, true, false],
  [60_000, false, false],
])(
  'a hit on a node that sleeps for %i ms is handled only if confirmed; clock stops: %s',
  async (sleepMs, stopsClock, confirmed) => {
    const { sim, rooms } = await startRoom(3)
    const [, shooter, victim] = rooms
    const { id } = victim.spawn({ position: ORIGIN })
    const heard = rooms.map((room) => collect(room, 'hit'))
    await sim.advance(1000)
    sim.sleep(victim, sleepMs, { stopsClock })
    await sim.advance(500)
    const verdict = shooter.hit(shooter.replicas.get(id))
    await sim.advance(sleepMs + 10_000)
    expect(await verdict).toMatchObject({ confirmed })
    expect(heard.map(({ length }) => length)).toEqual(Array(3).fill(Number(confirmed)))
  },
)

it('a waiting avatar can be hit under an arbiter that joined after its player left', async () => {
  const { sim, rooms } = await startRoom(2)
  const [first, shooter] = rooms
  const join = () => sim.join({ playerKey: 'the secret key of the victim' })
  const victim = join()
  const { id } = victim.spawn({ position: ORIGIN, preset: 'character', keepForMs: 60_000 })
  await sim.advance(2000)
  victim.leave()
  await sim.advance(2000)
  const arbiter = sim.join({ preferArbiter: true })
  first.leave()
  await until(sim, () => shooter.arbiterId === arbiter.id)
  const verdict = shooter.hit(shooter.replicas.get(id))
  join().on('hit', () => {})
  expect(await settle(sim, verdict)).toEqual({ confirmed: true })
})
