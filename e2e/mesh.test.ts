import type { Browser } from 'puppeteer-core'
import { afterEach, beforeAll, expect, test } from 'vitest'
import { joinHeadless } from './testing/headless.js'
import {
  collectErrors,
  joinFrom,
  launchChromium,
  launchFirefox,
  linksOf,
  openNode,
  openTab,
  type Server,
  startPageServer,
  startServer,
  type TestWindow,
  untilLinked,
  WITH_GOODBYE_MS,
} from './testing/index.js'
import { flyCircles, playTogether, replicaIds, untilSeenCircling } from './testing/motion.js'

declare const window: TestWindow

let browser: Browser
let site: Server
let url: string

beforeAll(async () => {
  ;[browser, site, { url }] = await Promise.all([launchChromium(), startPageServer(), startServer()])
})

afterEach(async () => {
  const [, ...tabs] = await browser.pages()
  await Promise.all(tabs.map((tab) => tab.close()))
})

const open = (room: string) => openNode(browser, site.url, { url, room })

test('8 tabs that join at once make 28 direct links, and each holds the 7 other entities', async () => {
  const tabs = await Promise.all(Array.from({ length: 8 }, () => openTab(browser, site.url)))
  const errors = tabs.map(collectErrors)
  await Promise.all(tabs.map((tab) => joinFrom(tab, { url, room: 'eight' })))
  const ids = await Promise.all(tabs.map(flyCircles))

  await untilLinked(tabs, 'direct')
  const linkEnds = (await Promise.all(tabs.map(linksOf))).flat()
  expect(linkEnds).toEqual(Array(2 * 28).fill('direct'))
  for (const [index, tab] of tabs.entries()) {
    await expect.poll(async () => (await replicaIds(tab)).sort()).toEqual(ids.toSpliced(index, 1).sort())
  }
  expect(errors.flat()).toEqual([])
})

test("a closed tab's replicas are gone sooner than silence would clear them", async () => {
  const [stays, goes] = [await open('closing'), await open('closing')]
  await untilLinked([stays, goes])
  await flyCircles(goes)
  await expect.poll(() => replicaIds(stays)).toHaveLength(1)

  await goes.close()
  await expect.poll(() => replicaIds(stays), { timeout: WITH_GOODBYE_MS }).toEqual([])
  expect(await linksOf(stays)).toEqual([])
})

test('ten reloads leave one craft', async () => {
  const [watcher, reloader] = [await open('reloads'), await open('reloads')]
  let craft = await flyCircles(reloader)
  for (let reload = 0; reload < 10; reload++) {
    // Every other reload cuts a handshake short.
    if (reload % 2 === 0) await untilLinked([watcher, reloader])
    await reloader.reload()
    await joinFrom(reloader, { url, room: 'reloads' })
    craft = await flyCircles(reloader)
  }
  // Sooner than silence alone would clear a ghost.
  await expect.poll(() => replicaIds(watcher), { timeout: 10_000 }).toEqual([craft])
  await untilLinked([watcher, reloader])
})

test('a tab that goes to another page leaves the room', async () => {
  const [stays, goes] = [await open('navigation'), await open('navigation')]
  await untilLinked([stays, goes])
  await goes.goto(`${site.url}elsewhere`)
  await expect.poll(() => linksOf(stays), { timeout: WITH_GOODBYE_MS }).toEqual([])
})

test('a page whose security policy forbids workers still plays', async () => {
  const strictUrl = `${site.url}?csp=${encodeURIComponent("worker-src 'none'")}`
  const strict = await openNode(browser, strictUrl, { url, room: 'policy' })
  const other = await open('policy')
  await untilSeenCircling(other, await flyCircles(strict))
  expect(strict.workers()).toHaveLength(0)
  expect(other.workers()).toHaveLength(1)
})

test('under Trusted Types the ticker has its worker, or says what the policy must allow', async () => {
  const visit = async (policy: string) => {
    const tab = await openTab(browser, `${site.url}?csp=${encodeURIComponent(policy)}`)
    const warnings: string[] = []
    tab.on('console', (message) => message.type() === 'warn' && warnings.push(message.text()))
    await joinFrom(tab, { url, room: 'trusted' })
    return () => [tab.workers().length, warnings]
  }
  const required = "require-trusted-types-for 'script'"
  await expect.poll(await visit(required)).toEqual([1, []])
  const advice = expect.stringContaining('trusted-types reckon-mesh')
  await expect.poll(await visit(`${required}; trusted-types other`)).toEqual([0, [advice]])
})

test('a browser with WebRTC turned off plays over the relay, and is told why', async () => {
  const [plain, hardened] = [await open('no-webrtc'), await openTab(browser, site.url)]
  await hardened.evaluate('delete window.RTCPeerConnection')
  await joinFrom(hardened, { url, room: 'no-webrtc' })
  await playTogether(plain, hardened)
  await untilLinked([plain, hardened], 'relayed')
  const reason = await hardened.evaluate(() => [...window.room.peers.values()][0]?.linkReason)
  expect(reason).toMatch(/no WebRTC here/)
})

test('leaving and joining again at once works, and leaves no worker behind', async () => {
  const [other, tab] = [await open('again'), await open('again')]
  for (let round = 0; round < 5; round++) {
    await flyCircles(tab)
    await tab.evaluate(async (serverUrl) => {
      window.room.leave()
      window.room = await window.reckon.joinRoom({ url: serverUrl, room: 'again' })
    }, url)
  }
  const craft = await flyCircles(tab)
  await untilLinked([other, tab])
  await expect.poll(() => replicaIds(other), { timeout: 10_000 }).toEqual([craft])
  await tab.evaluate(() => window.room.leave())
  await expect.poll(() => tab.workers()).toEqual([])
})

test('Firefox and Chromium link directly and see each other move', async () => {
  const firefox = await openNode(await launchFirefox(), site.url, { url, room: 'browsers' })
  const errors = collectErrors(firefox)
  const chromium = await open('browsers')
  await untilLinked([firefox, chromium], 'direct')
  await playTogether(firefox, chromium)

  const isMeasured = () => [...window.room.peers.values()][0]?.stats().wireBytesMeasured
  expect(await chromium.evaluate(isMeasured)).toBe(true)
  expect(await firefox.evaluate(isMeasured)).toBe(false)
  expect(errors).toEqual([])
})

test('a Firefox tab says goodbye as it closes, even if its script is cut short', async () => {
  const [firefox, chromium] = await Promise.all([launchFirefox(), open('closing')])
  // Firefox aborts a script in about one closing tab of three.
  for (let round = 0; round < 6; round++) {
    const tab = await openNode(firefox, site.url, { url, room: 'closing' })
    const craft = await flyCircles(tab)
    await expect.poll(() => replicaIds(chromium)).toEqual([craft])
    await tab.close()
    await expect.poll(() => replicaIds(chromium), { timeout: WITH_GOODBYE_MS }).toEqual([])
  }
})

test.each(['Chromium', 'Firefox'])('%s links directly with Node, whichever makes the offer', async (name) => {
  const tab = await openNode(name === 'Firefox' ? await launchFirefox() : browser, site.url, {
    url,
    room: name,
  })
  // The lower id makes the offer, and ids are random.
  for (const offerers = new Set(); offerers.size < 2; await joinFrom(tab, { url, room: name })) {
    const node = await joinHeadless({ url, room: name })
    const tabId = await tab.evaluate(() => window.room.id)
    await expect.poll(() => node.peers.get(tabId)?.link).toBe('direct')
    offerers.add(node.id < tabId ? 'Node' : name)
    node.leave()
    await tab.evaluate(() => window.room.leave())
  }
  await tab.close()
})
