import { afterEach, expect, test } from 'vitest'
import { closeTabs, openDemo, pressButton, slideToEnd, textOf } from './demo/tabs.js'
import { launchChromium, startServer, until, untilLinked } from './testing/index.js'

const piecesOf = (tab) =>
  tab.evaluate(() =>
    [...yard.pieces.values()]
      .filter(({ shape }) => shape === 'crate')
      .map(({ entity, body }) => ({
        mine: entity.isMine,
        present: entity.present,
        asleep: body.isSleeping(),
        ...body.translation(),
      })),
  )

const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z)
const untilPieces = (what, tab, check) => until(what, async () => check(await piecesOf(tab)))

afterEach(closeTabs)

test('two tabs share the crates: a push takes them, forces follow, they rest alike, and a goal counts on both', async () => {
  const [server, browser] = await Promise.all([startServer(), launchChromium({ webGl: true })])
  const open = () => openDemo(browser, server, 'physics/', { viewport: { width: 900, height: 400 } })
  const first = await open()
  await untilPieces('the first tab to own all', first, (pieces) => pieces.every(({ mine }) => mine))
  const second = await open()
  await untilLinked([first, second])
  await until('the second tab to vote', () => second.evaluate(() => room.ledger.voting))
  const start = await piecesOf(first)

  await first.evaluate(() => {
    window.strongestN = 0
    room.onStep(() => {
      for (const { shape, shared } of yard.pieces.values()) {
        const { x, y, z } = shared.force
        if (shape === 'crate') strongestN = Math.max(strongestN, Math.hypot(x, y, z))
      }
    })
  })
  // Out of the pusher's way.
  await second.evaluate(() => yard.ball.shared.place({ x: -8, y: 0.55, z: 4 }))
  await second.keyboard.down('KeyW')
  await until('the tower to be run over', () => second.evaluate(() => yard.pusher.shared.position.z < -5.5))
  await second.keyboard.up('KeyW')
  await untilPieces(
    'crates to change hands',
    second,
    (pieces) => pieces.filter(({ mine }) => mine).length > 1,
  )

  const [here, there] = await until('both tabs to sleep', async () => {
    const both = await Promise.all([piecesOf(first), piecesOf(second)])
    return both.flat().every(({ asleep }) => asleep) && both
  })
  expect(there.filter((piece, index) => apart(piece, start[index]) > 1).length).toBeGreaterThan(1)
  expect(here.map(({ mine }) => mine)).toEqual(there.map(({ mine }) => !mine))
  expect(Math.max(...here.map((piece, index) => apart(piece, there[index])))).toBeLessThan(0.02)
  expect(await first.evaluate(() => window.strongestN)).toBeGreaterThan(1)

  await slideToEnd(second, 'Position gain', 'End')
  await slideToEnd(second, 'Visibility radius', 'Home')
  await untilPieces('far crates to leave', second, (pieces) => pieces.some(({ present }) => !present))
  const ownedInTable = async () =>
    [...(await textOf(second, '.card tbody')).matchAll(/\t(\d+)/g)].map(([, count]) => Number(count))
  const owned = [there, here].map((pieces) => pieces.filter(({ mine }) => mine).length)
  // The rows are replaced at each refresh, so these are from after the crates left.
  await second.waitForFunction((row) => !row.isConnected, {}, await second.$('.card tbody tr'))
  expect(await ownedInTable()).toEqual(owned)
  await slideToEnd(second, 'Visibility radius', 'End')
  await untilPieces('them to return', second, (pieces) => pieces.every(({ present }) => present))

  // The pusher has stopped where the tower is to stand.
  await second.evaluate(() => yard.pusher.body.setTranslation({ x: 1, y: 0.35, z: 4 }, true))
  await until('the pusher to be seen there', () =>
    first.evaluate(() =>
      [...yard.pieces.values()].every(({ shape, shared }) => shape !== 'pusher' || shared.position.z > 3),
    ),
  )
  await pressButton(second, 'Stack them up again')
  await untilPieces('the stacks to stand again', first, (pieces) =>
    pieces.every((piece, index) => !piece.mine && apart(piece, start[index]) < 0.1),
  )

  // The second tab shoots left. Its kick is lined up by hand, and the rest is the page's own doing.
  await second.evaluate(() => {
    yard.ball.shared.place({ x: -6, y: 0.55, z: 0 })
    yard.pusher.body.setTranslation({ x: -4.4, y: 0.35, z: 0 }, true)
    document.activeElement.blur()
  })
  await second.keyboard.press('Space')
  await until('the goal', async () => /0 : 1\s+Goal by you/.test(await textOf(second, '.scoreboard')))
  await expect.poll(() => first.evaluate(() => yard.match.score.value.west)).toBe(1)
  await expect.poll(() => first.evaluate(() => Math.abs(yard.ball.shared.position.x))).toBeLessThan(0.1)

  await second.close()
  await untilPieces('the crates to be inherited', first, (pieces) => pieces.every(({ mine }) => mine))
}, 90_000)
