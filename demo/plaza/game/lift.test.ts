import { expect, test } from 'vitest'
import { createSimulation } from '../../../sim/index.js'
import { createRandom } from '../../../sim/random.js'
import { LIFT, TERRACE } from './layout.js'
import { Plaza } from './plaza.js'
import { centreOf, isInside } from './solids.js'

const DECK = centreOf(LIFT)
/** Up and down, with the waits. */
const ROUND_S = 8

/** Two players, of whom the rider stands on the lift, at the bottom, and owns the crates. */
async function board(seed = 1) {
  const sim = createSimulation({ seed, link: 'typical' })
  async function join() {
    const room = sim.join({ threshold: 0.04 })
    await sim.advance(1500)
    return Object.assign(new Plaza(room, createRandom(seed)), { usesAutopilot: false })
  }
  const [rider, watcher] = [await join(), await join()]
  await sim.advance(2000)
  const { lift } = rider.world
  while (lift.isMoving || lift.isUp) await sim.advance(20)
  Object.assign(rider.character.gait.position, DECK, { y: LIFT.top })
  rider.character.entity.teleport({ position: rider.character.gait.position })
  await sim.advance(1000)

  /** The least and greatest height over the deck at which the watcher draws an entity that is there. */
  async function watch({ id }, seconds, eachFrame = (_) => {}) {
    const heights = []
    for (let frame = 0; frame < 60 * seconds; frame++) {
      eachFrame(frame)
      await sim.advance(1000 / 60)
      watcher.beginFrame(watcher.room.localTime())
      const { position } = watcher.room.replicas.get(id)
      if (isInside(position, LIFT)) heights.push(position.y - watcher.world.lift.object.position.y)
    }
    return { least: Math.min(...heights), most: Math.max(...heights), last: heights.at(-1) }
  }
  return { sim, rider, lift, watch }
}

test.each([1, 2, 3])(
  'a bird that jumps on the moving lift lands on its deck on another tab (%i)',
  async (seed) => {
    const { rider, watch } = await board(seed)
    const seen = await watch(
      rider.character.entity,
      2 * ROUND_S,
      (frame) => frame % 67 === 0 && rider.hands.press('jump'),
    )
    expect(seen.most).toBeGreaterThan(1)
    expect(seen.least).toBeGreaterThan(-0.02)
  },
)

test('a bird that drops onto the rising lift from the terrace does not sink into it', async () => {
  const { sim, rider, lift, watch } = await board()
  const { gait, entity } = rider.character
  Object.assign(gait.position, { x: DECK.x, y: TERRACE.top, z: LIFT.north - 0.5 })
  entity.detach()
  entity.teleport({ position: gait.position })
  await sim.advance(2000)
  while (!lift.isMoving || lift.isUp) await sim.advance(20)
  while (!lift.isMoving || lift.solid.top < 0.5 || lift.object.animation.progress > 0.5) await sim.advance(20)
  const seen = await watch(entity, 3, (frame) => (rider.hands.direction = { x: 0, z: frame < 20 ? 1 : 0 }))
  expect(seen.least).toBeGreaterThan(-0.02)
  expect(seen.last).toBeCloseTo(0, 2)
})

test('a crate that falls on the lift rides on its deck, and can be picked up there', async () => {
  const { rider, lift, watch } = await board()
  const [crate] = rider.world.crates
  while (!lift.isMoving) await watch(crate.entity, 0.05)
  crate.entity.teleport({ position: { x: DECK.x + 1, y: 4, z: DECK.z } })
  const seen = await watch(crate.entity, ROUND_S)
  expect(seen.least).toBeGreaterThan(-0.02)
  expect((await watch(crate.entity, ROUND_S)).most).toBeLessThan(0.02)
  rider.character.pickUp(crate)
  await watch(crate.entity, 1.5)
  expect(crate.entity.parent).toBe(rider.character.entity)
})

test.each([300, 1000])(
  'a hitch of %i ms leaves a bird and a crate on the lift, going up and down',
  async (hitchMs) => {
    const { sim, rider, lift, watch } = await board()
    const [crate] = rider.world.crates
    crate.entity.teleport({ position: { x: DECK.x + 1, y: 4, z: DECK.z } })
    await sim.advance(2000)
    for (let hitch = 0; hitch < 4; hitch++) {
      while (lift.isMoving) await sim.advance(20)
      while (!lift.isMoving) await sim.advance(20)
      await sim.advance(700)
      sim.sleep(rider.room, hitchMs)
      const seen = await watch(rider.character.entity, hitchMs / 1000 + 0.5)
      expect([seen.least, seen.most]).toEqual([expect.closeTo(0, 1), expect.closeTo(0, 1)])
      expect(rider.character.gait.position).toEqual({ ...DECK, y: lift.solid.top })
      expect(crate.entity.position.x).toBeCloseTo(DECK.x + 1)
      expect(crate.entity.localPosition.y).toBeCloseTo(0)
    }
  },
)
