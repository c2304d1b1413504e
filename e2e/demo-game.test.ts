import { afterEach, expect, test } from 'vitest'
import { closeTabs, openDemo, textOf } from './demo/tabs.js'
import { launchChromium, startServer, until, untilLinked } from './testing/index.js'

const BOXES = { 'box-west': [-17, 0], 'box-north': [0, -17], 'box-east': [17, 0] }

const [server, browser] = await Promise.all([startServer(), launchChromium()])
afterEach(closeTabs)

/** Opens tabs that each keep a list of who was given which box. */
async function openPlayers(room, names) {
  const pages = []
  for (const name of names) pages.push(await openDemo(browser, server, `?room=${room}&name=${name}`))
  await untilLinked(pages)
  for (const page of pages) {
    await page.waitForFunction(() => window.room.ledger.voting, { polling: 50 })
    await page.evaluate(() => {
      window.wins = []
      window.room.on(
        'transaction',
        ({ type, data, from }) => type === 'box' && window.wins.push([data, from]),
      )
    })
  }
  return pages
}

/** Puts crafts on a free box at the same room time, and returns the box's key. */
async function touchBox(pages) {
  const key = await until('a free box', () =>
    pages[0].evaluate((keys) => keys.find((name) => !window.room.isTaken(name)), Object.keys(BOXES)),
  )
  const atMs = await pages[0].evaluate(() => window.room.now() + 300)
  const touch = async (boxKey, [x, z], touchAtMs) => {
    const { room } = window
    const craft = [...room.owned.values()].find(({ kind }) => kind === 'craft')
    await new Promise((resolve) => room.onStep(() => room.now() >= touchAtMs && resolve()))
    const wasFree = room.holderOf(boxKey) === undefined
    window.wins = window.wins.filter(([won]) => won !== boxKey)
    craft.teleport({ position: { x, y: 0.6, z } })
    return wasFree
  }
  const free = await Promise.all(pages.map((page) => page.evaluate(touch, key, BOXES[key], atMs)))
  return free.every(Boolean) ? key : touchBox(pages)
}

const winnersOf = (page, key) =>
  page.evaluate((boxKey) => window.wins.filter(([won]) => won === boxKey).map(([, from]) => from), key)

async function scoreboardOf(page) {
  await page.bringToFront()
  return page.$$eval('.scoreboard li', (rows) =>
    rows.map((row) => [...row.children].slice(1).map((cell) => cell.textContent)),
  )
}

test('two nodes touch one box together, and one gets it', async () => {
  const pages = await openPlayers('box', ['Ada', 'Bo'])
  // With this delay neither can hear of the other's touch before its own.
  for (const page of pages)
    await page.evaluate(() => window.room.configure({ conditioner: { delayMs: 250 } }))
  const key = await touchBox(pages)

  await until('a winner on both tabs', async () => {
    const lists = await Promise.all(pages.map((page) => winnersOf(page, key)))
    return lists.every((winners) => winners.length > 0)
  })
  // Anything that either node asked for earlier is ahead of these in the ledger.
  for (const page of [...pages, ...pages]) await page.evaluate(() => window.room.transact('flush'))
  const holder = await pages[0].evaluate((boxKey) => window.room.holderOf(boxKey), key)
  for (const page of pages) expect(await winnersOf(page, key)).toEqual([holder])
})

test('the game goes on when the arbiter’s tab closes, and the scoreboards agree', async () => {
  const [arbiter, ...others] = await openPlayers('failover', ['Ada', 'Bo', 'Cy'])
  const [bo, cy] = others
  await expect.poll(() => textOf(cy, '.arbiter')).toBe('Ada')
  const before = await touchBox([bo])
  await expect.poll(() => winnersOf(cy, before)).not.toHaveLength(0)

  await arbiter.close()
  await expect.poll(() => textOf(cy, '.arbiter')).toBe('Bo')
  const after = await touchBox([cy])
  await expect.poll(() => winnersOf(bo, after)).not.toHaveLength(0)

  await until('both scoreboards to show both boxes’ points', async () => {
    const boards = [await scoreboardOf(bo), await scoreboardOf(cy)]
    expect(boards[0]).toEqual(boards[1])
    expect(boards[0].map(([name]) => name).sort()).toEqual(['Bo', 'Cy'])
    return boards[0].reduce((sum, [, points]) => sum + Number(points), 0) >= 2
  })
})

test('a reload keeps name, colour, craft and score, and the room is in the list', async () => {
  const [witness] = await openPlayers('reload', ['Witness'])
  const tab = await openDemo(browser, server, '?room=reload')
  await untilLinked([witness, tab])
  await tab.evaluate(() => Promise.all([1, 2, 3, 4, 5, 6, 7].map(() => room.transact('box', 'a gift'))))
  const ownRow = async () => (await textOf(tab, '.scoreboard [aria-current]')).split('\n')
  const identity = () =>
    tab.evaluate(() => {
      const { id, fields } = [...room.owned.values()].find(({ kind }) => kind === 'craft')
      return { id, colour: fields.colour, playerId: room.playerId, title: document.title }
    })
  await until('the points', async () => Number((await ownRow())[1]) >= 7)
  const before = await identity()
  const reload = async () => {
    await tab.reload()
    await tab.waitForFunction(() => 'room' in window, { polling: 50 })
    await until('the points again', async () => Number((await ownRow())[1]) >= 7)
    return identity()
  }
  expect(await reload()).toEqual(before)
  expect(before.colour).toBe(1)
  await witness.close()
  expect(await reload()).toEqual(before)

  await tab.locator('::-p-aria(Rooms[role="button"])').click()
  await until('the list', async () => /reload\s+you are here · 1 of 32/.test(await textOf(tab, '.lobby ul')))
  expect(await tab.$eval('[aria-label="Invite link"]', ({ value }) => value)).toBe(
    new URL('?room=reload', server.url).href,
  )
})
