import type { Browser } from 'puppeteer-core'
import { beforeAll, expect, test } from 'vitest'
import {
  launchChromium,
  openNode,
  type Server,
  startPageServer,
  startServer,
  type TestWindow,
  until,
  untilLinked,
} from './testing/index.js'
import { flyCircles, untilSeenCircling } from './testing/motion.js'

declare const window: TestWindow

let browser: Browser
let site: Server
let url: string

beforeAll(async () => {
  ;[browser, site, { url }] = await Promise.all([
    launchChromium({ throttle: true }),
    startPageServer(),
    startServer(),
  ])
})

test('a hidden tab whose timers are throttled keeps its full rate, and keeps moving on the others', async () => {
  const hidden = await openNode(browser, site.url, { url, room: 'hidden' })
  const craft = await flyCircles(hidden)
  const visible = await openNode(browser, site.url, { url, room: 'hidden' })
  await untilLinked([hidden, visible])
  expect(await hidden.evaluate(() => document.visibilityState)).toBe('hidden')

  // Catch-up steps come in a burst, so this counts the separate moments at which the ticker ran.
  const countWakeUps = () =>
    new Promise<{ waitedMs: number; wakeUps: number }>((resolve) => {
      const startMs = performance.now()
      const moments = new Set<number>()
      const stop = window.room.onStep(() => moments.add(Math.floor(performance.now() / 10)), 60)
      setTimeout(() => {
        stop()
        resolve({ waitedMs: performance.now() - startMs, wakeUps: moments.size })
      }, 50)
    })
  let throttledRuns = 0
  const { waitedMs, wakeUps } = await until('timers to be throttled', async () => {
    const count = await hidden.evaluate(countWakeUps)
    throttledRuns = count.waitedMs > 700 ? throttledRuns + 1 : 0
    return throttledRuns === 2 ? count : undefined
  })
  expect(wakeUps / (waitedMs / 1000)).toBeGreaterThan(25)
  await untilSeenCircling(visible, craft)
  await Promise.all([hidden.close(), visible.close()])
})

test('steady motion in a real tab sends only heartbeats, however its frames are timed', async () => {
  // First, so that its clock is the room's: on a busy machine, corrections to another's would cost PDUs.
  const mover = await openNode(browser, site.url, { url, room: 'steady' })
  const watcher = await openNode(browser, site.url, { url, room: 'steady' })
  await mover.bringToFront()
  await untilLinked([watcher, mover])

  const glide = async () => {
    const { room } = window
    const velocity = { x: 20, y: 0, z: 0 }
    const nextFrame = () => new Promise(requestAnimationFrame)
    const startMs = await nextFrame()
    const at = (timeMs: number) => ({
      position: { x: (20 * (timeMs - startMs)) / 1000, y: 0, z: 0 },
      velocity,
    })
    const timed = room.spawn({ kind: 'timed', ...at(startMs), timeMs: startMs })
    const untimed = room.spawn({ kind: 'untimed', ...at(startMs) })
    const stepped = room.spawn({ kind: 'stepped', ...at(performance.now()) })
    room.onStep((_dtS, timeMs) => stepped.move(at(timeMs)), 60)

    const sent: Record<string, string[]> = { timed: [], untimed: [], stepped: [] }
    room.on('pdu', ({ entity, cause }) => {
      const isSettled = performance.now() > startMs + 1000
      if (isSettled && cause && cause !== 'repair' && cause !== 'piggyback') sent[entity.kind]?.push(cause)
    })
    let stalled = false
    let lastCallMs = performance.now()
    for (let frameMs = startMs; frameMs < startMs + 9500; frameMs = await nextFrame()) {
      // The game's own work, before it reports where things were when the frame began.
      const busyUntilMs = performance.now() + 8 * Math.random()
      while (performance.now() < busyUntilMs);
      // After a stall an entity rightly comes to rest, so the motion was not steady.
      stalled ||= performance.now() - lastCallMs > 200
      lastCallMs = performance.now()
      if (stalled) break
      timed.move({ ...at(frameMs), timeMs: frameMs })
      untimed.move(at(frameMs))
    }
    for (const entity of [timed, untimed, stepped]) entity.despawn()
    return stalled ? undefined : sent
  }
  const causes = await until('a glide with no stall', () => mover.evaluate(glide), 45_000)

  // One heartbeat is due, and it may take the other two entities along.
  expect(Object.values(causes).flat()).toContain('heartbeat')
  for (const ofOneEntity of Object.values(causes)) expect([[], ['heartbeat']]).toContainEqual(ofOneEntity)
})

test('steady motion given as positions alone, integrated with the clock in uneven frames, sends next to nothing', async () => {
  // First, so that its clock is the room's.
  const mover = await openNode(browser, site.url, { url, room: 'clock' })
  const watcher = await openNode(browser, site.url, { url, room: 'clock' })
  await mover.bringToFront()
  await untilLinked([watcher, mover])

  const glide = async () => {
    const { room } = window
    const position = { x: 0, y: 0, z: 0 }
    const entity = room.spawn({ position })
    const startMs = performance.now()
    const sent: string[] = []
    const stop = room.on('pdu', ({ cause }) => {
      if (performance.now() > startMs + 2000 && cause && cause !== 'repair') sent.push(cause)
    })
    const work = (durationMs: number) => {
      const untilMs = performance.now() + durationMs
      while (performance.now() < untilMs);
    }
    let disturbed = false
    let lastMs = startMs
    for (let frame = 0; lastMs < startMs + 14_000 && !disturbed; frame++) {
      await new Promise(requestAnimationFrame)
      // The clock is read up to 12 ms into a frame, and every tenth frame overruns.
      work((frame * 7) % 13)
      const nowMs = performance.now()
      position.x += (20 * (nowMs - lastMs)) / 1000
      entity.move({ position })
      // After a stall an entity rightly comes to rest, so the motion was not steady.
      disturbed = nowMs - lastMs > 200
      lastMs = nowMs
      if (frame % 10 === 0) work(30)
    }
    stop()
    if (!disturbed) return { sent, x: position.x }
    entity.despawn()
  }
  const { sent, x } = await until('a glide with no stall', () => mover.evaluate(glide), 45_000)

  // One heartbeat is due in these 12 s. The rest is room for a busy machine that pauses the tab inside a frame.
  expect(sent.length).toBeLessThanOrEqual(6)
  const drawnX = () =>
    watcher.evaluate(() => {
      window.room.update(performance.now())
      return [...window.room.replicas.values()].map(({ position }) => position.x)
    })
  await expect.poll(drawnX).toEqual([expect.closeTo(x, 0)])
  await Promise.all([mover.close(), watcher.close()])
})
