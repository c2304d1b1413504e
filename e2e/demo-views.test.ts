import { afterEach, expect, test } from 'vitest'
import { chooseOption, closeTabs, openCards, openDemo, pressButton, slideToEnd, textOf } from './demo/tabs.js'
import { launchChromium, linksOf, startServer, until } from './testing/index.js'

const PHONE = { width: 390, height: 844, isMobile: true, hasTouch: true }

const [server, browser] = await Promise.all([startServer(), launchChromium({ webGl: true })])
afterEach(closeTabs)

const labelsOf = (page) =>
  page.$$eval('.labels span:not([hidden])', (spans) => spans.map((span) => span.textContent))

/** The controls that a screen reader could not name. */
async function unnamedControls(page) {
  const unnamed = (node) => [
    ...(/button|slider|checkbox|radio|combobox|link/.test(node.role) && !node.name ? [node.role] : []),
    ...(node.children ?? []).flatMap(unnamed),
  ]
  return unnamed(await page.accessibility.snapshot())
}

test('the arena draws, labels, frames and follows unknown entities kilometres away', async () => {
  const other = await openDemo(browser, server, '?room=far&name=Ada')
  await other.evaluate(() => {
    const position = { x: 4000, y: 300, z: -3000 }
    const fields = { marking: '<b>EAGLE</b>', name: 7, force: 99, hp: 'lots' }
    window.room.spawn({ kind: 'aircraft', position, velocity: { x: 80, y: 0, z: 0 }, coast: true, fields })
  })
  const page = await openDemo(browser, server, '?room=far')
  await expect.poll(() => labelsOf(page)).toContainEqual(expect.stringMatching(/^You [●○]{3}$/))
  expect(await labelsOf(page)).not.toContain('<b>EAGLE</b>')

  await pressButton(page, 'Frame them')
  await expect.poll(() => labelsOf(page)).toContain('<b>EAGLE</b>')
  await chooseOption(page, 'Camera', 'Follow <b>EAGLE</b>')
  await until('the aircraft to be in the middle of the stage', () =>
    page.$eval('.labels', (layer) => {
      const [label, stage] = [layer.firstChild, layer].map((part) => part.getBoundingClientRect())
      const offCentrePx = Math.abs(label.x + label.width / 2 - stage.x - stage.width / 2)
      return layer.firstChild.textContent.includes('EAGLE') && offCentrePx < 10
    }),
  )

  await openCards(page)
  expect(await unnamedControls(page)).toEqual([])
})

test('on a phone the threshold is on the first screen, nothing spills sideways, and the stick steers', async () => {
  const page = await openDemo(browser, server, '?room=phone', { viewport: PHONE })
  const slider = await (await page.$('>>> [aria-label="Error threshold"]')).boundingBox()
  expect(slider.y + slider.height).toBeLessThan(PHONE.height)
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width)

  const stick = await (await page.$('.stick')).boundingBox()
  await page.touchscreen.touchStart(stick.x + stick.width - 2, stick.y + stick.height / 2)
  await page.keyboard.press('Space')
  await until('the craft to reach the east wall', () =>
    page.evaluate(() =>
      [...window.room.owned.values()].some(({ kind, position }) => kind === 'craft' && position.x > 20),
    ),
  )
})

test.each(['', 'plaza/'])(
  'on a small phone, held either way, /%s has its controls on the screen and its links apart',
  async (path) => {
    const page = await openDemo(browser, server, `${path}?room=small`, { viewport: PHONE })
    for (const [width, height] of [
      [320, 568],
      [568, 280],
      [844, 340],
    ]) {
      await page.setViewport({ ...PHONE, width, height })
      const boxesOf = (selector) =>
        page.$$eval(selector, (all) => all.map((each) => each.getBoundingClientRect().toJSON()))
      for (const { right, bottom } of await boxesOf(
        '.touch-controls > *, .top-bar :is(nav a, .actions > button)',
      )) {
        expect(right).toBeLessThanOrEqual(width)
        expect(bottom).toBeLessThanOrEqual(height)
      }
      const links = await boxesOf('nav a')
      for (const [index, { left }] of links.slice(1).entries())
        expect(left - links[index].right).toBeGreaterThan(7)
    }
  },
)

test('the plaza says who you are, and lists plazas with a link to each', async () => {
  await openDemo(browser, server, '?room=only-an-arena')
  const page = await openDemo(browser, server, 'plaza/?room=picnic&name=Ada')
  await pressButton(page, 'Rooms')
  const link = `${server.url}plaza/?room=picnic`
  await expect.poll(() => page.$$eval('.lobby li a', (all) => all.map(({ href }) => href))).toEqual([link])
  expect(await page.$eval('[aria-label="Invite link"]', ({ value }) => value)).toBe(link)
  expect(await textOf(page, '.lobby')).toContain('You are Ada')
})

test('the four-node view is four nodes with direct links, each with its own picture', async () => {
  const page = await openDemo(browser, server, 'four/?room=four')
  await expect.poll(() => linksOf(page)).toEqual(['direct', 'direct', 'direct'])
  const drawn = () =>
    page.$$eval('.labels', (layers) => layers.map((layer) => layer.textContent.includes('You')))
  await expect.poll(drawn).toEqual([true, true, true, true])

  await slideToEnd(page, 'Error threshold', 'End')
  await expect.poll(async () => (await textOf(page, '.nodes')).match(/\t5 m\t/g)?.length).toBe(4)
  const firstId = await page.evaluate(() => window.room.id)
  await page.click('.panes .stage:nth-of-type(2) .pane-title')
  expect(await page.evaluate(() => window.room.id)).not.toBe(firstId)
  expect(await page.$$eval('.sidebar > div', (all) => all.map((each) => each.hidden))).toEqual([
    true,
    false,
    true,
    true,
  ])
  expect(await unnamedControls(page)).toEqual([])
})

test('the comparison shows that cubic is smoother than snap, and that a tighter threshold cuts the error', async () => {
  // Its simulation runs only as fast as frames are drawn, and software WebGL slows those of any page.
  const page = await openDemo(await launchChromium(), server, 'compare/', { joins: false })
  async function figuresOf(name) {
    const text = await textOf(page, `.lane[aria-label="${name}"] .figures`)
    const [, error, unit, smoothness] = text.match(/([\d.]+) (mm|cm|m)\s+Smoothness\s+(\d+)%/)
    return { errorM: Number(error) * { mm: 0.001, cm: 0.01, m: 1 }[unit], smoothness: Number(smoothness) }
  }
  const cubic = await until('figures', () => figuresOf('Cubic'))
  expect(await page.$$('.lane')).toHaveLength(5)
  expect(cubic.smoothness).toBeGreaterThan(3 * (await figuresOf('Snap')).smoothness)

  await slideToEnd(page, 'Error threshold', 'Home')
  await expect.poll(async () => (await figuresOf('Cubic')).errorM).toBeLessThan(cubic.errorM / 2)
  expect(await unnamedControls(page)).toEqual([])
})
