import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { transformWithOxc } from 'vite'
import { expect, test } from 'vitest'
import { createSimulation } from '../sim/index.js'
import { ROOT } from './run.js'

const page = readFileSync(join(ROOT, 'docs/recipes.md'), 'utf8')

/** A room of three on a lossy link, each with the page's own code for one recipe. */
async function cook(name, ...args) {
  const source = page.split(/^```(?:ts)?$/m).find((block) => block.includes(`export function ${name}(`))
  const { code } = await transformWithOxc(source, 'recipe.ts')
  const recipe = new Function(`${code.replace('export function', 'function')}\nreturn ${name}`)()
  const sim = createSimulation({ seed: 1, link: { delayMs: 60, jitterMs: 15, loss: 0.03 } })
  async function enter() {
    const room = sim.join()
    room.on('error', (error) => errors.push(error))
    room.onStep(() => room.update())
    await sim.advance(1000)
    const node = { room, ...recipe(room, ...args) }
    await sim.advance(2000)
    return node
  }
  const errors = []
  return { sim, enter, errors, nodes: [await enter(), await enter(), await enter()] }
}

test('health and kills: three hits are one kill on every node, though the arbiter leaves', async () => {
  const { sim, nodes, errors } = await cook('fighter', { x: 0, y: 0, z: 0 })
  const [first, shooter, victim] = nodes
  const seen = shooter.room.replicas.get(victim.me.id)
  for (const hp of [60, 20, 100]) {
    void shooter.shoot(seen)
    await sim.advance(3000)
    expect([victim.me.fields.hp, seen.fields.hp]).toEqual([hp, hp])
    first.room.leave()
    await sim.advance(2000)
  }
  for (const { kills } of [shooter, victim]) expect(kills.value).toEqual({ [shooter.room.playerId]: 1 })
  expect(errors).toEqual([])
})

test('an inventory: both see the sword at the touch, one keeps it, and it can be given only once', async () => {
  const { sim, nodes, errors } = await cook('inventory')
  const [first, ...rivals] = nodes
  for (const { pickUp } of rivals) void pickUp('sword')
  expect(rivals.map(({ bag }) => bag())).toEqual([['sword'], ['sword']])
  await sim.advance(3000)
  expect(rivals.flatMap(({ bag }) => bag())).toEqual(['sword'])

  const [winner, loser] = rivals[0].bag().length > 0 ? rivals : rivals.toReversed()
  for (const { room } of [loser, first]) winner.give('sword', room.playerId).catch(() => {})
  winner.room.leave()
  await sim.advance(3000)
  expect([loser.bag(), first.bag()]).toEqual([['sword'], []])
  expect(errors).toEqual([])
})

test('a note: two edits at once show at once, and both stand', async () => {
  const { sim, nodes, errors } = await cook('stickyNote')
  void nodes[1].edit({ text: 'milk' })
  void nodes[2].edit({ colour: 'red' })
  expect(nodes[1].read()).toEqual({ text: 'milk', colour: 'yellow' })
  await sim.advance(2000)
  for (const { read } of nodes) expect(read()).toEqual({ text: 'milk', colour: 'red' })
  expect(errors).toEqual([])
})

test('enemies: a wave is spawned once, and patrols on when its host has left', async () => {
  const { sim, nodes, errors } = await cook('enemies')
  for (const { startWave } of nodes) void startWave(1)
  await sim.advance(5000)
  const host = nodes.find(({ room }) => room.owned.size > 0)
  host.room.leave()
  await sim.advance(3000)
  for (const { room } of nodes.filter((node) => node !== host)) {
    const wave = [...room.owned.values(), ...room.replicas.values()]
    expect(wave.map(({ velocity, fields }) => [Math.round(velocity.x), fields.goalX])).toEqual(
      Array(3).fill([-3, -10]),
    )
  }
  expect(errors).toEqual([])
})

test('a ready check: it waits for everybody, starts when the straggler leaves, and a joiner counts along', async () => {
  const { sim, nodes, enter, errors } = await cook('readyCheck')
  const [straggler, ...keen] = nodes
  for (const { sayReady } of keen) void sayReady()
  await sim.advance(5000)
  expect(nodes.map(({ secondsLeft }) => secondsLeft())).toEqual([undefined, undefined, undefined])

  straggler.room.leave()
  await sim.advance(1700)
  expect(keen.map(({ secondsLeft }) => secondsLeft())).toEqual([2, 2])
  const late = await enter()
  expect([late.secondsLeft(), late.lobby.value]).toEqual([0, keen[0].lobby.value])
  expect(errors).toEqual([])
})
