import { afterEach, expect, test } from 'vitest'
import { slalomCsv } from '../sim/tuning/testing/slalom.js'
import { chooseOption, closeTabs, openDemo, pressButton, textOf } from './demo/tabs.js'
import { launchChromium, startServer, until } from './testing/index.js'

const [server, browser] = await Promise.all([startServer(), launchChromium({ webGl: true })])
afterEach(closeTabs)

const untilCurve = (page) => page.waitForSelector('>>> .curve button', { visible: true, timeout: 50_000 })

function drop(page, name, content) {
  return page.evaluate(
    (name, content) => {
      const dataTransfer = new DataTransfer()
      dataTransfer.items.add(new File([content], name))
      document
        .querySelector('reckon-inspector')
        .dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }))
    },
    name,
    content,
  )
}

test('one click goes from a recording to a curve, whose answer outlasts a join and is measured once applied', async () => {
  const page = await openDemo(browser, server, '?room=record')
  await pressButton(page, 'Record')
  const startMs = await page.evaluate(() => window.room.now())
  await until('three seconds of motion', () => page.evaluate((ms) => window.room.now() > ms + 3000, startMs))
  await pressButton(page, 'Find a threshold')
  await untilCurve(page)

  const lefts = await page.$$eval('>>> .curve button', (points) => points.map((point) => point.offsetLeft))
  expect(lefts[0]).toBeGreaterThan(lefts.at(-1))
  await page.click('>>> .curve button[data-threshold="5"]')
  expect(await page.evaluate(() => window.room.threshold)).toBe(5)
  expect(await textOf(page, '.points')).toMatch(/5 m\s+[\d.]+ k?B\/s/)

  await page.type('>>> [aria-label="Budget in kB/s"]', '5\n')
  await expect.poll(() => textOf(page, '.answer')).toContain('Apply')
  await openDemo(browser, server, '?room=record')
  await page.bringToFront()
  await expect.poll(() => textOf(page, '.check')).toMatch(/Quoted .* to 1 peer. Measured [\d.]+ k?B\/s/)
  expect(await textOf(page, '.answer')).toContain('Apply')
})

test('a dropped file is charted and played into the room, and a broken one is explained as text', async () => {
  const watcher = await openDemo(browser, server, '?room=drop')
  const page = await openDemo(browser, server, '?room=drop')
  await drop(page, '<b>lap.csv', 't,x,y\n0,0,0\n1,<img src=x>,0')
  await page.waitForSelector('>>> .tuning .failure', { visible: true })
  expect(await textOf(page, '.tuning .failure')).toBe(
    '<b>lap.csv, line 3: "x" is "<img src=x>", which is not a number',
  )

  await chooseOption(page, 'Units', 'km')
  await drop(page, 'slalom.csv', slalomCsv(6))
  await untilCurve(page)
  expect(await page.$eval('>>> [aria-label=Units]', (list) => list.value)).toBe('From the file')
  expect(await textOf(page, '.tuning')).toMatch('slalom.csv: 1 entity, 6.0 s. Assumed: times are in seconds')

  const playedX = () =>
    watcher.evaluate(() => {
      window.room.update()
      return [...window.room.replicas.values()].find(({ kind }) => kind === 'recording')?.position.x ?? null
    })
  await pressButton(page, 'Play it in the room')
  await expect.poll(playedX).toBeGreaterThan(20)
  await pressButton(page, 'Stop playing')
  await expect.poll(playedX).toBeNull()
})

test('a part that could not be loaded says so, and can be tried again', async () => {
  const page = await openDemo(browser, server, 'compare/', { joins: false })
  page.allowedErrors = /Failed to load resource/
  const session = await page.createCDPSession()
  session.on('Fetch.requestPaused', ({ requestId }) =>
    session.send('Fetch.failRequest', { requestId, errorReason: 'Failed' }),
  )
  await session.send('Fetch.enable', {
    patterns: [{ urlPattern: '*/tuner-*' }, { urlPattern: '*/arena-scene-*' }],
  })
  await page.goto(`${server.url}?room=offline`)
  await expect.poll(() => textOf(page, '.notices')).toContain('The scene could not be loaded')
  await drop(page, 'slalom.csv', slalomCsv(3))
  await expect.poll(() => textOf(page, '.tuning')).toContain('The tuner could not be loaded')
  await session.send('Fetch.disable')
  await page.click('>>> .tuning button')
  await untilCurve(page)
  await page.click('.notices button')
  await page.waitForSelector('canvas.scene')
})
