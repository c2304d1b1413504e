import { describe, expect, test } from 'vitest'
import { pushThroughPile, standStack } from '../testing/scenarios.js'
import { cornerGap, drive, gap, Yard } from '../testing/yard.js'

const AVATAR = { avatar: true, ball: true, massKg: 100 }
const onFloor = (x, z = 0) => ({ x, y: 0.5, z })

test('a stack of five stands for 60 s on another node, asleep and sending only heartbeats', async () => {
  const { yard, worstM, asleep } = await standStack(60, 25)
  expect(worstM).toBeLessThan(0.02)
  expect(asleep).toBe(true)

  const before = yard.a.room.stats().sentPdus
  await yard.run(16)
  expect(yard.a.room.stats().sentPdus).toEqual({ ...before, heartbeat: before.heartbeat + 10 })
})

test('two nodes push through a pile of 50 and agree on where it lies', async () => {
  const outcome = await pushThroughPile(1)
  expect(outcome).toMatchObject({ cameThrough: true, awake: 0, disputed: 0 })
  expect(outcome.restGapM).toBeLessThan(0.02)
  expect(outcome.handovers).toBeGreaterThan(5)
  expect(outcome.mostHandovers).toBeLessThanOrEqual(6)
})

test('a crate that lies still for its new owner is followed again by its last', async () => {
  const yard = await Yard.open()
  const crate = yard.spawn(yard.a, 'crate', onFloor(0))
  await yard.run(3)
  void yard.find(yard.b, 'crate').shared.grab()
  await yard.run(1)
  crate.body.setTranslation(onFloor(0.3), true)
  await yard.run(5)
  expect(cornerGap(crate.body, yard.find(yard.b, 'crate').body)).toBeLessThan(0.02)
})

describe('ownership', () => {
  async function crateBetweenAvatars() {
    const yard = await Yard.open()
    const crate = yard.spawn(yard.a, 'crate', onFloor(0))
    const left = yard.spawn(yard.a, 'left', onFloor(-4), AVATAR)
    const right = yard.spawn(yard.b, 'right', onFloor(2), AVATAR)
    await yard.run(3)
    const owners = []
    yard.a.room.on('owner', (entity) => owners.push(entity.ownerId))
    return { yard, crate, followed: yard.find(yard.b, 'crate'), left, right, owners }
  }

  test('passes on contact, and the body moves before the ledger has answered', async () => {
    const { yard, crate, followed, right, owners } = await crateBetweenAvatars()
    let earlyM = 0
    await yard.run(1.2, () => {
      drive(right.body, -2, 0)
      if (!followed.entity.isMine) earlyM = -followed.body.translation().x
    })
    await yard.run(4)
    expect(owners).toEqual([yard.b.room.id])
    expect(earlyM).toBeGreaterThan(0.1)
    expect(crate.body.translation().x).toBeLessThan(-1)
    expect(cornerGap(crate.body, followed.body)).toBeLessThan(0.02)
    expect([crate.body.gravityScale(), followed.body.gravityScale()]).toEqual([0, 1])
  })

  test.each([7, 20])('passes on a blow at %d m/s, which sends the body flying', async (speed) => {
    const { yard, right, owners } = await crateBetweenAvatars()
    await yard.run(1.5 / speed, () => drive(right.body, -speed, 0))
    await yard.run(0.4, () => drive(right.body, 0, 0))
    expect(owners).toEqual([yard.b.room.id])
  })

  test('passes for the near end of a long row, and the whole row moves', async () => {
    const yard = await Yard.open()
    const names = [0, 1, 2, 3, 4, 5].map((index) => `crate ${index}`)
    names.forEach((name, index) => void yard.spawn(yard.a, name, onFloor(1.01 * index)))
    const pusher = yard.spawn(yard.b, 'pusher', onFloor(-3), AVATAR)
    await yard.run(3)
    await yard.run(2, () => drive(pusher.body, 3, 0))
    const crates = names.map((name) => yard.find(yard.b, name))
    expect(crates.map(({ entity }) => entity.isMine)).toEqual([true, true, false, false, false, false])
    for (const [index, { body }] of crates.entries())
      expect(body.translation().x).toBeCloseTo(pusher.body.translation().x + index + 1, 0)
  })

  test('passes to the node whose thrown ball strikes', async () => {
    const { yard, owners } = await crateBetweenAvatars()
    const ball = yard.spawn(yard.b, 'ball', onFloor(0, 5), { ball: true })
    drive(ball.body, 0, -10)
    await yard.run(1)
    expect(owners).toEqual([yard.b.room.id])
  })

  test('does not flap while two nodes push the same crate', async () => {
    const { yard, left, right, owners } = await crateBetweenAvatars()
    await yard.run(10, () => {
      drive(left.body, 2, 0)
      drive(right.body, -2, 0)
    })
    expect(owners.length).toBeGreaterThan(0)
    expect(owners.length).toBeLessThanOrEqual(3)
  })

  test('passes on a grab, which holds against contact and other grabs until it is dropped', async () => {
    const { yard, crate, followed, left, owners } = await crateBetweenAvatars()
    const grabbed = followed.shared.grab()
    await yard.run(1)
    expect(await grabbed).toBe(true)
    expect(await crate.shared.grab()).toBe(false)
    await yard.run(2, () => drive(left.body, 2, 0))
    expect(owners).toEqual([yard.b.room.id])

    followed.shared.drop()
    await yard.run(1)
    const regained = crate.shared.grab()
    await yard.run(1)
    expect(await regained).toBe(true)
  })

  test('goes to one of two nodes that grab at once, and the other follows again', async () => {
    const { yard, followed } = await crateBetweenAvatars()
    const third = yard.join()
    await yard.run(4)
    const rivals = [followed, yard.find(third, 'crate')]
    const grabs = Promise.all(rivals.map(({ shared }) => shared.grab()))
    await yard.run(2)
    expect((await grabs).toSorted()).toEqual([false, true])
    expect(rivals.map(({ shared }) => shared.isLocal)).toEqual(await grabs)
  })

  test('that the ledger is slow to pass leaves a falling body on the floor', async () => {
    const { yard, crate, followed } = await crateBetweenAvatars()
    crate.body.setTranslation({ x: 0, y: 2, z: 5 }, true)
    await yard.run(0.2)
    void followed.shared.grab()
    while (crate.entity.isMine) await yard.run(1 / 60)
    yard.sim.setLink(yard.a.room, yard.b.room, { loss: 1 })
    await yard.run(4, () => {
      for (const { body } of [crate, followed]) expect(body.translation().y).toBeGreaterThan(0.3)
    })
  })

  test('of an avatar never passes', async () => {
    const { yard, right } = await crateBetweenAvatars()
    expect(await yard.find(yard.a, 'right').shared.grab()).toBe(false)
    expect(right.entity.isMine).toBe(true)
  })
})

test('a snapped body is drawn on the smooth path', async () => {
  const yard = await Yard.open()
  const owned = yard.spawn(yard.a, 'ball', onFloor(0), { ball: true, correction: 'snapping' })
  await yard.run(2)
  const { body, shared, entity } = yard.find(yard.b, 'ball')
  let apartM = 0
  drive(owned.body, 6, 0)
  await yard.run(1, () => {
    apartM = Math.max(apartM, gap(shared.position, body.translation()))
    expect(gap(shared.position, entity.position)).toBeLessThan(0.01)
  })
  expect(apartM).toBeGreaterThan(0.1)
})

test('a body is out of the way while its entity is beyond the visibility radius', async () => {
  const yard = await Yard.open()
  const owned = yard.spawn(yard.a, 'crate', onFloor(0))
  await yard.run(1)
  const { body } = yard.find(yard.b, 'crate')
  const viewpoint = { x: 90, y: 0, z: 0 }
  yard.b.room.configure({ visibility: { viewpoint, radius: 20 } })
  await yard.run(2)
  expect(body.isEnabled()).toBe(false)

  owned.body.setTranslation(onFloor(3), true)
  await yard.run(1)
  viewpoint.x = 0
  await yard.run(2)
  expect(body.isEnabled()).toBe(true)
  expect(cornerGap(body, owned.body)).toBeLessThan(0.02)
})

test('a body that is removed from its world is no longer shared', async () => {
  const yard = await Yard.open()
  const { body, entity } = yard.spawn(yard.a, 'crate', { x: 0, y: 50, z: 0 })
  await yard.run(1)
  yard.a.world.removeRigidBody(body)
  const { y } = entity.position
  await yard.run(1)
  expect(entity.position.y).toBe(y)
})

test('a grab ends with the sharing', async () => {
  const yard = await Yard.open()
  const { shared } = yard.spawn(yard.a, 'crate', onFloor(0))
  shared.grab()
  await yard.run(1)
  shared.unshare()
  await yard.run(1)
  const grabbed = yard.find(yard.b, 'crate').shared.grab()
  await yard.run(1)
  expect(await grabbed).toBe(true)
})
