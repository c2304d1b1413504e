import { once } from 'node:events'
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs'
import { createSecureServer } from 'node:http2'
import { join } from 'node:path'
import { beforeAll, expect, it } from 'vitest'
import { attachSignaling } from '../signaling/index.js'
import { Client, member } from '../signaling/testing/client.js'
import { readMetricOf } from '../signaling/testing/metrics.js'
import {
  makeCertificate,
  startCoturn,
  startNginx,
  startProxiedServer,
  startRedis,
} from './deploy/services.js'
import {
  joinFrom,
  launchChromium,
  onCleanUp,
  openNode,
  openTab,
  ROOT,
  startServer,
  temporaryFolder,
  until,
  untilLinked,
} from './testing/index.js'

const SECRET = 'hush-turn-secret'
/** Not localhost, so only the server's own origin can pass the origin check. The browser maps it to loopback. */
const HOST = 'game.test'
let browser: Awaited<ReturnType<typeof launchChromium>>
let coturn: Awaited<ReturnType<typeof startCoturn>>
let site: string

beforeAll(async () => {
  site = temporaryFolder()
  copyFileSync(join(ROOT, 'dist/reckon-mesh.js'), join(site, 'library.js'))
  const script = "import * as reckon from './library.js'; window.reckon = reckon"
  writeFileSync(join(site, 'index.html'), `<!doctype html><script type="module">${script}</script>`)
  const rules = `--host-resolver-rules=MAP ${HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`
  browser = await launchChromium({ args: ['--ignore-certificate-errors', rules] })
  coturn = await startCoturn(SECRET)
})

const spawnAt = (page, x) => page.evaluate((x) => void window.room.spawn({ position: { x, y: 0, z: 0 } }), x)
const replicaXs = (page) =>
  page.evaluate(() => {
    window.room.update()
    return [...window.room.replicas.values()].map(({ position }) => Math.round(position.x)).sort()
  })

it('the documented deployment plays over TURN behind nginx, keeps its password, and outlives a server', async () => {
  const redis = await startRedis()
  const start = () =>
    startProxiedServer(redis.port, coturn.port, SECRET, ['--static', site, '--metrics-port', '0'])
  const servers = await Promise.all([start(), start()])
  const port = await startNginx(...servers)
  const url = `https://${HOST}:${port}/game/`
  const options = { password: 'hush-password', iceTransportPolicy: 'relay' }
  const nodesOn = (server) => readMetricOf(server, 'reckon_nodes')

  // Both pages load first, so that nginx deals their sockets to different servers.
  const tabs = [await openTab(browser, url), await openTab(browser, url)]
  for (const tab of tabs) await joinFrom(tab, options)
  await untilLinked(tabs, 'turn')
  await Promise.all(tabs.map((tab, index) => spawnAt(tab, index + 1)))
  await expect.poll(() => replicaXs(tabs[0])).toEqual([2])

  const [doomed, survivor] = (await nodesOn(servers[0])) > 0 ? servers : servers.toReversed()
  await doomed.stop('SIGKILL')
  await expect.poll(() => nodesOn(survivor)).toBe(2)
  const newcomer = await openTab(browser, url)
  await expect(joinFrom(newcomer, { password: 'hush-guess' })).rejects.toThrow('password')
  await joinFrom(newcomer, options)
  await untilLinked([...tabs, newcomer], 'turn')
  await expect.poll(() => replicaXs(newcomer)).toEqual([1, 2])
  expect(await newcomer.evaluate(() => window.room.claim('flag'))).toBe(true)

  expect(await newcomer.evaluate(async () => (await fetch('metrics')).status)).toBe(404)
  const foreign = {
    path: '/game/socket.io',
    rejectUnauthorized: false,
    extraHeaders: { origin: 'https://other.test' },
  }
  expect(await new Client(`https://127.0.0.1:${port}`, foreign).join()).toMatchObject({
    code: 'origin-not-allowed',
  })
  expect(doomed.output() + survivor.output()).not.toContain('hush')
  for (const tab of [...tabs, newcomer]) await tab.close()
})

it('a wrong TURN secret is named as the reason, and the nodes play over the relay', async () => {
  const server = await startServer(['--static', site, '--turn', coturn.url, '--turn-secret', 'wrong'])
  const options = { iceTransportPolicy: 'relay' }
  const tabs = [await openNode(browser, server.url, options), await openNode(browser, server.url, options)]
  await untilLinked(tabs, 'relayed')
  const reason = () => tabs[0].evaluate(() => [...window.room.peers.values()][0].linkReason)
  await expect.poll(reason).toContain(`the TURN server ${coturn.url}`)
  expect(await reason()).toContain('refused the credentials (401)')
  await spawnAt(tabs[1], 5)
  await expect.poll(() => replicaXs(tabs[0])).toEqual([5])
  for (const tab of tabs) await tab.close()
})

it('a page on a static host joins a server elsewhere, here one that speaks HTTP/2', async () => {
  const { cert, key } = await makeCertificate()
  const host = await startServer(['--static', site])
  const page = `http://${HOST}:${host.port}`
  const server = createSecureServer({ cert: readFileSync(cert), key: readFileSync(key), allowHTTP1: true })
  const signaling = attachSignaling(server, { origins: [page] })
  onCleanUp(() => signaling.close().then(() => void server.close()))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const tab = await openTab(browser, page)
  await joinFrom(tab, { url: `https://127.0.0.1:${server.address().port}`, room: 'far' })
  expect(await signaling.rooms()).toHaveLength(1)
  await tab.close()
})

it("the server's own TLS serves pages and sockets, and a page from elsewhere is told why it cannot join", async () => {
  const { cert, key } = await makeCertificate()
  const server = await startServer(['--static', site, '--tls-cert', cert, '--tls-key', key])
  const headless = await member(server.url, { room: 'default' }, { ca: readFileSync(cert, 'utf8') })
  const tab = await openTab(browser, `https://${HOST}:${server.port}/`)
  await expect(joinFrom(tab, { url: server.url })).rejects.toThrow(
    `pages from https://${HOST}:${server.port} may not`,
  )
  await joinFrom(tab, { room: 'own' })
  await tab.close()

  server.child.kill('SIGTERM')
  expect(await server.exited).toBe(0)
  await until('the socket to close', () => headless.socket.disconnected)
})
