import { Quaternion, Vector3 } from 'three'
import { describe, expect, test } from 'vitest'
import { createSimulation } from '../../../sim/index.js'
import { followBySnapping, followWithForces } from '../rapier.js'
import { closeGap } from '../testing/scenarios.js'
import { addBody, createWorld, gap, RAPIER, TYPICAL_LINK } from '../testing/yard.js'

const AT = { x: 0, y: 3, z: 0 }

/** An entity on one node, and on another a body that follows it from `from`. */
async function setUp({ from = AT, spawn = {}, follow = followWithForces, options = undefined } = {}) {
  const sim = createSimulation({ seed: 1, link: { ...TYPICAL_LINK, loss: 0 } })
  const [owner, other] = [sim.join(), sim.join()]
  await sim.advance(3000)
  const entity = owner.spawn({ position: AT, ...spawn })
  await sim.advance(200)
  const replica = other.replicas.get(entity.id)
  const world = createWorld()
  const body = addBody(world, from)
  const follower = follow(body, replica, options)
  const run = async (seconds, eachStep = (_elapsedS) => {}) => {
    for (let step = 1; step <= seconds * 60; step++) {
      await sim.advance(1000 / 60)
      follower.step(1 / 60)
      world.step()
      other.update()
      eachStep(step / 60)
    }
  }
  return { entity, replica, world, body, follower, run }
}

describe('a gap of 1 m closes to 2 cm', () => {
  const cases = [0.1, 1000].flatMap((massKg) =>
    [25, 60, 120].flatMap((stepsPerS) => [0, 10, 80].map((speed) => ({ massKg, stepsPerS, speed }))),
  )
  test.each([
    ...cases,
    { massKg: 10, stepsPerS: 60, speed: 80, offset: 'aside' },
    { massKg: 10, stepsPerS: 25, speed: 0, offset: 'below' },
    { massKg: 10, stepsPerS: 120, speed: 10, stepsPerFrame: 4 },
    { massKg: 10, stepsPerS: 25, speed: 10, stepsPerFrame: 4 },
    { massKg: 10, stepsPerS: 25, speed: 80, stepsPerFrame: 4 },
    { massKg: 10, stepsPerS: 60, speed: 80, stepsPerFrame: 2 },
  ])('%o', async (gapCase) => {
    const { closedAfterS, overshootM, placements } = await closeGap(gapCase)
    expect(closedAfterS).toBeLessThan(gapCase.speed === 0 ? 3 : 1)
    expect(overshootM).toBeLessThan(0.02)
    expect(placements).toBe(0)
  })
})

describe('followWithForces', () => {
  test('holds a body in the air with no sag, lets it sleep, and wakes it when the replica moves', async () => {
    const { entity, body, run } = await setUp({ from: { ...AT, x: 0.5 } })
    await run(6)
    expect(gap(body.translation(), AT)).toBeLessThan(0.003)
    expect(body.isSleeping()).toBe(true)
    await run(2, (t) => entity.move({ position: { ...AT, z: t }, velocity: { x: 0, y: 0, z: 1 } }))
    expect(body.translation().z).toBeCloseTo(2, 1)
  })

  test('keeps up with a spinning replica, though the body is damped and its mass is off centre', async () => {
    const spawn = {
      velocity: { x: 20, y: 0, z: 0 },
      angularVelocity: { x: 1, y: 2, z: 0 },
      coast: true,
      predictor: 3,
    }
    const { replica, world, body, follower, run } = await setUp({ spawn })
    world.createCollider(RAPIER.ColliderDesc.ball(0.3).setTranslation(1, 0, 0).setMass(10), body)
    body.setLinearDamping(1)
    body.setAngularDamping(1)
    await run(2)
    expect(gap(body.translation(), replica.position)).toBeLessThan(0.02)
    expect(
      new Quaternion().copy(body.rotation()).angleTo(new Quaternion().copy(replica.orientation)),
    ).toBeLessThan(0.02)
    expect(follower.placements).toBe(0)
  })

  test('stays on a fast replica while the room clock is corrected', async () => {
    const sim = createSimulation({ seed: 1, link: TYPICAL_LINK })
    const [owner, other] = [sim.join(), sim.join({ clock: { driftPpm: 100 } })]
    await sim.advance(3000)
    const velocity = { x: 80, y: 0, z: 0 }
    const { id } = owner.spawn({ position: AT, velocity, coast: true })
    await sim.advance(2000)
    const replica = other.replicas.get(id)
    const world = createWorld(false)
    const body = addBody(world, replica.poseAt().position)
    body.setLinvel(velocity, true)
    const follower = followWithForces(body, replica)
    const offsets = []
    for (let step = 0; step < 1500; step++) {
      await sim.advance(1000 / 60)
      follower.step(1 / 60)
      world.step()
      offsets.push(other.now() - other.localTime())
      expect(gap(body.translation(), replica.poseAt().position)).toBeLessThan(0.02)
    }
    expect(Math.max(...offsets) - Math.min(...offsets)).toBeGreaterThan(1)
  })

  test('pushes with the force that the law gives', async () => {
    const { follower } = await setUp({ from: { ...AT, x: 1 } })
    follower.step(1e-5)
    expect(follower.force.x).toBeCloseTo(-10 * 22.5 * 3, 0)
  })

  test('knocks local bodies out of the way', async () => {
    const { world, run } = await setUp({ spawn: { velocity: { x: 3, y: 0, z: 0 }, coast: true } })
    const ball = addBody(world, { ...AT, x: 3 }, { massKg: 1, ball: true })
    ball.setGravityScale(0, true)
    await run(2)
    expect(ball.linvel().x).toBeGreaterThan(2)
  })

  test('lets a local body roll over it while it rests', async () => {
    const onFloor = { x: 0, y: 0.5, z: 0 }
    const { world, body, run } = await setUp({ from: onFloor, spawn: { position: onFloor } })
    const ball = addBody(world, { x: -0.45, y: 1.5, z: 0 }, { massKg: 5, ball: true })
    await run(4, () => {
      ball.setLinvel({ x: 0.2, y: ball.linvel().y, z: 0 }, true)
      expect(gap(body.translation(), onFloor)).toBeLessThan(0.02)
      expect(ball.translation().y).toBeGreaterThan(1.47)
    })
    expect(ball.translation().x).toBeGreaterThan(0.2)
  })

  test('is stopped by a wall, and then placed behind it', async () => {
    const { world, body, follower, run } = await setUp({ from: { ...AT, x: -3 } })
    world.createCollider(RAPIER.ColliderDesc.cuboid(0.25, 10, 10).setTranslation(-1.5, 0, 0))
    await run(1)
    expect(body.translation().x).toBeCloseTo(-2.25, 1)
    await run(1)
    expect(gap(body.translation(), AT)).toBeLessThan(0.01)
    expect(follower.placements).toBe(1)
  })

  test.each([
    ['on the floor, though its replica has overshot into it', 0.5, 0.25, 0.5],
    ['well below, if its replica is there', 3, 1, 1],
  ])('places a stuck body %s', async (_, bodyY, replicaY, placedY) => {
    const spawn = { position: { x: 0, y: replicaY, z: 0 }, velocity: { x: 0, y: 0, z: 0.5 }, coast: true }
    const { world, body, follower, run } = await setUp({ from: { x: -3, y: bodyY, z: 0 }, spawn })
    world.createCollider(RAPIER.ColliderDesc.cuboid(0.25, 10, 10).setTranslation(-1.5, 0, 0))
    // A ledge keeps the higher body up.
    world.createCollider(RAPIER.ColliderDesc.cuboid(1, 0.1, 10).setTranslation(-2.75, bodyY - 0.6, 0))
    const placed = []
    await run(3, () => {
      if (follower.placements > 0) placed.push(body.translation())
    })
    expect(placed[0].x).toBeCloseTo(0, 1)
    for (const { y } of placed) expect(y).toBeCloseTo(placedY, 1)
  })

  test('places a teleported body, with no step in between', async () => {
    const { entity, body, run } = await setUp()
    await run(0.5)
    entity.teleport({ position: { ...AT, x: 2 } })
    const seen = new Set()
    await run(0.5, () => seen.add(Math.abs(body.translation().x).toFixed(2)))
    expect([...seen]).toEqual(['0.00', '2.00'])
  })

  test('gives the body its own weight back when the entity is gone', async () => {
    const { entity, body, run } = await setUp()
    body.setGravityScale(2, true)
    await run(0.2)
    entity.despawn()
    await run(2)
    expect(body.gravityScale()).toBe(2)
    expect(body.translation().y).toBeCloseTo(0.5, 1)
  })

  test('takes gains for each body, live, and refuses those that cannot work', async () => {
    const { body, follower, run } = await setUp({ from: { ...AT, x: 1 }, options: { velocityGain: 10 } })
    await run(1)
    expect(body.translation().x).toBeGreaterThan(0.4)
    follower.configure({ velocityGain: undefined })
    await run(1.5)
    expect(body.translation().x).toBeLessThan(0.02)
    expect(() => follower.configure({ positionGain: 60 })).toThrow('the largest allowed is 50')
    expect(() => follower.step(0.2)).toThrow('the largest allowed is 14.14')
    expect(() => follower.step(16.7)).toThrow('a number of seconds such as 1 / 60, got 16.7')
  })
})

test('followBySnapping puts the body on the shadow in one step', async () => {
  const spawn = { velocity: new Vector3(5, 0, 0), coast: true }
  const { replica, body, run } = await setUp({ from: { ...AT, z: 4 }, spawn, follow: followBySnapping })
  await run(1, () => expect(gap(body.translation(), replica.shadowAt().position)).toBeLessThan(0.001))
})
