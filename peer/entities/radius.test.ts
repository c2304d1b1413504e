import { BoxGeometry, Group, Line, Mesh, SphereGeometry } from 'three'
import { expect, test } from 'vitest'
import { bindObject } from '../bindings/three.js'
import { apart, createScene, degreesApart, FRAME_MS, vec, yaw } from './testing/scene.js'

/** The owner's worst errors, while the entity sways and turns unpredictably. */
function worstErrors(settings, swayM: number) {
  const { entity, play, sim, owner } = createScene({ position: vec(), ...settings })
  const worst = { surfaceM: 0, degrees: 0 }
  play(20, (t) => {
    const orientation = yaw(80 * Math.sin(2 * t) + 30 * Math.sin(5.3 * t))
    const position = vec(swayM * Math.sin(3.1 * t))
    entity.move({ position, orientation, timeMs: owner.localTime() })
    sim.run(0)
    const shadow = entity.shadowAt(owner.localTime())
    const degrees = degreesApart(shadow.orientation, orientation)
    const turnedM = (settings.radius * degrees * Math.PI) / 180
    worst.surfaceM = Math.max(worst.surfaceM, apart(shadow.position, position) + turnedM)
    worst.degrees = Math.max(worst.degrees, degrees)
  })
  return worst
}

test('with a radius, the threshold bounds the error of the surface', () => {
  const { surfaceM } = worstErrors({ radius: 3 }, 1)
  expect(surfaceM).toBeLessThan(0.1001)
  expect(surfaceM).toBeGreaterThan(0.08)
})

test('a tiny body is turned wrongly by 15° at most', () => {
  const { degrees } = worstErrors({ radius: 0.01 }, 0)
  expect(degrees).toBeLessThan(15.01)
  expect(degrees).toBeGreaterThan(12)
})

test('an angle threshold that is set stands, whatever the radius', () => {
  const { degrees, surfaceM } = worstErrors({ radius: 3, angleThreshold: Math.PI / 18 }, 1)
  expect(degrees).toBeLessThan(10.01)
  expect(surfaceM).toBeGreaterThan(0.4)
})

test('a radius that is no length is refused by name', () => {
  const { entity } = createScene({ position: vec() })
  for (const radius of [-1, Number.NaN, '2'])
    expect(() => entity.configure({ radius })).toThrow('radius must be')
})

test('bindObject measures the meshes, also those that load later, and leaves a radius that was given', async () => {
  const { entity, owner, sim } = createScene({ position: vec() })
  const model = new Group().add(new Mesh(new SphereGeometry(0.5)), new Line(new BoxGeometry(99, 99, 99)))
  model.scale.setScalar(2)
  model.position.set(40, 0, 0)
  bindObject(model, entity)
  expect(entity.settings.radius).toBeCloseTo(1)

  const wing = new Mesh(new SphereGeometry(1))
  wing.position.z = 3
  model.add(wing)
  for (let frame = 0; frame < 30; frame++) {
    owner.update()
    await sim.advance(100)
  }
  expect(entity.settings.radius).toBeCloseTo(8)

  const given = owner.spawn({ position: vec(), radius: 0.25 })
  bindObject(model, given)
  expect(given.settings.radius).toBe(0.25)
})

/** The PDUs of a body of 1 m in 30 s, and the worst error of its surface, with so many other entities on its node. */
function fly(sampleAt, settings = {}, others = 0) {
  const { sim, owner, entity, now } = createScene({ ...sampleAt(0), radius: 1, ...settings })
  for (let index = 0; index < others; index++) owner.spawn({ position: vec(index) })
  let [pdus, worstM] = [0, 0]
  owner.on('pdu', (pdu) => (pdus += Number(pdu.entity === entity)))
  while (now() < 30) {
    sim.run(FRAME_MS)
    const sample = sampleAt(now())
    entity.move({ ...sample, timeMs: owner.localTime() })
    sim.run(0)
    const shadow = entity.shadowAt()
    const turnedM = (degreesApart(shadow.orientation, sample.orientation) * Math.PI) / 180
    worstM = Math.max(
      worstM,
      apart(shadow.position, sample.position) + turnedM,
      degreesApart(entity.orientation, sample.orientation) - 1e-3,
    )
  }
  return { pdus, worstM }
}

test('a wobble is learnt, and costs fewer PDUs than its true angular velocity does', () => {
  const wobble = (t) => ({ position: vec(), orientation: yaw(20 * t + 12 * Math.sin(9 * t)) })
  expect(fly(wobble).pdus).toBeLessThan(0.8 * fly(wobble, { predictor: 'second-order' }).pdus)
})

test('a steady spin costs next to nothing, and a snap to a new heading is not taken for one', () => {
  expect(fly((t) => ({ position: vec(), orientation: yaw(200 * t) })).pdus).toBeLessThan(8)
  const snaps = (t) => ({ position: vec(t), orientation: yaw(25 * Math.floor(t)) })
  expect(fly(snaps).pdus).toBeLessThan(36)
})

test('a body among hundreds keeps to its threshold, for about as many PDUs as with a hundred', () => {
  const slalom = (t) => ({
    position: vec(8 * t, 0, 4 * Math.sin(1.1 * t)),
    velocity: vec(8, 0, 4.4 * Math.cos(1.1 * t)),
    orientation: yaw(-30 * Math.cos(1.1 * t) + 9 * Math.sin(2.9 * t)),
  })
  const [some, crowd] = [100, 300].map((others) => fly(slalom, {}, others))
  expect(crowd.worstM).toBeLessThan(0.1001)
  expect(crowd.pdus).toBeLessThan(1.25 * some.pdus)
})
