import { afterEach, expect, test } from 'vitest'
import { slalomCsv } from '../sim/tuning/testing/slalom.js'
import { closeTabs, openDemo, pressButton, textOf } from './demo/tabs.js'
import { launchChromium, startServer, until } from './testing/index.js'

const [server, browser] = await Promise.all([startServer(), launchChromium({ webGl: true })])
afterEach(closeTabs)

const untilCurve = (page) => page.waitForSelector('.tuning .curve button', { visible: true, timeout: 50_000 })

function drop(page, name, content) {
  return page.evaluate(
    (name, content) => {
      const dataTransfer = new DataTransfer()
      dataTransfer.items.add(new File([content], name))
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }))
    },
    name,
    content,
  )
}

test('one click goes from a recording to a curve made in a Worker, and a point applies its threshold', async () => {
  const page = await openDemo(browser, server, '?room=record')
  const workers = []
  page.on('workercreated', (worker) => workers.push(worker.url()))
  await pressButton(page, 'Record')
  const startMs = await page.evaluate(() => window.room.now())
  await until('three seconds of motion', () => page.evaluate((ms) => window.room.now() > ms + 3000, startMs))
  await pressButton(page, 'Find a threshold')
  await untilCurve(page)
  expect(workers).toContainEqual(expect.stringMatching(/assets\/worker-/))

  const lefts = await page.$$eval('.curve button', (points) => points.map((point) => point.offsetLeft))
  expect(lefts[0]).toBeGreaterThan(lefts.at(-1))
  await page.click('.curve button[data-threshold="5"]')
  expect(await page.evaluate(() => window.room.threshold)).toBe(5)
  expect(await textOf(page, '.tuning [role="status"]')).toMatch(/^Threshold 5 m: [\d.]+ k?B\/s/)
})

test('a dropped file is charted and played into the room, and a broken one is explained as text', async () => {
  const watcher = await openDemo(browser, server, '?room=drop')
  const page = await openDemo(browser, server, '?room=drop')
  await drop(page, '<b>lap.csv', 't,x,y\n0,0,0\n1,<img src=x>,0')
  await page.waitForSelector('.tuning .failure', { visible: true })
  expect(await textOf(page, '.tuning .failure')).toBe(
    '<b>lap.csv, line 3: "x" is "<img src=x>", which is not a number',
  )

  await drop(page, 'slalom.csv', slalomCsv(6))
  await untilCurve(page)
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
