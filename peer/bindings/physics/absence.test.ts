import { describe, expect, test } from 'vitest'
import { createSimulation } from '../../../sim/index.js'
import { type ShareOptions, sharePhysics } from '../rapier.js'
import { at } from '../testing/pitch.js'
import { addBody, createWorld, gap, RAPIER } from '../testing/yard.js'

const WALL_M = 10

/** Three nodes with a body between two walls. The second node has just set it going. */
async function launch(
  velocity,
  { ball = true, height = 0.5, ...options }: { ball?: boolean; height?: number } & ShareOptions = {},
) {
  const sim = createSimulation({ link: 'typical', seed: 6 })
  const strays = { outsideM: 0 }
  const nodes = [sim.join(), sim.join(), sim.join()].map((room) => {
    const world = createWorld()
    for (const side of [-1, 1])
      world.createCollider(RAPIER.ColliderDesc.cuboid(1, 50, 50).setTranslation(side * (WALL_M + 1), 0, 0))
    const body = addBody(world, at(0, 0.5), { ball })
    if (ball) body.collider(0).setRestitution(0.9)
    const physics = sharePhysics(world)
    const shared = physics.share(body, room.declare('body', { position: at(0, 0.5) }), options)
    room.onStep((dtS, timeMs) => {
      physics.step(dtS, timeMs)
      const { x, y } = shared.position
      strays.outsideM = Math.max(strays.outsideM, Math.abs(x) - WALL_M, -y)
    })
    return { room, body, shared }
  })
  await sim.advance(2000)
  const { room, body, shared } = nodes[1]
  void room.requestOwnership(shared.entity)
  await sim.advance(500)
  body.setTranslation(at(0, height), true)
  body.setLinvel(velocity, true)
  shared.touch()
  await sim.advance(600)
  return { sim, nodes, owner: room, strays }
}

describe.each(['crashes', 'sleeps'])('when its owner %s', (fault) => {
  test.each([
    ['a fast ball', at(12), {}],
    ['a slow ball', at(4.5), {}],
    ['a falling crate', at(), { ball: false, height: 4 }],
    ['a falling crate that is held', at(), { ball: false, height: 4, held: true }],
  ])('%s plays on inside its walls', async (_, velocity, { held, ...options }) => {
    const { sim, nodes, owner, strays } = await launch(velocity, options)
    if (held) void nodes[1].shared.grab()
    await sim.advance(held ? 120 : 0)
    if (fault === 'crashes') sim.crash(owner)
    else sim.sleep(owner, 8000)
    await sim.advance(11_000)
    const [first, ...others] = nodes.filter(({ room }) => fault === 'sleeps' || room !== owner)
    expect(strays.outsideM).toBe(0)
    for (const { shared } of others) expect(gap(shared.position, first.shared.position)).toBeLessThan(0.3)
    // A ball has come back from the wall.
    expect(first.shared.position.x).toBeLessThan(WALL_M - 1)
  })
})

test('a body that snaps is adopted where its owner left it', async () => {
  const { sim, nodes, owner } = await launch(at(4.5), { correction: 'snapping' })
  sim.crash(owner)
  await sim.advance(8000)
  for (const { shared } of [nodes[0], nodes[2]]) expect(shared.position.x).toBeLessThan(WALL_M)
})

test('a ball flies on when room time leaps', async () => {
  const { sim, nodes, strays } = await launch(at(12))
  const [host] = nodes
  const saving = host.room.save()
  await sim.advance(300)
  void host.room.load({ ...(await saving), timeMs: 300_000 })
  await sim.advance(3000)
  expect(host.room.now()).toBeGreaterThan(300_000)
  expect(strays.outsideM).toBe(0)
  for (const { shared } of nodes) expect(gap(shared.position, host.shared.position)).toBeLessThan(0.3)
})
