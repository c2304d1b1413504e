import { expect, test } from 'vitest'
import { createRandom } from '../../../sim/random.js'
import { createScene, vec, yaw } from '../testing/scene.js'

test('update draws every replica as poseAt does, while entities come and go', () => {
  const { owner, viewer, play } = createScene({ position: vec() }, {}, { link: 'typical' })
  const random = createRandom('churn')
  const live = new Map()
  let compared = 0
  play(
    4,
    (t) => {
      if (random() < 0.6) live.set(owner.spawn({ position: vec() }), random())
      for (const [entity, phase] of live) {
        const position = vec(Math.sin(3 * t + 9 * phase), 0, 3 * phase * Math.cos(2 * t))
        entity.move({
          position,
          orientation: phase < 0.5 ? yaw(90 * Math.sin(t * Math.floor(8 * phase))) : undefined,
        })
        if (random() > 0.01) continue
        entity.despawn()
        live.delete(entity)
      }
    },
    () => {
      for (const replica of viewer.replicas.values()) {
        const { position, velocity, orientation, angularVelocity } = replica
        const drawn = JSON.stringify({ position, velocity, orientation, angularVelocity })
        if (drawn !== JSON.stringify(replica.poseAt()))
          expect.unreachable(`${replica.id} was drawn at ${drawn}`)
        compared += 1
      }
    },
  )
  expect(compared).toBeGreaterThan(5000)
})
