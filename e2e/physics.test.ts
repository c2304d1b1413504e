import { expect, test } from 'vitest'
import { collectErrors, launchChromium, openTab, startServer, until, untilLinked } from './testing/index.js'

const piecesOf = (tab) =>
  tab.evaluate(() =>
    [...yard.pieces.values()]
      .filter(({ shape }) => shape !== 'pusher')
      .map(({ entity, body }) => ({
        mine: entity.isMine,
        present: entity.present,
        asleep: body.isSleeping(),
        ...body.translation(),
      })),
  )

const slide = (tab, label, stop) =>
  tab.$eval(
    `input[aria-label="${label}"]`,
    (input, value) => {
      input.value = value
      input.dispatchEvent(new Event('input'))
    },
    stop,
  )

test('two tabs share the crates: a push takes them, forces follow, and they come to the same rest', async () => {
  const [server, browser] = await Promise.all([startServer(), launchChromium({ webGl: true })])
  const open = async () => {
    const tab = await openTab(browser, `${server.url}physics/`)
    await tab.setViewport({ width: 900, height: 400 })
    await until('the yard', () => tab.evaluate(() => Boolean(window.yard)))
    await tab.$eval('input[type=checkbox]', (keepPushing) => keepPushing.click())
    return tab
  }
  const first = await open()
  await until('the first tab to own all', async () => (await piecesOf(first)).every(({ mine }) => mine))
  const second = await open()
  const errors = [collectErrors(first), collectErrors(second)]
  await untilLinked([first, second])
  const start = await piecesOf(second)

  await first.evaluate(() => {
    window.strongestN = 0
    room.onStep(() => {
      for (const { shape, shared } of yard.pieces.values()) {
        if (shape === 'crate')
          strongestN = Math.max(strongestN, Math.hypot(shared.force.x, shared.force.y, shared.force.z))
      }
    })
  })
  await slide(first, 'Position gain', 8)
  await second.keyboard.down('KeyW')
  await until('the second tab to reach the far wall', () =>
    second.evaluate(() => yard.pusher.shared.position.z < -4.5),
  )
  await second.keyboard.up('KeyW')

  const [here, there] = await until('both tabs to sleep', async () => {
    const both = await Promise.all([piecesOf(first), piecesOf(second)])
    return both.flat().every(({ asleep }) => asleep) && both
  })
  const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z)
  expect(there.filter((piece, index) => piece.mine && apart(piece, start[index]) > 1).length).toBeGreaterThan(
    1,
  )
  expect(here.map(({ mine }) => mine)).toEqual(there.map(({ mine }) => !mine))
  expect(Math.max(...here.map((piece, index) => apart(piece, there[index])))).toBeLessThan(0.02)
  expect(await first.evaluate(() => window.strongestN)).toBeGreaterThan(1)

  await slide(second, 'Visibility radius', 0)
  await until('far crates to leave', async () => (await piecesOf(second)).some(({ present }) => !present))
  await slide(second, 'Visibility radius', 9)
  await until('them to return', async () => (await piecesOf(second)).every(({ present }) => present))

  await first.close()
  await until('the crates to be inherited', async () => (await piecesOf(second)).every(({ mine }) => mine))
  expect(errors.flat()).toEqual([])
})
