import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, it, onTestFinished } from 'vitest'
import { member } from '../signaling/testing/client.js'
import { testServer } from '../signaling/testing/server.js'
import { turnApi } from './turn-api.js'

/** A service on loopback. `answer` is given the count of requests so far, and returns a status and a body. */
async function mockService(answer) {
  const requests = []
  const server = createServer(async (request, response) => {
    const { authorization, 'content-type': type } = request.headers
    requests.push({ method: request.method, authorization, type, body: await text(request) })
    const [status, body] = answer(requests.length)
    response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}/keys`, requests }
}

const STUN = 'stun:127.0.0.1:3478'
const TURN = 'turn:127.0.0.1:3478?transport=udp'
const account = (count) => ({ username: `user${count}`, credential: 'pass' })
const asCloudflare = (count) => ({ iceServers: [{ urls: [STUN] }, { urls: [TURN], ...account(count) }] })

it("asks as Cloudflare's API wants, and sends a node fresh credentials, also after an outage", async () => {
  const { url, requests } = await mockService((count) =>
    count === 2 ? [503, ''] : [201, asCloudflare(count)],
  )
  const server = await testServer({ hostedTurn: { issue: turnApi(url, 'hush', undefined), ttlMs: 3000 } })
  const node = await member(server.url)
  expect(requests[0]).toEqual({
    method: 'POST',
    authorization: 'Bearer hush',
    type: 'application/json',
    body: '{"ttl":3}',
  })
  const isFresh = ({ iceServers }) => iceServers?.[1]?.username === 'user3'
  await node.until(() => node.received.some(isFresh))
  expect(node.received.find(isFresh)).toMatchObject(asCloudflare(3))
  expect(server.logs).toContainEqual({
    message: 'got no TURN credentials',
    reason: expect.stringContaining('503'),
  })
  expect(JSON.stringify(server.logs)).not.toMatch(/hush|pass/)
})

it("asks as Twilio's API wants, and passes on only what every node can take", async () => {
  const listed = [
    { urls: `${STUN}?transport=udp` },
    { urls: 'stuns:127.0.0.1' },
    { url: TURN, urls: TURN, ...account(1) },
  ]
  const { url, requests } = await mockService(() => [201, { ttl: '3600', ice_servers: listed }])
  const server = await testServer({ hostedTurn: { issue: turnApi(url, 'hush', 'AC1') } })
  expect((await member(server.url)).received[0].iceServers).toEqual(asCloudflare(1).iceServers)
  expect(requests).toMatchObject([{ authorization: `Basic ${btoa('AC1:hush')}`, body: 'Ttl=86400' }])
  expect(server.logs).toContainEqual({ message: 'left out an ICE URL', url: 'stuns:127.0.0.1' })
})

it.each([
  [undefined, '{"ttl":172800}'],
  ['AC1', 'Ttl=86400'],
])(
  'asks for no more than the service allows, and renews by the life that it gives (%#)',
  async (user, body) => {
    const { url, requests } = await mockService((count) => [201, { ...asCloudflare(count), ttl: '2' }])
    await testServer({ hostedTurn: { issue: turnApi(url, 'hush', user), ttlMs: 5 * 86_400_000 } })
    await expect.poll(() => requests[1]?.body, { timeout: 20_000 }).toBe(body)
  },
)

it.each([
  [401, '', /answered 401: check --turn-api and --turn-api-token/],
  [200, '<html>', /did not answer with JSON/],
  [200, ' '.repeat(70_000), /over 65536 bytes/],
  [200, { ok: true }, /not a list of/],
  [200, { iceServers: [{ urls: TURN }] }, /no TURN server with a username/],
])('does not start with a service that fails (%#)', async (status, body, message) => {
  const { url } = await mockService(() => [status, body])
  await expect(testServer({ hostedTurn: { issue: turnApi(url, 'hush', undefined) } })).rejects.toThrow(
    message,
  )
})
