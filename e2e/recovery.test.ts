import { afterEach, expect, test } from 'vitest'
import {
  cleanUp,
  joinFrom,
  launchChromium,
  openNode,
  startPageServer,
  startServer,
  type TestWindow,
  untilLinked,
} from './testing/index.js'
import { flyCircles, playTogether, replicaIds, untilSeenCircling } from './testing/motion.js'

declare const window: TestWindow

afterEach(cleanUp)

async function openPair() {
  const [browser, site, server] = await Promise.all([launchChromium(), startPageServer(), startServer()])
  const open = () => openNode(browser, site.url, { url: server.url })
  const [a, b] = [await open(), await open()]
  await untilLinked([a, b])
  return { a, b, open, server }
}

test('with the server killed the mesh plays on; when it returns, ids are kept and a newcomer sees everyone', async () => {
  const { a, b, open, server } = await openPair()
  const onBoth = <T>(read: () => T) => Promise.all([a.evaluate(read), b.evaluate(read)])
  const ids = await onBoth(() => window.room.id)

  await server.stop('SIGKILL')
  await expect.poll(() => onBoth(() => window.room.server)).toEqual(['lost', 'lost'])
  await playTogether(a, b)

  await startServer(['--port', `${server.port}`])
  await expect.poll(() => onBoth(() => window.room.server)).toEqual(['connected', 'connected'])
  expect(await onBoth(() => window.room.id)).toEqual(ids)
  const newcomer = await open()
  await untilLinked([a, b, newcomer])
  const owners = () => [...window.room.replicas.values()].map((replica) => replica.ownerId).sort()
  await expect.poll(() => newcomer.evaluate(owners)).toEqual(ids.toSorted())
})

test('a tab that is paused until it is given up for lost comes back by itself, with no burst of steps', async () => {
  const { a: watcher, b: sleeper } = await openPair()
  const [ofWatcher, ofSleeper] = [await flyCircles(watcher), await flyCircles(sleeper)]
  await expect.poll(() => replicaIds(watcher)).toEqual([ofSleeper])
  const steps = await sleeper.evaluateHandle(() => {
    const ranAtMs = [performance.now()]
    window.room.onStep(() => ranAtMs.push(performance.now()), 60)
    return ranAtMs
  })

  const debug = await sleeper.createCDPSession()
  await debug.send('Debugger.enable')
  await debug.send('Debugger.pause')
  const isFrozen = () => [...window.room.replicas.values()][0]?.frozen
  await expect.poll(() => watcher.evaluate(isFrozen)).toBe(true)
  await expect.poll(() => replicaIds(watcher), { timeout: 30_000 }).toEqual([])
  await debug.send('Debugger.resume')

  await Promise.all([untilSeenCircling(watcher, ofSleeper), untilSeenCircling(sleeper, ofWatcher)])
  await untilLinked([watcher, sleeper])
  const ranAtMs = await steps.jsonValue()
  const wokeAtMs = ranAtMs.find((timeMs, index) => timeMs - (ranAtMs[index - 1] ?? timeMs) > 15_000) ?? 0
  const inFirstSecond = ranAtMs.filter((timeMs) => timeMs >= wokeAtMs && timeMs < wokeAtMs + 1000)
  expect(inFirstSecond.length).toBeGreaterThan(0)
  expect(inFirstSecond.length).toBeLessThan(120)
})

test('a page that the Back button restores has been told why its room closed, and can join again', async () => {
  const [browser, site, server] = await Promise.all([launchChromium(), startPageServer(), startServer()])
  // Chromium caches a page only while it has no WebRTC connection, so these two have no route but the relay.
  const options = { url: server.url, iceTransportPolicy: 'relay' } as const
  const [a, b] = [await openNode(browser, site.url, options), await openNode(browser, site.url, options)]
  await expect.poll(() => a.evaluate(() => window.room.peers.size)).toBe(1)
  await b.evaluate(() => {
    const told: unknown[] = []
    window.room.on('close', (reason) => told.push(reason?.code, reason?.message))
    window.room.on('error', (error) => told.push(error.code))
    Object.assign(window, { told })
  })
  await b.goto(new URL('/elsewhere', b.url()).href)
  await expect.poll(() => a.evaluate(() => window.room.peers.size)).toBe(0)
  await b.goBack()

  const told = await b.evaluate(() => Reflect.get(window, 'told'))
  expect(told).toEqual(['left', expect.stringContaining('back-forward cache')])
  const id = await joinFrom(b, options)
  await expect.poll(() => a.evaluate(() => [...window.room.peers.keys()])).toEqual([id])
})
