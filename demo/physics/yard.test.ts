import { expect, test } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { createWorld } from './bodies.js'
import { BALL_RADIUS_M, HALF_WIDTH_M, HOMES, PUSHER } from './layout.js'
import { Player } from './player.js'
import { Yard } from './yard.js'

const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z)
const looseOf = ({ yard }) => [...yard.pieces.values()].filter(({ shape }) => shape !== 'pusher')

function createRoom() {
  const sim = createSimulation({ seed: 1, link: { delayMs: 65, jitterMs: 15, loss: 0.01 } })
  const errors = []
  async function join(declareAfterMs = 1000) {
    const room = sim.join({ threshold: 0.03 })
    room.on('error', (error) => errors.push(error))
    await sim.advance(declareAfterMs)
    const yard = new Yard(room, await createWorld())
    const player = new Player(yard)
    room.onStep((dtS, timeMs) => {
      player.step(dtS)
      yard.step(dtS, timeMs)
    })
    return { room, yard, player }
  }
  return { sim, join, errors }
}

function worstGap(one, other) {
  const theirs = looseOf(other)
  return Math.max(
    ...looseOf(one).map(({ shared }, index) => apart(shared.position, theirs[index].shared.position)),
  )
}

test('a crate is pulled out of another node’s pyramid and carried, and what lay on it falls', async () => {
  const { sim, join, errors } = createRoom()
  const first = await join()
  await sim.advance(2000)
  const second = await join()
  await sim.advance(3000)
  const [, , crate, , , , , , , top] = looseOf(second)
  const aim = { x: 3, y: 1.8, z: 4 }
  void second.player.pickUp(crate)
  second.player.aim = aim
  await sim.advance(3000)
  expect(apart(looseOf(first)[2].shared.position, aim)).toBeLessThan(0.1)

  second.player.letGo()
  await sim.advance(6000)
  expect(crate.shared.position.y).toBeCloseTo(0.5, 1)
  expect(top.shared.position.y).toBeLessThan(3)
  expect(worstGap(first, second)).toBeLessThan(0.02)
  const colours = ({ yard }) => [first, second].map(({ room }) => yard.colourOf(room.id))
  expect(new Set(colours(first)).size).toBe(2)
  expect(colours(second)).toEqual(colours(first))
  expect(errors).toEqual([])
})

test('a late joiner finds the crates where they were pushed to, at once', async () => {
  const { sim, join } = createRoom()
  const first = await join()
  first.player.aim = { x: -5, y: 0, z: -7 }
  await sim.advance(6000)
  first.player.aim = undefined
  await sim.advance(7000)
  const late = await join(0)
  expect(looseOf(first).some(({ shared }, index) => apart(shared.position, HOMES[index].position) > 2)).toBe(
    true,
  )
  const hasHeard = ({ entity }, index) =>
    apart(entity.shadowAt().position, looseOf(first)[index].shared.position) < 0.05
  for (let tries = 0; tries < 60 && !looseOf(late).every(hasHeard); tries++) await sim.advance(50)
  await sim.advance(200)
  expect(worstGap(first, late)).toBeLessThan(0.05)
})

test('a joiner does not start inside another pusher, and nobody changes colour when a node leaves', async () => {
  const { sim, join } = createRoom()
  const [first, second, third] = [await join(), await join(), await join()]
  await sim.advance(2000)
  const colours = () => [second, third].map(({ room }) => second.yard.colourOf(room.id))
  const before = colours()
  first.room.leave()
  await sim.advance(2000)
  expect(colours()).toEqual(before)

  // It finds as many peers as the third node did, and so is given the same place to start.
  const late = await join()
  await sim.advance(2000)
  const placeOf = ({ yard }) => yard.pusher.shared.position
  expect(apart(placeOf(late), placeOf(third))).toBeGreaterThan(3 * PUSHER.radiusM)
  expect(before).not.toContain(second.yard.colourOf(late.room.id))
})

test('two autopilots play at opposite goals, and both nodes and a late joiner have one score', async () => {
  const { sim, join, errors } = createRoom()
  const nodes = [await join(), await join()]
  await sim.advance(2000)
  expect(nodes.map(({ yard }) => yard.attacks)).toEqual([1, -1])
  let entries = 0
  let wasInNet = false
  for (const { player } of nodes) player.isOnAutopilot = true
  for (let frame = 0; frame < 60 * 40; frame++) {
    if (frame === 60 * 30) for (const { player } of nodes) player.isOnAutopilot = false
    await sim.advance(1000 / 60)
    const isInNet = Math.abs(nodes[0].yard.ball.shared.settled?.position.x) > HALF_WIDTH_M + BALL_RADIUS_M
    if (isInNet && !wasInNet) entries += 1
    wasInNet = isInNet
  }
  nodes.push(await join())
  await sim.advance(3000)
  const [score, ...others] = nodes.map(({ yard }) => yard.match.score.value)
  expect(others).toEqual([score, score])
  expect(score.west + score.east).toBeGreaterThan(0)
  expect(score.west + score.east).toBeLessThanOrEqual(entries)
  expect(errors).toEqual([])
})
