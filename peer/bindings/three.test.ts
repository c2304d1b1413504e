import { Group, Object3D, Quaternion, Scene, Vector3 } from 'three'
import { describe, expect, test } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { bindObject, bindReplicas } from './three.js'

async function setUp() {
  const sim = createSimulation({ seed: 1, link: { delayMs: 20, jitterMs: 0, loss: 0 }, clocks: 'perfect' })
  const [a, b] = [sim.join(), sim.join()]
  await sim.advance(2000)
  const object = new Object3D()
  const entity = a.spawn({ position: object.position })
  const unbind = bindObject(object, entity)
  const scene = new Scene()
  const disposed = []
  const stop = bindReplicas(
    b,
    scene,
    () => new Object3D(),
    (drawn) => disposed.push(drawn),
  )
  const frames = async (count, frame = () => a.update(), frameMs = (_index) => 1000 / 60) => {
    for (let index = 0; index < count; index++) {
      await sim.advance(frameMs(index))
      frame()
      b.update()
      await Promise.resolve()
    }
  }
  await frames(10)
  return { sim, a, b, object, entity, unbind, scene, copy: scene.children[0], disposed, stop, frames }
}

const motionPdus = (room) => room.stats().sentPdus.position

describe('steady motion of a bound object is followed, and stays quiet,', () => {
  const jitteryMs = (index) => [8, 25, 17, 33, 12][index % 5]

  test.each(['before room.update', 'after room.update', 'in the ticker', 'in the ticker of a hidden tab'])(
    'when it is moved %s',
    async (when) => {
      const { a, object, copy, frames } = await setUp()
      const startMs = a.localTime()
      const xAt = (timeMs) => (20 * (timeMs - startMs)) / 1000
      const move = (timeMs = a.localTime()) => object.position.setX(xAt(timeMs))
      if (when.includes('ticker')) a.onStep((_dtS, timeMs) => move(timeMs), 50)
      const frame = () => {
        if (when.includes('before')) move()
        if (!when.includes('hidden')) a.update(a.localTime())
        if (when.includes('after')) move()
      }
      await frames(100, frame, jitteryMs)
      const before = motionPdus(a)
      await frames(300, frame, jitteryMs)
      expect(motionPdus(a) - before).toBeLessThanOrEqual(1)
      expect(Math.abs(copy.position.x - xAt(a.localTime()))).toBeLessThan(0.11)
    },
  )
})

test('an object that stops is not overshot by much', async () => {
  const { a, object, copy, frames } = await setUp()
  await frames(60, () => {
    object.position.x += 5 / 60
    a.update()
  })
  let furthest = 0
  await frames(60, () => {
    a.update()
    furthest = Math.max(furthest, copy.position.x)
  })
  expect(furthest).toBeLessThan(5.6)
  expect(copy.position.x).toBeCloseTo(5, 1)
})

test('poses are in world coordinates, whatever the parents on either side', async () => {
  const { object, scene, copy, frames } = await setUp()
  const parent = new Group().add(object)
  parent.position.set(10, 0, 0)
  parent.rotation.y = Math.PI / 2
  object.position.set(0, 0, 2)
  scene.position.set(0, 7, 0)
  scene.rotation.x = 1
  scene.scale.setScalar(3)
  await frames(120)
  expect(copy.getWorldPosition(new Vector3()).distanceTo(new Vector3(12, 0, 0))).toBeLessThan(0.01)
  expect(copy.getWorldQuaternion(new Quaternion()).angleTo(parent.quaternion)).toBeLessThan(0.02)
})

test('a change of owner turns both bindings around', async () => {
  const { b, object, entity, scene, copy, frames } = await setUp()
  const granted = b.requestOwnership(b.replicas.get(entity.id))
  await frames(60)
  expect(await granted).toBe(true)
  copy.position.y = 4
  await frames(120)
  expect(object.position.y).toBeCloseTo(4, 1)
  expect(scene.children).toEqual([copy])
})

test('an unbound object is no longer published', async () => {
  const { object, entity, unbind, frames } = await setUp()
  unbind()
  object.position.x = 9
  await frames(30)
  expect(entity.position.x).toBe(0)
})

test('objects come and go with spawn, visibility, despawn and stopping', async () => {
  const { a, b, entity, scene, copy, disposed, stop, frames } = await setUp()
  const viewpoint = new Vector3(100, 0, 0)
  b.configure({ visibility: { viewpoint, radius: 10 } })
  await frames(120)
  expect([scene.children, disposed]).toEqual([[], [copy]])
  viewpoint.x = 0
  a.spawn({ position: viewpoint })
  await frames(120)
  expect(scene.children).toHaveLength(2)
  entity.despawn()
  await frames(30)
  expect(scene.children).toHaveLength(1)
  stop()
  expect([scene.children.length, disposed.length]).toEqual([0, 3])
})

test('a hidden tab that is given an entity goes on from where that is', async () => {
  const { sim, a, b, object, entity, copy } = await setUp()
  for (const room of [a, b]) room.onStep(() => {})
  object.position.x = 5
  await sim.advance(2000)
  a.giveOwnership(entity, b.id)
  await sim.advance(2000)
  a.update()
  expect(entity.ownerId).toBe(b.id)
  expect([object.position.x, copy.position.x]).toEqual([expect.closeTo(5, 1), expect.closeTo(5, 1)])
})

test('a replica that is taken over and then despawned leaves the scene', async () => {
  const { sim, b, entity, scene, copy, disposed } = await setUp()
  const replica = b.replicas.get(entity.id)
  b.requestOwnership(replica)
  await sim.advance(1000)
  replica.despawn()
  await sim.advance(1000)
  expect([scene.children, disposed]).toEqual([[], [copy]])
})
