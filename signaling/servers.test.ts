import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { Agent, createServer } from 'node:http'
import { createServer as createPlainHttp2Server, createSecureServer } from 'node:http2'
import { connect } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createServer as createTlsServer } from 'node:tls'
import { expect, it, onTestFinished } from 'vitest'
import { attachSignaling } from './index.js'
import { member } from './testing/client.js'
import { testServer } from './testing/server.js'

it.skipIf(process.platform === 'win32').each([
  [['unix'], '203.0.113.9'],
  [['127.0.0.1'], ''],
])('on a Unix socket, trusting %j gives the address "%s"', async (trustedProxies, expected) => {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-unix-'))
  const path = join(folder, 'socket')
  const addresses = []
  const server = createServer()
  const signaling = attachSignaling(server, {
    trustedProxies,
    authorize: ({ address }) => addresses.push(address) > 0,
  })
  onTestFinished(async () => {
    await signaling.close()
    server.close()
    rmSync(folder, { recursive: true })
  })
  await once(server.listen(path), 'listening')
  const agent = Object.assign(new Agent(), { createConnection: () => connect(path) })
  await member('http://localhost', {}, { agent, extraHeaders: { 'x-forwarded-for': '203.0.113.9:51234' } })
  expect(addresses).toEqual([expected])
})

it('refuses an HTTP/2 server that cannot take a WebSocket', () => {
  for (const server of [createSecureServer(), createPlainHttp2Server()]) {
    expect(() => attachSignaling(server)).toThrow('allowHTTP1: true')
  }
})

it("names a Redis's host in the TLS handshake", async () => {
  const names = []
  const redis = createTlsServer({
    SNICallback(name, answer) {
      names.push(name)
      answer(new Error('no certificate'))
    },
  })
  await once(redis.listen(0, 'localhost'), 'listening')
  onTestFinished(() => void redis.close())
  await expect(testServer({ redis: `rediss://localhost:${redis.address().port}` })).rejects.toThrow(
    'cannot use Redis',
  )
  expect(names).toContain('localhost')
})

it.each(['stuns:127.0.0.1', 'stun:127.0.0.1:70000', 'stun:127.0.0.1:3478?transport=udp'])(
  'refuses %s by name',
  (url) => {
    expect(() => attachSignaling(createServer(), { stun: [url] })).toThrow(url)
  },
)
