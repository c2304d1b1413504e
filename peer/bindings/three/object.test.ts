import { Group, Matrix4, Object3D, PerspectiveCamera, Quaternion, Scene, Vector3 } from 'three'
import { WebXRController } from 'three/src/renderers/webxr/WebXRController.js'
import { describe, expect, test } from 'vitest'
import { createSimulation } from '../../../sim/index.js'
import { bindObject, bindReplicas, bindXrReplicas, bindXrRig } from '../three.js'

const ORIGIN = { x: 0, y: 0, z: 0 }
const SEAT = new Vector3(0.5, 1, -1)

async function setUp() {
  const sim = createSimulation({ seed: 1, link: 'typical' })
  const [a, b] = [0, 1].map(() => ({
    room: sim.join({ threshold: 0.01 }),
    scene: new Scene(),
    drawn: new Map(),
  }))
  await sim.advance(3000)
  const startMs = sim.now
  /** `move` runs between `room.update()` and the render, and `look` sees what was rendered. */
  const play = async (seconds, move = (_t) => {}, look = () => {}) => {
    for (let frame = 0; frame < seconds * 60; frame++) {
      await sim.advance(1000 / 60)
      for (const { room } of [a, b]) room.update()
      move((sim.now - startMs) / 1000)
      for (const { scene } of [a, b]) scene.updateMatrixWorld()
      look()
      await Promise.resolve()
    }
  }
  return { sim, a, b, play }
}

function own({ room, scene }, spawn = {}, options = {}, object = new Object3D()) {
  const entity = room.spawn({ position: ORIGIN, ...spawn })
  if (!object.parent) scene.add(object)
  bindObject(object, entity, options)
  return { object, entity }
}

function drawOthers({ room, scene, drawn }, create = () => new Object3D(), options = {}) {
  bindReplicas(room, scene, ({ id }) => drawn.set(id, create()).get(id), undefined, options)
}

const matrixGap = (p, q) =>
  Math.max(...p.matrixWorld.elements.map((value, index) => Math.abs(value - q.matrixWorld.elements[index])))
const placeOn = (parent, child) =>
  new Vector3().setFromMatrixPosition(
    new Matrix4().copy(parent.matrixWorld).invert().multiply(child.matrixWorld),
  )

function drive(car, t) {
  car.position.set(40 * Math.sin(t / 2), 0, 40 * Math.cos(t / 2) - 40)
  car.rotation.y = t / 2
}

describe('the rendered matrix is the same on both nodes', () => {
  const cases = {
    'with matrixAutoUpdate off': (object) => Object.assign(object, { matrixAutoUpdate: false }),
    'when mirrored': (object) => object.scale.setZ(-1),
    'when mirrored with matrixAutoUpdate off': (object) =>
      Object.assign(object, { matrixAutoUpdate: false }).scale.set(2, -1, 1),
    'with a pivot': (object) => Object.assign(object, { pivot: new Vector3(1, 0, 2) }).scale.setScalar(2),
    'when flat': (object) => object.scale.setY(0),
  }
  test.each(Object.keys(cases))('%s', async (name) => {
    const { a, b, play } = await setUp()
    const model = new Object3D()
    cases[name](model)
    model.updateMatrix()
    const { object, entity } = own(a, {}, {}, model.clone())
    drawOthers(b, () => model.clone())
    await play(3, (t) => {
      object.position.x = Math.min(t, 1)
      object.rotation.set(Math.min(t, 1), 2.5 * Math.min(t, 1), 0)
      object.updateMatrix()
    })
    expect(matrixGap(object, b.drawn.get(entity.id))).toBeLessThan(0.02)
  })

  test('with a shared scale, under mirrored parents and with a world matrix of its own', async () => {
    const { a, b, play } = await setUp()
    a.scene.scale.set(-2, 2, 2)
    b.scene.scale.set(3, 3, -3)
    b.scene.rotation.x = 1
    const { object, entity } = own(a, {}, { scale: true })
    drawOthers(b, undefined, { scale: true })
    object.position.set(1, 2, 3)
    object.rotation.set(0.3, 1, 2)
    object.scale.set(1, -0.5, 2)
    await play(2)
    const manual = Object.assign(new Object3D(), { matrixWorldAutoUpdate: false })
    b.scene.add(manual)
    bindObject(manual, b.room.replicas.get(entity.id), { scale: true })
    await play(0.1)
    for (const copy of [b.drawn.get(entity.id), manual]) expect(matrixGap(object, copy)).toBeLessThan(0.02)
  })
})

test('scale and visible are shared from the first frame on request, and a scale of 0 keeps the turn', async () => {
  const { a, b, play } = await setUp()
  const options = { scale: true, visible: true }
  const model = Object.assign(new Object3D(), { visible: false })
  model.scale.setScalar(0)
  model.rotation.y = 1
  const { object, entity } = own(a, {}, options, model)
  const plain = own(a, {}, {}, model.clone())
  drawOthers(b, undefined, options)
  await play(2, undefined, () => {
    const copy = b.drawn.get(entity.id)
    if (copy) expect([copy.visible, copy.scale.x]).toEqual([false, 0])
  })
  const copy = b.drawn.get(entity.id)
  expect(copy.quaternion.angleTo(object.quaternion)).toBeLessThan(0.02)
  expect(b.drawn.get(plain.entity.id)).toMatchObject({ visible: true, scale: { x: 1 } })
  object.visible = true
  object.scale.set(1, 2, 3)
  await play(1)
  expect([copy.visible, ...copy.scale]).toEqual([true, 1, 2, 3])
  expect(() => bindObject(object, entity, { size: true } as never)).toThrow('size is unknown')
})

describe('a rider in a car that another node drives', () => {
  const seatings = {
    'entity.move': ({ entity }) => entity.move({ position: SEAT }),
    'the scene graph': ({ object }, car) => car.add(object) && object.position.copy(SEAT),
    'its position in the world': ({ object }, car) => object.position.copy(car.localToWorld(SEAT.clone())),
  }
  test.each(Object.keys(seatings))(
    'is seated by %s, stays there on both screens and is quiet',
    async (how) => {
      const { a, b, play } = await setUp()
      const rider = own(b, { preset: 'character' })
      const car = own(a)
      for (const node of [a, b]) drawOthers(node)
      await play(1)
      const [carCopy, riderCopy] = [b.drawn.get(car.entity.id), a.drawn.get(rider.entity.id)]
      rider.entity.attach(b.room.replicas.get(car.entity.id))
      seatings[how](rider, carCopy)
      await play(2, (t) => drive(car.object, t - 1))
      const causes = new Set()
      b.room.on('pdu', ({ cause }) => cause && causes.add(cause))
      await play(
        9,
        (t) => drive(car.object, t - 1),
        () => {
          expect(placeOn(carCopy, rider.object).distanceTo(SEAT)).toBeLessThan(1e-5)
          expect(placeOn(car.object, riderCopy).distanceTo(SEAT)).toBeLessThan(0.002)
        },
      )
      expect([...causes]).toEqual(['heartbeat'])
    },
  )
})

test('an own child walks on an own parent, and stays where it is when it changes parent or loses it', async () => {
  const { a, b, play } = await setUp()
  const [child, car, post] = [own(a), own(a), own(a)]
  drawOthers(b)
  child.entity.attach(car.entity)
  await play(1, (t) => {
    car.object.position.x = 10 * t
    child.object.position.z += 1 / 60
  })
  expect(child.object.position.distanceTo(new Vector3(10, 0, 1))).toBeLessThan(1e-6)
  await play(1 / 60, () => {
    car.object.position.x = 10.2
    child.entity.attach(post.entity)
    post.object.position.y = 0.1
  })
  await play(1, () => car.object.position.setX(50))
  post.entity.despawn()
  await play(2)
  for (const { position } of [child.object, b.drawn.get(child.entity.id)])
    expect(position.distanceTo(new Vector3(10.2, 0.1, 1))).toBeLessThan(0.01)
})

test('an attached object keeps its seat through a change of owner, on a world object too', async () => {
  const { a, b, play } = await setUp()
  a.room.addObject('lift')
  await play(1)
  const crate = own(a, { parent: a.room.objects.get('lift'), position: SEAT })
  drawOthers(b)
  a.room.animateObject('lift', { to: { x: 0, y: 9, z: 0 }, durationMs: 3000 })
  await play(1)
  a.room.giveOwnership(crate.entity, b.room.id)
  await play(3)
  expect(crate.entity.ownerId).toBe(b.room.id)
  for (const { position } of [crate.object, b.drawn.get(crate.entity.id)])
    expect(position.distanceTo(new Vector3(0.5, 10, -1))).toBeLessThan(0.002)
})

test('a WebXR head and hands stay on their rig, show while tracked, and end with it', async () => {
  const { a, b, play } = await setUp()
  const [rig, head] = [new Group(), new PerspectiveCamera()]
  const controllers = [new WebXRController(), new WebXRController()]
  const hands = controllers.map((controller) => controller.getGripSpace())
  const entity = a.room.spawn({ position: ORIGIN, preset: 'character' })
  expect(() => bindXrRig(rig, entity, { head, hands })).toThrow('head must be an Object3D that was added')
  a.scene.add(rig.add(head, ...hands))
  const shared = bindXrRig(rig, entity, { head, hands })
  bindXrReplicas(b.room, b.scene, (name, { id }) =>
    b.drawn.set(id, Object.assign(new Object3D(), { name })).get(id),
  )

  const inputSource = { handedness: 'left', gripSpace: {} }
  const matrix = new Matrix4().compose(SEAT, new Quaternion(0, 0.6, 0, 0.8), new Vector3(1, 1, 1)).elements
  const frame = { session: {}, getPose: () => ({ transform: { matrix } }) }
  controllers[1].connect(inputSource as never)
  head.position.y = 1.7
  await play(4, (t) => {
    drive(rig, Math.min(t, 2) / 10)
    controllers[1].update(inputSource as never, frame as never, {} as never)
  })
  const copies = [shared.head, ...shared.hands].map(({ id }) => b.drawn.get(id))
  expect(copies.map(({ name, visible }) => [name, visible])).toEqual([
    ['head', true],
    ['hand', false],
    ['hand', true],
  ])
  expect(Math.max(matrixGap(head, copies[0]), matrixGap(hands[1], copies[2]))).toBeLessThan(0.02)
  expect(b.room.replicas.get(shared.hands[1].id).channels.handedness).toBe('left')
  entity.despawn()
  await play(1)
  expect([a.room.owned.size, b.scene.children]).toEqual([0, []])
})
