import { expect, test } from 'vitest'
import { gap, Yard } from '../testing/yard.js'

const AVATAR = { avatar: true, ball: true, massKg: 100 }
const GRIP = { x: 0, y: 0, z: 1.5 }

/** Node b has a hand, given by positions only, and picks up a's crate with it. */
async function pickedUp() {
  const yard = await Yard.open()
  const crate = yard.spawn(yard.a, 'crate', { x: 0, y: 0.5, z: 1 })
  const hand = yard.b.room.spawn({ position: { x: 0, y: 2, z: 0 }, preset: 'character' })
  await yard.run(2)
  const held = yard.find(yard.b, 'crate')
  const granted = held.shared.pickUp(hand, { position: GRIP })
  await yard.run(2)
  expect(await granted).toBe(true)
  return { yard, crate, held, hand }
}

test('a body in a hand is on it on both nodes, sends nothing, and cannot be taken', async () => {
  const { yard, crate, held, hand } = await pickedUp()
  const causes = []
  yard.b.room.on('pdu', ({ entity, cause }) => entity === held.entity && causes.push(cause))
  const grip = ({ position }) => ({ ...position, z: position.z + GRIP.z })
  await yard.run(4, (t) => {
    const drawnHand = yard.a.room.replicas.get(hand.id)
    expect(gap(held.shared.position, grip(hand))).toBeLessThan(1e-6)
    expect(gap(crate.shared.position, grip(drawnHand))).toBeLessThan(0.002)
    expect(gap(held.body.translation(), grip(hand))).toBeLessThan(0.01)
    expect(gap(crate.body.translation(), grip(drawnHand))).toBeLessThan(0.15)
    hand.move({ position: { x: 2 - 2 * Math.cos(t), y: 2, z: 0 } })
  })
  expect(causes.filter((cause) => cause !== 'heartbeat')).toEqual([])
  expect(await crate.shared.pickUp(yard.a.room.spawn({ position: GRIP }))).toBe(false)
})

test('it is thrown with the hand’s velocity, and lands in the same place on both nodes', async () => {
  const { yard, crate, held, hand } = await pickedUp()
  await yard.run(0.5, (t) => hand.move({ position: { x: 6 * t, y: 2 + 2 * t, z: 0 } }))
  held.shared.throw({ x: 0, y: 1, z: 0 })
  expect(gap(held.body.linvel(), { x: 6, y: 3, z: 0 })).toBeLessThan(0.1)
  await yard.run(8)
  expect([crate.entity.parent, yard.a.room.isLocked(crate.entity)]).toEqual([undefined, false])
  // It leaves at x = 2.9 m, and flies for a second.
  expect(held.body.translation().x).toBeGreaterThan(8.5)
  expect(gap(crate.body.translation(), held.body.translation())).toBeLessThan(0.02)
})

test('it falls and is free when the hand despawns', async () => {
  const { yard, crate, hand } = await pickedUp()
  hand.despawn()
  await yard.run(4)
  expect(gap(crate.body.translation(), { x: 0, y: 0.5, z: 1.5 })).toBeLessThan(0.05)
  expect(yard.a.room.isLocked(crate.entity)).toBe(false)
})

test('a drop before the ledger has answered calls the picking up off, and a bad grip is named', async () => {
  const { yard, held, hand } = await pickedUp()
  held.shared.drop()
  const granted = held.shared.pickUp(hand)
  held.shared.drop()
  await yard.run(2)
  expect([await granted, held.entity.parent]).toEqual([false, undefined])
  await expect(held.shared.pickUp(hand, { position: { ...GRIP, x: Number.NaN } })).rejects.toThrow(
    'position.x',
  )
})

test.each(['an entity', 'a world object'])(
  'a body that is attached to %s is simulated in the world',
  async (kind) => {
    const yard = await Yard.open()
    const pose = { position: { x: 5, y: 0, z: 0 }, orientation: { x: 0, y: 0.6, z: 0, w: 0.8 } }
    const ball = yard.spawn(yard.a, 'ball', { x: 1, y: 3, z: 2 }, AVATAR)
    yard.a.room.addObject('deck', pose)
    await yard.run(0.5)
    ball.entity.attach(kind === 'an entity' ? yard.a.room.spawn(pose) : yard.a.room.objects.get('deck'))
    await yard.run(4)
    for (const { body, entity } of [ball, yard.find(yard.b, 'ball')])
      for (const position of [body.translation(), entity.position])
        expect(gap(position, { x: 1, y: 0.5, z: 2 })).toBeLessThan(0.02)
  },
)
