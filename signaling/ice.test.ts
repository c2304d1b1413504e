import { expect, it } from 'vitest'
import { IceDirectory } from './ice.js'
import { member } from './testing/client.js'
import { testServer } from './testing/server.js'

const urls = ['turn:127.0.0.1:3478', 'turns:[::1]:5349?transport=tcp']

it("makes credentials by coturn's scheme, good for an hour", () => {
  const directory = new IceDirectory(['stun:127.0.0.1'], { urls, secret: 'north' })
  // printf 1700003600:abc | openssl dgst -sha1 -hmac north -binary | base64
  expect(directory.serversFor('abc', 1_700_000_000_000)).toEqual([
    { urls: ['stun:127.0.0.1'] },
    { urls, username: '1700003600:abc', credential: 'IMSPYGMI9e0aXDFcZousOwkA8N0=' },
  ])
})

it('passes a fixed account on as it is', () => {
  const turn = { urls, username: 'user', credential: 'pass' }
  expect(new IceDirectory([], turn).serversFor('abc', 0)).toEqual([turn])
})

it('sends a node later credentials without being asked', async () => {
  const { url } = await testServer({ turn: { urls, secret: 'north', ttlMs: 2200 } })
  const node = await member(url)
  const messages = [node.received[0], await node.next('ice')]
  const [first, second] = messages.map(({ iceServers }) => iceServers[0].username.split(':'))
  expect(Number(second[0])).toBeGreaterThan(Number(first[0]))
  expect(second[1]).toBe(node.id)
})
