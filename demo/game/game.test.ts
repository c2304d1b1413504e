import { expect, test } from 'vitest'
import { simulatedRoom } from '../testing/simulated-room.js'
import { countScore } from './score.js'

/** Puts a craft down facing north, and keeps the autopilot off it. */
function park({ pilot }, x, z) {
  pilot.craft.teleport({ position: { x, y: 0.6, z } })
  pilot.flight.heading = 0
  pilot.hands.direction = { x: 0, z: -1e-9 }
}

async function duel() {
  const { sim, nodes, join, errors } = await simulatedRoom(3)
  const [bystander, shooter, target] = nodes
  park(bystander, -10, 10)
  park(shooter, 10, 8)
  park(target, 10, -6)
  await sim.advance(1500)
  for (const { pilot } of nodes) pilot.craft.setFields({ hp: 3 })
  const hitPoints = () => nodes.map(({ roster }) => roster.craftOf(target.room.playerId).fields.hp)

  /** Ends a player's node, and starts its next one where the craft was left. */
  async function reload(node, awayMs) {
    const index = nodes.indexOf(node)
    node.room.leave()
    await sim.advance(awayMs)
    nodes[index] = await join(`node ${index}`)
    nodes[index].pilot.hands.direction = { x: 0, z: -1e-9 }
    return nodes[index]
  }

  async function arm(item) {
    void shooter.room.transact('box', item === 'shell' ? 'box-east' : 'box-vault')
    await sim.advance(1000)
  }
  return { sim, nodes, errors, shooter, target, hitPoints, reload, arm }
}

test('three bolts knock a craft out, and every node gives the shooter three points', async () => {
  const { sim, nodes, errors, shooter, hitPoints } = await duel()
  for (const left of [2, 1, 3]) {
    shooter.pilot.hands.press('fire')
    await sim.advance(1500)
    expect(hitPoints()).toEqual([left, left, left])
  }
  for (const { game } of nodes)
    expect(game.standings[0]).toMatchObject({ playerId: shooter.room.playerId, points: 3 })
  expect(errors).toEqual([])
})

test('a shell passes to its target on the way, and takes two hit points', async () => {
  const { sim, errors, shooter, target, hitPoints, arm } = await duel()
  const owners = []
  shooter.room.on('owner', (entity) => owners.push([entity.kind, entity.ownerId]))
  await arm('shell')
  shooter.pilot.hands.press('fire')
  await sim.advance(2500)

  expect(owners).toEqual([['shell', target.room.id]])
  expect(hitPoints()).toEqual([1, 1, 1])
  expect(shooter.happenings.news).not.toMatch(/taken back/)
  expect([...shooter.room.replicas.values()].map(({ kind }) => kind)).toEqual(['craft', 'craft'])
  expect(errors).toEqual([])
})

test('the pad opens the vault, whose box strikes the leader three seconds after it is used', async () => {
  const { sim, nodes, errors, shooter, target, hitPoints } = await duel()
  park(target, 17, 0)
  park(shooter, 0, 17)
  await sim.advance(2500)
  expect(nodes.map(({ game }) => game.vault.heightM)).toEqual([0, 0, 0])

  park(shooter, 0, 0)
  await sim.advance(1000)
  shooter.pilot.hands.press('fire')
  await sim.advance(2900)
  expect(hitPoints()).toEqual([3, 3, 3])
  await sim.advance(500)
  expect(hitPoints()).toEqual([1, 1, 1])

  await sim.advance(5000)
  expect(nodes.map(({ game }) => game.vault.heightM)).toEqual([2, 2, 2])
  expect(errors).toEqual([])
})

test('the vault starts to open in the step in which the pad is touched', async () => {
  const { sim, shooter } = await duel()
  park(shooter, 0, 17)
  await sim.advance(20)
  expect(shooter.game.vault.open).toBe(true)
})

test('a strike that is jumped takes nothing, and is told as a miss on every node', async () => {
  const { sim, nodes, shooter, target, hitPoints } = await duel()
  const strike = (afterMs) =>
    shooter.room.schedule({
      type: 'strike',
      atMs: shooter.room.now() + afterMs,
      target: target.room.playerId,
    })
  const news = () => nodes.map(({ happenings }) => happenings.news)
  void strike(1000)
  await sim.advance(800)
  target.pilot.hands.press('jump')
  await sim.advance(1500)
  expect(hitPoints()).toEqual([3, 3, 3])
  expect(news()).toEqual(Array(3).fill(expect.stringContaining('jumped clear')))

  void strike(1000)
  await sim.advance(2000)
  expect(news()).toEqual(Array(3).fill(expect.stringContaining('strike hit')))
})

test('a box gives its point and item in the step of the touch, and a reload in that step keeps them', async () => {
  const { sim, nodes, shooter, reload } = await duel()
  const { points } = shooter.game.standings.find(({ playerId }) => playerId === shooter.room.playerId)
  park(shooter, 17, 0)
  await sim.advance(20)
  expect(shooter.game.standings[0]).toEqual({
    playerId: shooter.room.playerId,
    points: points + 1,
    item: 'shell',
  })
  const back = await reload(shooter, 500)
  expect([back.pilot.craft.id, back.game.item]).toEqual([shooter.pilot.craft.id, 'shell'])
  for (const { roster } of nodes) expect(roster.crafts).toHaveLength(3)
})

const RELOADS = ['shell', 'strike'].flatMap((item) =>
  ['shooter', 'target'].flatMap((who) => [
    [item, who, 100, 300],
    [item, who, 600, 3500],
  ]),
)
test.each(RELOADS)(
  'a %s counts once though its %s reloads after %i ms, for %i',
  async (item, who, afterMs, awayMs) => {
    const game = await duel()
    const { sim, nodes, shooter, target, hitPoints, reload, errors } = game
    // The target leads, and has so few hit points that the blow scores.
    park(target, 17, 0)
    await sim.advance(1500)
    park(target, 10, -6)
    target.pilot.craft.setFields({ hp: 2 })
    await sim.advance(1000)
    await game.arm(item)
    shooter.pilot.hands.press('fire')
    await sim.advance(afterMs)
    await reload(game[who], awayMs)
    await sim.advance(5000)
    expect(hitPoints()).toEqual([3, 3, 3])
    for (const { game } of nodes)
      expect(game.standings[0]).toEqual({ playerId: shooter.room.playerId, points: 4, item: null })
    expect(errors).toEqual([])
  },
)

test('autopilots score by themselves, and a late joiner sees the same standings', async () => {
  const { sim, nodes, join, errors } = await simulatedRoom(3)
  await sim.advance(45_000)
  const all = [...nodes, await join('late')]
  for (const [index, node] of all.entries()) park(node, -9 + 6 * index, 9)
  await sim.advance(8000)

  const [standings, ...others] = all.map(({ game }) => game.standings)
  expect(standings).toHaveLength(4)
  expect(standings[0].points).toBeGreaterThan(0)
  for (const other of others) expect(other).toEqual(standings)
  expect(errors).toEqual([])
})

test('other programs’ transactions leave the scores alone', () => {
  const scores = [{ playerId: 'a', points: 1 }]
  for (const [type, data] of [
    ['open-door', 'a'],
    ['knocked-out-by', { by: 'a' }],
    ['knocked-out-by', 'b'],
    ['knocked-out-by', 'a'.repeat(129)],
  ]) {
    expect(countScore(scores, { type, data, from: 'b', playerId: 'b', tick: 1 })).toBe(scores)
  }
})
