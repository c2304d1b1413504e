import { BoxGeometry, Group, Line, Mesh, SphereGeometry } from 'three'
import { expect, test } from 'vitest'
import { bindObject } from '../bindings/three.js'
import { apart, createScene, degreesApart, vec, yaw } from './testing/scene.js'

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

test('bindObject measures the meshes, also those that load later, and leaves a radius that was given', () => {
  const { entity, owner, play } = createScene({ position: vec() })
  const model = new Group().add(new Mesh(new SphereGeometry(0.5)), new Line(new BoxGeometry(99, 99, 99)))
  model.scale.setScalar(2)
  model.position.set(40, 0, 0)
  bindObject(model, entity)
  expect(entity.settings.radius).toBeCloseTo(1)

  const wing = new Mesh(new SphereGeometry(1))
  wing.position.z = 3
  model.add(wing)
  play(3, () => owner.update())
  expect(entity.settings.radius).toBeCloseTo(8)

  const given = owner.spawn({ position: vec(), radius: 0.25 })
  bindObject(model, given)
  expect(given.settings.radius).toBe(0.25)
})
