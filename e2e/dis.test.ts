import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import type { Browser } from 'puppeteer-core'
import { beforeAll, expect, test } from 'vitest'
import { decodeEntityStates, encodeEntityState, timestampToSeconds } from '../dis/index.js'
import { captureOf } from '../dis/testing/capture-writer.js'
import {
  createTurningSender,
  earthFromLocal,
  reckonRvw,
  separation,
  TURNING,
  turningPdu,
} from '../dis/testing/vehicle.js'
import {
  launchChromium,
  onCleanUp,
  openNode,
  type Server,
  startPageServer,
  startReckon,
  startServer,
  temporaryFolder,
  untilLinked,
} from './testing/index.js'

let server: Server
let site: Server
let browser: Browser

beforeAll(async () => {
  ;[server, site, browser] = await Promise.all([startServer(), startPageServer(), launchChromium()])
})

async function loopbackSocket() {
  const socket = createSocket('udp4')
  await once(socket.bind(0, '127.0.0.1'), 'listening')
  onCleanUp(() => void socket.close())
  return socket
}

const wallS = () => (performance.timeOrigin + performance.now()) / 1000

/**
 * The error that nine samples in ten stay within. The processes' clocks are tied only through the wall
 * clock, so the best shift in time within 50 ms is taken; and a busy machine may hold up a few PDUs.
 */
function usualError(times, errorAt) {
  const shifts = Array.from({ length: 21 }, (_, index) => (index - 10) * 0.005)
  const ninthDecile = (errors) => errors.toSorted((a, b) => a - b)[Math.floor(errors.length * 0.9)]
  return Math.min(...shifts.map((shiftS) => ninthDecile(times.map((t, index) => errorAt(t + shiftS, index)))))
}

test('a turning vehicle goes from UDP to a tab, and the tab’s craft out to UDP, each within its threshold', async () => {
  const simulator = await loopbackSocket()
  const heard = []
  simulator.on('message', (datagram) => heard.push({ atS: wallS(), pdu: decodeEntityStates(datagram)[0] }))
  const flags = `--room turn --port 0 --origin 0,0 --send 127.0.0.1:${simulator.address().port}`
  const gateway = startReckon(['dis', '--url', server.url, ...flags.split(' ')])
  const [, port] = await gateway.printed(/Listening on UDP 127\.0\.0\.1:(\d+)/)
  const tab = await openNode(browser, site.url, { url: server.url, room: 'turn' })
  await untilLinked([tab], 'direct', 1)

  const startS = await tab.evaluate(() => {
    const startMs = performance.now()
    const craft = room.spawn({ position: { x: 0, y: 0, z: 0 }, fields: { name: 'Tab craft' } })
    window.seen = []
    room.onStep((_dtS, timeMs) => {
      const t = (timeMs - startMs) / 1000
      craft.move({ position: { x: 30 - 30 * Math.cos(t / 2), y: 0, z: -30 * Math.sin(t / 2) } })
      room.update(timeMs)
      for (const { position, fields } of room.replicas.values())
        seen.push({ t, marking: fields.marking, ...position })
    })
    return (performance.timeOrigin + startMs) / 1000
  })
  const send = createTurningSender(1)
  simulator.send('not DIS', Number(port), '127.0.0.1')
  while (wallS() - startS < 9) {
    const pdu = send(wallS() - startS)
    if (pdu) simulator.send(encodeEntityState(pdu), Number(port), '127.0.0.1')
    await sleep(10)
  }

  const seen = await tab.evaluate(() => window.seen.filter(({ t }) => t > 1))
  expect(seen.length).toBeGreaterThan(100)
  expect(new Set(seen.map(({ marking }) => marking))).toEqual(new Set(['Rover 1']))
  const inboundM = usualError(
    seen.map(({ t }) => t),
    (t, index) => separation(seen[index], TURNING.positionAt(t)),
  )
  expect(inboundM).toBeLessThan(1)

  const clockS = Math.max(...heard.map(({ atS, pdu }) => timestampToSeconds(pdu.timestamp) - atS))
  const times = Array.from({ length: 400 }, (_, index) => 1 + index / 50)
  const outboundM = usualError(times, (t, index) => {
    const nowS = startS + times[index]
    const { pdu } = heard.findLast(({ atS }) => atS <= nowS) ?? heard[0]
    return separation(reckonRvw(pdu, nowS + clockS), earthFromLocal(TURNING.positionAt(t)))
  })
  expect(outboundM).toBeLessThan(1)
  expect(heard.length).toBeLessThan(40)
  expect(new Set(heard.map(({ pdu }) => pdu.marking))).toEqual(new Set(['Tab craft']))

  await gateway.stop('SIGINT')
  expect(await gateway.exited).toBe(0)
  expect(gateway.output()).toContain('Skipped: 1 truncated.')
  await expect.poll(() => heard.at(-1).pdu.appearance).toBe(1 << 23)
  await expect.poll(() => tab.evaluate(() => room.replicas.size)).toBe(0)
})

test('a gzipped capture plays into a room, and the command then ends', async () => {
  const tab = await openNode(browser, site.url, { url: server.url, room: 'replay' })
  await tab.evaluate(() => {
    window.markings = []
    room.on('spawn', ({ fields }) => markings.push(fields.marking))
  })
  const path = join(await temporaryFolder(), 'my exercise.pcap.gz')
  const datagrams = [0, 4, 8].map((t) => ({
    timeMs: t * 1000,
    bytes: encodeEntityState({ ...turningPdu(t), exerciseId: 9 }),
  }))
  writeFileSync(path, gzipSync(captureOf(datagrams)))

  const player = startReckon(['dis', '--url', server.url, '--room', 'replay', '--play', path, '--speed', '8'])
  expect(await player.exited).toBe(0)
  expect(player.output()).toContain('In: 3 PDUs')
  expect(await tab.evaluate(() => window.markings)).toEqual(['Rover 1'])
})

test('each mistake gets one line that names it', async () => {
  const { port } = (await loopbackSocket()).address()
  const mistakes = [
    [['--port', `${port}`], `cannot listen on UDP 127.0.0.1:${port}: the port is in use`],
    [['--play', 'missing.pcap'], 'cannot read missing.pcap: there is no such file'],
    [['--play', 'package.json'], 'it is not a pcap or pcapng file'],
    [['--send', '3001'], 'Expected a host and a port'],
  ]
  for (const [flags, message] of mistakes) {
    const program = startReckon(['dis', '--url', server.url, ...flags])
    expect(await program.exited).toBe(1)
    expect(program.output().split('\n')[0]).toContain(message)
  }
})
