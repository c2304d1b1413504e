import Papa from 'papaparse'
import { afterEach, expect, test } from 'vitest'
import {
  chooseOption,
  closeTabs,
  downloadFrom,
  openCards,
  openDemo,
  pressButton,
  slideToEnd,
  textOf,
} from './demo/tabs.js'
import { launchChromium, startServer, until, untilLinked } from './testing/index.js'

// With no WebGL, which also shows that the node, the autopilot and the panels do not need it.
const [server, browser] = await Promise.all([startServer(), launchChromium()])
afterEach(closeTabs)

const thresholdOf = (page) => page.evaluate(() => window.room.threshold)

/** Every byte a second that each tab sends, over a few seconds of its own clock. */
function sendingRates(pages) {
  const measure = async () => {
    const { room } = window
    const nextRow = () =>
      new Promise((resolve) => room.on('telemetry', (row) => row.nodeId === room.id && resolve()))
    await nextRow()
    const [startMs, startBytes] = [room.now(), room.stats().sentWireBytes]
    while (room.now() - startMs < 7500) await nextRow()
    return ((room.stats().sentWireBytes - startBytes) * 1000) / (room.now() - startMs)
  }
  return Promise.all(pages.map((page) => page.evaluate(measure)))
}

/** Presses Space, and watches from inside the page, since a jump can be over between two looks from here. */
async function jump(page) {
  await page.evaluate(() => {
    const craft = [...window.room.owned.values()].find(({ kind }) => kind === 'craft')
    window.room.onStep(() => {
      window.hasJumped ||= craft.position.y > 0.7
    })
  })
  await page.keyboard.press('Space')
  await until('a take-off', () => page.evaluate(() => window.hasJumped))
}

/** The game's own traffic comes in bursts, so the scene gets a shaking thing that only a tight threshold pays for. */
function addShaker() {
  const { room } = window
  const at = (timeMs) => ({ x: 0.1 * Math.sin(timeMs / 29), y: 3, z: 0.1 * Math.sin(timeMs / 37) })
  const shaker = room.spawn({ kind: 'shaker', position: at(room.localTime()) })
  room.onStep((_, timeMs) => shaker.move({ position: at(timeMs), timeMs }))
}

test('the slider at least doubles what every node sends, and the recording shows it', async () => {
  const pages = []
  for (const name of ['Ada', 'Bo', 'Cy'])
    pages.push(await openDemo(browser, server, `?room=slider&name=${name}`))
  const front = pages[2]
  await untilLinked(pages)
  await Promise.all(pages.map((page) => page.evaluate(addShaker)))
  await slideToEnd(front, 'Error threshold', 'End')
  await expect.poll(() => Promise.all(pages.map(thresholdOf))).toEqual([5, 5, 5])
  await pressButton(front, 'Record')
  const loose = await sendingRates(pages)

  await slideToEnd(front, 'Error threshold', 'Home')
  await expect.poll(() => Promise.all(pages.map(thresholdOf))).toEqual([0.01, 0.01, 0.01])
  const tight = await sendingRates(pages)
  for (const [index, rate] of tight.entries()) expect(rate).toBeGreaterThan(2 * loose[index])

  await pages[0].close()
  await pressButton(front, 'Stop')
  const csv = Papa.parse(await downloadFrom(front, 'Download CSV'), {
    header: true,
    dynamicTyping: true,
    skipEmptyLines: true,
  })
  await expect.poll(() => textOf(front, '.record + .hint')).toContain('the motion needs JSON')
  const json = JSON.parse(await downloadFrom(front, 'Download JSON'))
  expect(json).toMatchObject({ format: 'reckon-mesh-recording', version: 1 })
  expect(json.rows).toHaveLength(csv.data.length)
  for (const name of ['Ada', 'Bo', 'Cy']) {
    const meanBytesAt = (threshold) => {
      const rows = csv.data.filter((row) => row.name === name && row.threshold === threshold)
      expect(rows.length).toBeGreaterThanOrEqual(3)
      return rows.reduce((sum, row) => sum + row.sentWireBytes, 0) / rows.length
    }
    expect(meanBytesAt(0.01)).toBeGreaterThan(2 * meanBytesAt(5))
  }
  expect(await textOf(front, '.bandwidth')).toMatch(/This node sends\s*[\d.]+ kB\/s/)
})

test('the controls change the whole room, a late joiner too, or this node alone', async () => {
  const first = await openDemo(browser, server, '?room=controls')
  await openCards(first)
  await chooseOption(first, 'Predictor', 'DIS 4, RVW')
  await chooseOption(first, 'Smoother', 'Linear')
  await chooseOption(first, 'Byte budget', '30 kB/s')
  await slideToEnd(first, 'Angle threshold', 'End')
  await slideToEnd(first, 'Blend time', 'End')
  await slideToEnd(first, 'Jitter', 'End')

  const late = await openDemo(browser, server, '?room=controls')
  await expect
    .poll(() => late.evaluate(() => ({ ...window.room.settings })))
    .toMatchObject({
      predictor: 4,
      smoother: 'linear',
      budgetBytesPerS: 30_000,
      angleThreshold: expect.closeTo((2 * Math.PI) / 3),
      blendMs: 1000,
      conditioner: { jitterMs: 100 },
    })

  await pressButton(late, 'Copy settings')
  await late.click('>>> input[value=node]')
  await slideToEnd(late, 'Error threshold', 'End')
  await expect.poll(() => textOf(late, 'pre')).toContain('threshold: 5,')
  // Its telemetry has come over the same link as a change for the whole room would have.
  await first.bringToFront()
  await expect.poll(() => textOf(first, '.nodes')).toMatch(/\s5 m\s/)
  expect(await thresholdOf(first)).toBe(0.5)
})

test('the keys take over from the autopilot, which returns when they rest', async () => {
  const page = await openDemo(browser, server, '?room=keys')
  const craft = () =>
    page.evaluate(() => {
      const { position, velocity } = [...window.room.owned.values()].find(({ kind }) => kind === 'craft')
      return { ...position, speed: Math.hypot(velocity.x, velocity.z) }
    })
  await page.keyboard.down('ArrowLeft')
  await until('the craft to reach the west wall', async () => (await craft()).x < -20)
  await expect.poll(() => textOf(page, '.keys')).toContain('You are flying')
  await jump(page)
  await page.keyboard.up('ArrowLeft')
  await expect.poll(() => textOf(page, '.keys')).toContain('Autopilot is flying')
  await until('the autopilot to get going', async () => (await craft()).speed > 4)
})

test('after a click on the panel the keys are the game’s, and a recording is not lost without a question', async () => {
  const page = await openDemo(browser, server, '?room=focus')
  await openCards(page)
  await page.click('>>> .record')
  await expect.poll(() => textOf(page, '.record + .hint')).toMatch(/^[1-9].* so far/)
  await jump(page)
  expect(await textOf(page, '.record')).toBe('Stop')

  await page.focus('>>> select[aria-label="Smoother"]')
  await page.keyboard.down('KeyS')
  await expect.poll(() => textOf(page, '.keys')).toContain('You are flying')
  await page.keyboard.up('KeyS')
  expect(await page.evaluate(() => window.room.settings.smoother)).toBe('cubic')
  await page.keyboard.press('Home')
  expect(await page.evaluate(() => window.room.settings.smoother)).toBe('snap')
  await expect
    .poll(() => page.$eval('>>> input[aria-label="Blend time"]', (input) => input.disabled))
    .toBe(true)

  await pressButton(page, 'Stop')
  await pressButton(page, 'Record')
  await expect.poll(() => textOf(page, '.record + .hint')).toMatch(/^[1-9].* not saved yet/)
  const asked = new Promise((resolve) =>
    page.once('dialog', (dialog) => dialog.dismiss().then(() => resolve(dialog.type()))),
  )
  await page.evaluate(() => void setTimeout(() => location.reload()))
  expect(await asked).toBe('beforeunload')
  await pressButton(page, 'Discard it and record')
  await expect.poll(() => textOf(page, '.record')).toBe('Stop')
})

test('ten reloads leave one craft', async () => {
  const watcher = await openDemo(browser, server, '?room=reloads')
  const reloader = await openDemo(browser, server, '?room=reloads')
  for (let reload = 0; reload < 10; reload++) {
    await reloader.reload()
    await reloader.waitForFunction(() => window.room, { polling: 50 })
  }
  const owners = () =>
    watcher.evaluate(() =>
      [...window.room.replicas.values()].filter(({ kind }) => kind === 'craft').map(({ ownerId }) => ownerId),
    )
  await expect.poll(owners).toEqual([await reloader.evaluate(() => window.room.id)])
})

test('names that look like markup or formulas stay text, in the page and in the CSV', async () => {
  const markup = '<img src=x onerror="window.hacked=1">'
  await openDemo(browser, server, `?room=names&name=${encodeURIComponent(markup)}`)
  const page = await openDemo(browser, server, `?room=names&name=${encodeURIComponent('=1+1')}`)
  await pressButton(page, 'Record')
  for (const part of ['.nodes', '.scoreboard']) await expect.poll(() => textOf(page, part)).toContain(markup)
  expect(await page.evaluate(() => [document.images.length, window.hacked])).toEqual([0, null])

  const names = async () =>
    Papa.parse(await downloadFrom(page, 'Download CSV'), { header: true }).data.map((row) => row.name)
  await expect.poll(names, { interval: 1000 }).toEqual(expect.arrayContaining([markup, "'=1+1"]))
})

test('a link that is not direct says so, and why', async () => {
  const direct = await openDemo(browser, server, '?room=relay')
  const page = await openDemo(browser, server, '?room=relay')
  // With no TURN server, this leaves WebRTC no route.
  await page.evaluateOnNewDocument(() => {
    window.RTCPeerConnection = class extends RTCPeerConnection {
      constructor(config) {
        super({ ...config, iceTransportPolicy: 'relay' })
      }
    }
  })
  await page.reload()
  await untilLinked([direct, page], 'relayed')
  // The reason changes as the attempts to connect go on.
  const reason = () => page.evaluate(() => [...window.room.peers.values()][0].linkReason)
  await until('the reason', async () => (await textOf(page, '.nodes')).includes(await reason()))
  expect(await textOf(page, '.nodes')).toContain('relayed')
})

test('missing WebGL, a full room and a lost server each get a plain message', async () => {
  const small = await startServer(['--max-room-size', '1'])
  const member = await openDemo(browser, small)
  await expect.poll(() => textOf(member, '[role=alert]')).toContain('This browser has no WebGL')

  const refused = await openDemo(browser, small, '', { joins: false })
  await expect.poll(() => textOf(refused, '[role=alert]')).toContain('This room is full')
  await member.close()
  await until('the second try to succeed', async () => {
    if (await refused.evaluate(() => Boolean(window.room))) return true
    await pressButton(refused, 'Try again', 200)
  })

  await small.stop()
  await expect.poll(() => textOf(refused, '.server-bar')).toContain('Lost the server')
  await pressButton(refused, 'Dismiss')
  expect(await refused.$('.server-bar')).toBeNull()
  // The browser itself logs each connection that fails.
  refused.allowedErrors = /WebSocket|ERR_CONNECTION/
})
