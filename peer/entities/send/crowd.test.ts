import { expect, test } from 'vitest'
import { createSimulation } from '../../../sim/index.js'

const sampleAt = (timeMs, lane) => {
  const half = timeMs / 4000
  return {
    position: { x: timeMs / 500, y: 0, z: lane },
    velocity: { x: 2, y: 0, z: 0 },
    orientation: { x: 0, y: Math.sin(half), z: 0, w: Math.cos(half) },
    timeMs,
  }
}

function crowd() {
  const sim = createSimulation({ link: 'clean' })
  const [room, other] = [sim.join(), sim.join()]
  sim.run(2000)
  const entities = Array.from({ length: 300 }, (_, lane) => room.spawn(sampleAt(sim.now, lane)))
  const frame = () => {
    sim.run(20)
    for (const [lane, entity] of entities.entries()) entity.move(sampleAt(sim.now, lane))
  }
  return { sim, other, entities, frame }
}

test('in a crowd, a pose is the last sample whenever it is first read, and so are vectors that were kept', () => {
  const { sim, entities, frame } = crowd()
  const { position, orientation } = entities[299]
  for (let index = 0; index < 100; index++) {
    frame()
    const sample = sampleAt(sim.now, index)
    expect(position.x).toBe(sample.position.x)
    expect(orientation.y).toBeCloseTo(sample.orientation.y, 9)
    expect(entities[index].position).toEqual(sample.position)
    expect(entities[100 + index].poseAt().position.x).toBe(sample.position.x)
    expect(entities[index].angularVelocity.y).toBeCloseTo(0.5, 6)
  }
})

test('a crowd that is no longer moved comes to rest where each was last put', () => {
  const { sim, other, entities, frame } = crowd()
  for (let index = 0; index < 47; index++) frame()
  const { x } = sampleAt(sim.now, 0).position
  for (const entity of entities.splice(0, 20)) entity.despawn()
  sim.run(3000)
  other.update()
  expect(other.replicas.size).toBe(280)
  for (const { position } of other.replicas.values()) expect(position.x).toBeCloseTo(x, 2)
})
