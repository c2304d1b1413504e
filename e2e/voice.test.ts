import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Browser, Page } from 'puppeteer-core'
import { afterEach, beforeAll, expect, test } from 'vitest'
import { closeTabs, openDemo, pressButton } from './demo/tabs.js'
import {
  joinFrom,
  launchChromium,
  openTab,
  ROOT,
  runProgram,
  type Server,
  startServer,
  temporaryFolder,
  until,
  untilLinked,
} from './testing/index.js'

const PITCH_HZ = 440
const AMPLITUDE = 0.3

let browser: Browser
let site: Server
let demo: Server
let unroutable: Promise<Page[]>

/** One second of a sine wave as a WAV file, which the fake microphone plays in a loop. */
function writeTone(): string {
  const rate = 48_000
  const samples = Int16Array.from(
    { length: rate },
    (_, index) => 32_767 * AMPLITUDE * Math.sin((2 * Math.PI * PITCH_HZ * index) / rate),
  )
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer)
  const monoPcm = words(16, 0x1_0001, rate, 2 * rate, 0x10_0002)
  const parts = ['RIFF', words(36 + 2 * rate), 'WAVEfmt ', monoPcm, 'data', words(2 * rate), samples.buffer]
  const path = join(temporaryFolder(), 'tone.wav')
  writeFileSync(path, Buffer.concat(parts.map((part) => Buffer.from(part))))
  return path
}

async function enter(tab: Page, room: string, speaks: boolean, options = {}): Promise<Page> {
  await joinFrom(tab, { room, ...options })
  await tab.evaluate(async (speaks) => {
    window.voice = joinVoice(window.room, speaks ? { stream: await microphone() } : {})
  }, speaks)
  return tab
}

const open = async (room: string, speaks: boolean) =>
  enter(await openDemo(browser, site, '', { joins: false }), room, speaks)

const peersOf = (tab: Page) =>
  tab.evaluate(() =>
    [...voice.peers.values()].map(({ state, reason, muted, speaking }) => ({
      state,
      reason,
      muted,
      speaking,
    })),
  )

const untilToneIn = (tab: Page, voices = 1) =>
  until('the tone', async () => {
    const sounds = await tab.evaluate(() => heard())
    const isTone = ({ left, pitchHz }) =>
      Math.abs(left - AMPLITUDE) < 0.1 && Math.abs(pitchHz - PITCH_HZ) < 15
    if (sounds.length === voices && sounds.every(isTone)) return true
    throw new Error(`it plays ${JSON.stringify(sounds)}`)
  })

beforeAll(async () => {
  const built = temporaryFolder()
  const vite = join(ROOT, 'node_modules/.bin/vite')
  await runProgram(vite, ['build', 'e2e/voice', '--outDir', built], { env: { NODE_ENV: 'production' } })
  const args = ['--use-fake-device-for-media-stream', `--use-file-for-fake-audio-capture=${writeTone()}`]
  ;[browser, site, demo] = await Promise.all([
    launchChromium({ args }),
    startServer(['--static', built]),
    startServer(),
  ])
  // Begun now, so that the other tests run while these two wait for their calls to time out.
  const [relayOnly, ordinary] = [await openTab(browser, site.url), await openTab(browser, site.url)]
  unroutable = Promise.all([
    enter(relayOnly, 'no-route', true, { iceTransportPolicy: 'relay' }),
    enter(ordinary, 'no-route', false),
  ])
})

afterEach(closeTabs)

test('a microphone is heard by a late joiner, until it is muted, and is metered apart', async () => {
  const speaker = await open('talk', true)
  const listener = await open('talk', false)
  await untilToneIn(listener)
  await expect.poll(() => peersOf(listener)).toEqual([{ state: 'connected', muted: false, speaking: true }])
  expect(await peersOf(speaker)).toEqual([{ state: 'connected', muted: true, speaking: false }])
  await until('its own speech', () => speaker.evaluate(() => voice.speaking))

  // By then the handshakes, which do pass over the mesh, have been counted.
  await expect.poll(() => listener.evaluate(() => voice.stats().receivedWireBytes)).toBeGreaterThan(12_000)
  const sent = () => speaker.evaluate(() => [voice.stats().sentWireBytes, room.stats().sentWireBytes])
  const before = await sent()
  await until('10 kB more of voice', async () => (await sent())[0] > before[0] + 10_000)
  expect((await sent())[1] - before[1]).toBeLessThan(5000)

  await speaker.evaluate(() => Object.assign(voice, { muted: true }).muted)
  await expect.poll(() => listener.evaluate(() => heard()[0].left)).toBeLessThan(0.001)
  await expect.poll(() => peersOf(listener)).toEqual([{ state: 'connected', muted: true, speaking: false }])
  await speaker.evaluate(async () => Object.assign(voice, { muted: false, stream: await microphone() }).muted)
  await untilToneIn(listener)
  expect(await speaker.evaluate(() => connections.length)).toBe(2)

  await speaker.evaluate(() => voice.leave())
  await expect.poll(() => peersOf(listener)).toEqual([])
  expect(await listener.evaluate(() => heard())).toEqual([])
})

test('a broken call is redialled, and a broken link leaves the call alone', async () => {
  const tabs = [await open('redial', true), await open('redial', true)]
  await Promise.all([...tabs.map((tab) => untilToneIn(tab)), untilLinked(tabs)])
  const [tab] = tabs
  const streamId = () => tab.evaluate(() => [...voice.peers.values()][0].stream?.id)
  const first = await streamId()

  await tab.evaluate(() => connections.find((each) => each.getTransceivers().length === 0).close())
  await until('a new link', () => tab.evaluate(() => connections[3]?.connectionState === 'connected'))
  await untilLinked(tabs)
  expect(await streamId()).toBe(first)

  await tab.evaluate(() => {
    for (const each of connections.slice(0, 3)) each.close()
  })
  await until('a new stream', async () => ![first, undefined].includes(await streamId()))
  for (const each of tabs) await untilToneIn(each)
})

test('a placed voice comes from its entity, and a stream listener takes the sound over', async () => {
  const [speaker, listener] = [await open('place', true), await open('place', false)]
  await speaker.evaluate(() => {
    window.bird = room.spawn({ position: { x: 3, y: 0, z: 0 } })
  })
  await listener.evaluate(() => {
    const ears = new AudioListener()
    window.placed = measure(ears.getInput())
    room.on('spawn', (entity) => placeVoice(voice, entity, ears))
    room.onStep((_, timeMs) => room.update(timeMs))
  })
  const placed = () => listener.evaluate(() => window.placed())
  const untilPlaced = (what, fits) =>
    until(what, async () => {
      const sound = await placed()
      if (fits(sound)) return true
      throw new Error(`it plays ${JSON.stringify(sound)}`)
    })
  await untilPlaced('a loud voice on the right', ({ left, right }) => right > 0.15 && right > 1.2 * left)
  expect(await listener.evaluate(() => heard())).toEqual([])
  await speaker.evaluate(() => bird.move({ position: { x: -30, y: 0, z: 0 }, teleport: true }))
  await untilPlaced(
    'a faint one on the left',
    ({ left, right }) => left < 0.06 && left > 1.2 * right && right > 0.005,
  )

  await speaker.evaluate(() => bird.despawn())
  await untilPlaced('silence', ({ left }) => left < 0.001)
  expect(await listener.evaluate(() => heard())).toEqual([])
  await listener.evaluate(() => Object.assign(voice, { placedOnly: false }).muted)
  await untilToneIn(listener)
  const given = await listener.evaluate(() => {
    const peerIds = []
    voice.on('stream', ({ peer }) => peerIds.push(peer.id))
    return { peerIds, heard: heard() }
  })
  expect(given).toEqual({ peerIds: [await speaker.evaluate(() => room.id)], heard: [] })
})

test('a placed voice is not sent beyond the radius, and is heard once its entity enters', async () => {
  const [speaker, listener] = [await open('radius', false), await open('radius', false)]
  await listener.evaluate(() => {
    room.configure({ visibility: { viewpoint: { x: 0, y: 0, z: 0 }, radius: 50 } })
    const ears = new AudioListener()
    window.placed = measure(ears.getInput())
    placeVoices(voice, ears)
    room.onStep((_, timeMs) => room.update(timeMs))
  })
  await untilLinked([speaker, listener])
  await speaker.evaluate(async () => {
    window.bird = room.spawn({ position: { x: 500, y: 0, z: 0 } })
    voice.stream = await microphone()
  })
  await expect.poll(() => peersOf(listener)).toEqual([{ state: 'idle', muted: false, speaking: false }])
  await until('its own speech', () => speaker.evaluate(() => voice.speaking))
  expect(await speaker.evaluate(() => connections.length)).toBe(1)
  await speaker.evaluate(() => bird.move({ position: { x: 3, y: 0, z: 0 }, teleport: true }))
  await expect.poll(() => listener.evaluate(() => placed().right)).toBeGreaterThan(0.15)
})

test('a mute, a filter and a dead microphone each stop the sound', async () => {
  const [speaker, listener] = [await open('consent', true), await open('consent', false)]
  const untilSilent = () => expect.poll(() => listener.evaluate(() => heard()[0].left)).toBeLessThan(0.001)
  const isSending = () => speaker.evaluate(() => connections.some((each) => each.getSenders()[0]?.track))
  const mute = (muted) => listener.evaluate((muted) => voice.mute([...room.peers.keys()][0], muted), muted)
  await untilToneIn(listener)
  await mute(true)
  await Promise.all([untilSilent(), expect.poll(isSending).toBe(false)])
  await mute(false)
  await untilToneIn(listener)

  await speaker.evaluate(() => {
    voice.sendTo = ({ name }) => name === 'a friend'
  })
  await untilSilent()
  await speaker.evaluate(() => {
    voice.sendTo = undefined
  })
  await untilToneIn(listener)

  const reported = await speaker.evaluate(() => {
    voice.stream.getTracks()[0].stop()
    return new Promise((resolve) => voice.on('microphone', resolve))
  })
  expect(reported).toBe('ended')
  await expect.poll(() => peersOf(listener)).toEqual([{ state: 'connected', muted: true, speaking: false }])
})

test('the plaza has no microphone until its button is pressed, and gives it back', async () => {
  const listener = await openDemo(browser, demo, 'plaza/?room=voice')
  const speaker = await openDemo(browser, demo, 'plaza/?room=voice')
  await expect.poll(() => peersOf(listener)).toEqual([{ state: 'idle', muted: true, speaking: false }])
  expect(await speaker.evaluate(() => voice.stream === undefined)).toBe(true)
  await pressButton(speaker, 'Microphone')
  await expect.poll(() => peersOf(listener)).toMatchObject([{ state: 'connected', muted: false }])
  await pressButton(speaker, 'Microphone')
  await expect.poll(() => peersOf(listener)).toMatchObject([{ muted: true }])
  expect(await speaker.evaluate(() => voice.stream.active)).toBe(false)
})

test('with no WebRTC route both ends say why, and the game goes on', async () => {
  const [speaker, listener] = await unroutable
  const failed = (words: RegExp) => [{ state: 'failed', reason: expect.stringMatching(words) }]
  await expect.poll(() => peersOf(speaker)).toMatchObject(failed(/no TURN server is configured/))
  await expect.poll(() => peersOf(listener)).toMatchObject(failed(/the peer offered no network address/))
  await untilLinked([speaker, listener], 'relayed')
  const id = await speaker.evaluate(() => room.spawn({ position: { x: 1, y: 2, z: 3 } }).id)
  await expect.poll(() => listener.evaluate(() => [...room.replicas.keys()])).toEqual([id])
})
