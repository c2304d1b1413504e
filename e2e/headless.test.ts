import { createHash, randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { joinRoom } from 'reckon-mesh/node'
import { beforeAll, expect, test } from 'vitest'
import { countLinks, joinHeadless, untilMeshed } from './testing/headless.js'
import {
  freePort,
  runProgram,
  startReckon,
  startServer,
  temporaryFolder,
  WITH_GOODBYE_MS,
} from './testing/index.js'

let url: string

beforeAll(async () => {
  ;({ url } = await startServer())
})

const digest = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex')

test('a late joiner gets 2,000 entities and a 1 MiB message, which a later pose overtakes', async () => {
  const host = await joinHeadless({ url, room: 'crowd' })
  const mover = host.spawn({ kind: 'mover', position: { x: 0, y: 0, z: 0 } })
  for (let index = 0; index < 2000; index++) {
    host.spawn({ kind: 'post', position: { x: index, y: 0, z: 0 }, fields: { index } })
  }

  const late = await joinHeadless({ url, room: 'crowd' })
  await untilMeshed([host, late])
  await expect.poll(() => late.replicas.size).toBe(2001)
  late.update()
  const posts = [...late.replicas.values()].filter(({ kind }) => kind === 'post')
  expect(posts.filter(({ position, fields }) => Math.abs(position.x - Number(fields.index)) > 0.1)).toEqual(
    [],
  )

  const arrivals: string[] = []
  late.on('pdu', ({ position }) => position.y > 0.5 && arrivals.push('pose'))
  late.on('message', ({ data }) => arrivals.push(digest(data as Uint8Array)))
  const message = randomBytes(2 ** 20)
  host.send(message)
  mover.move({ position: { x: 0, y: 1, z: 0 } })
  expect(() => host.send(randomBytes(2 ** 24))).toThrow(/MiB|bytes/)
  await expect.poll(() => arrivals).toContain(digest(message))
  expect(arrivals[0]).toBe('pose')
  expect(countLinks(host, 'direct')).toBe(1)
  host.leave()
  late.leave()
})

test('a server that is not there, a wrong option and an abort each reject by name', async () => {
  const nowhere = `http://127.0.0.1:${await freePort()}/game`
  const aborting = new AbortController()
  const aborted = joinRoom({ url, signal: aborting.signal })
  setImmediate(() => aborting.abort())
  await expect(aborted).rejects.toMatchObject({ code: 'aborted' })
  await expect(joinRoom({ url, signal: AbortSignal.abort() })).rejects.toMatchObject({ code: 'aborted' })
  await expect(joinRoom()).rejects.toThrow(/url is needed/)
  await expect(joinRoom({ url, threshold: -1 })).rejects.toThrow(/threshold.*-1/)
  await expect(joinRoom({ url, iceServers: [{ urls: 'turn:localhost' }] })).rejects.toThrow(/username/)
  await expect(joinRoom({ url: nowhere })).rejects.toMatchObject({
    code: 'server-unreachable',
    message: expect.stringContaining(`${nowhere}/socket.io/`),
  })
})

test('600 joins and leaves return connections, timers and memory to where they began, and the process ends', async () => {
  const output = await runProgram(process.execPath, ['--expose-gc', 'e2e/testing/churn.js', '600'])
  const { before, after, directLinks } = JSON.parse(output)
  expect(directLinks).toBe(600)
  expect(after.handles).toEqual(before.handles)
  expect(after.fileDescriptors).toBe(before.fileDescriptors)
  expect({ peers: after.peers, replicas: after.replicas }).toEqual({ peers: 0, replicas: 0 })
  expect(after.uncollected).toBe(0)
  expect(after.heapBytes - before.heapBytes).toBeLessThan(4_000_000)
}, 240_000)

test('`reckon bots` fills a room with moving nodes, records them, and ends at Ctrl-C', async () => {
  const path = join(temporaryFolder(), 'bots.json')
  const watcher = await joinHeadless({ url, room: 'bots' })
  const rows: { name: string; threshold: number }[] = []
  watcher.on('telemetry', (row) => rows.push(row))
  const bots = startReckon(['bots', '--url', url, '--room', 'bots', '--record', path, '--record-motion'])
  await expect.poll(() => countLinks(watcher, 'direct')).toBe(3)
  await expect
    .poll(() => [...watcher.replicas.values()].map(({ kind }) => kind))
    .toEqual(Array(3).fill('craft'))

  watcher.send({ type: 'settings', values: { threshold: 0.5 } })
  await expect.poll(() => rows.filter(({ threshold }) => threshold === 0.5).length).toBeGreaterThan(3)
  await bots.stop('SIGINT')

  expect(await bots.exited).toBe(0)
  expect(bots.output()).toMatch(/3 bots joined.*each bot sent \d+ wire bytes.*Saved \d+ rows/s)
  await expect.poll(() => watcher.peers.size, { timeout: WITH_GOODBYE_MS }).toBe(0)
  const recording = JSON.parse(readFileSync(path, 'utf8'))
  expect(new Set(recording.rows.map(({ name }) => name))).toEqual(new Set(['Bot 1', 'Bot 2', 'Bot 3']))
  expect(new Set(recording.motion[0].positions).size).toBeGreaterThan(50)
})

test.each([
  [['--count', '0'], /--count.*whole number from 1/],
  [['--record-motion'], /needs a JSON recording/],
  [['--record', '/no/such/folder/bots.csv'], /cannot write the recording to .*bots.csv/],
  [['--url', 'localhost'], /http or https address/],
])('`reckon bots %j` fails with one clear line', async (flags, message) => {
  const bots = startReckon(['bots', '--url', url, ...flags])
  expect(await bots.exited).toBe(1)
  expect(bots.output()).toMatch(message)
  expect(bots.output()).not.toMatch(/^\s+at /m)
})
