import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { get } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { startServer } from './index.js'
import { joinMessage, member } from './testing/client.js'
import { relayTo } from './testing/frames.js'
import { RawClient } from './testing/raw.js'
import { testServer } from './testing/server.js'

function site() {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  mkdirSync(join(folder, 'site'))
  const files = { 'site/index.html': 'home', 'site/.env': 'private', 'site-notes.txt': 'private' }
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
  return join(folder, 'site')
}

it('listens on loopback, and reports its health and figures', async () => {
  const server = await testServer()
  expect(server.url).toBe(`http://127.0.0.1:${server.port}`)
  expect(await (await fetch(`${server.url}/health`)).json()).toEqual({ status: 'ok' })
  const [a, b] = [await member(server.url), await member(server.url)]
  a.send(relayTo(b.id, new Uint8Array(40)))
  await b.next('relay')
  const names = [
    'sockets',
    'nodes',
    'rooms',
    'joins_total',
    'relayed_bytes_total',
    'messages_total{type="relay"}',
  ]
  expect(await Promise.all(names.map((name) => server.metric(`reckon_${name}`)))).toEqual([2, 2, 1, 2, 40, 1])
})

it('serves its figures only where it is asked to, and never beside the site', async () => {
  const [asked, plain] = [await testServer(), await testServer({ metricsPort: undefined })]
  expect([(await fetch(`${asked.url}/metrics`)).status, plain.metricsUrl]).toEqual([404, undefined])
  expect(asked.metricsUrl).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/metrics$/)
})

it('serves its folder and nothing hidden in it or outside it', async () => {
  const staticDir = site()
  const { url, port } = await testServer({ staticDir })
  expect(await (await fetch(`${url}/?room=a`, { headers: { range: 'bytes=3-1' } })).text()).toBe('home')
  expect((await fetch(url, { method: 'POST' })).status).toBe(405)
  rmSync(join(staticDir, 'index.html'))
  const paths = ['/', '/.env', '/%2Eenv', '/../site-notes.txt', '/%2e%2e/site-notes.txt', '/%00', '/%', '//']
  for (const path of paths) {
    const [response] = await once(get({ host: '127.0.0.1', port, path }), 'response')
    expect([path, response.resume().statusCode]).toEqual([path, 404])
  }
})

it('explains in one line why it cannot start', async () => {
  const { port } = await testServer()
  const failures = [
    [{ port }, `port ${port} is already in use on 127.0.0.1: stop what is using it, or choose another port`],
    [{ metricsPort: port }, `port ${port} is already in use`],
    [{ host: '' }, 'host is empty'],
    [{ staticDir: join(site(), 'missing') }, 'there is no folder to serve'],
    [{ tls: { cert: 'nonsense', key: 'nonsense' } }, 'TLS needs a PEM certificate'],
    [{ tls: { cert: '', key: '' } }, 'TLS needs a PEM certificate'],
  ]
  for (const [options, message] of failures)
    await expect(startServer({ port: 0, ...options })).rejects.toThrow(message)
})

it('closes even if a client ignores it, and can be closed twice', async () => {
  const server = await testServer()
  const stubborn = await RawClient.open(server.port)
  await stubborn.join(joinMessage())
  await Promise.all([server.close(), server.close(), stubborn.closed])
  await expect(fetch(server.url)).rejects.toThrow()
})
