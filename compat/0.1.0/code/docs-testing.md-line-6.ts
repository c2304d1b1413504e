import assert from 'node:assert'
import { createSimulation } from 'reckon-mesh/sim'

const sim = createSimulation({ seed: 1, link: 'typical' })
const [a, b] = [sim.join(), sim.join()] // real rooms, at once
const ball = a.spawn({ position: { x: 0, y: 0, z: 0 } })
await sim.advance(2000)
assert.ok(b.replicas.has(ball.id))

sim.crash(a)
await sim.advance(6000)
assert.ok(b.replicas.get(ball.id)?.frozen)
