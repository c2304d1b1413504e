import { expect, it, onTestFinished, vi } from 'vitest'
import { SILENT_LOGGER } from '../options.js'
import { Client, joinMessage, member } from '../testing/client.js'
import { testServer } from '../testing/server.js'
import { askAuthorize } from './authorize.js'

it('is asked with the room, token, id, address and headers, and admits only on true', async () => {
  const authorize = vi.fn(async ({ token }) => JSON.parse(token))
  const { url } = await testServer({ authorize, trustedProxies: ['127.0.0.1'] })
  const extraHeaders = { cookie: 'user=1', 'x-forwarded-for': '203.0.113.9' }
  const node = await member(url, { token: 'true' }, { extraHeaders })
  expect(authorize.mock.calls).toMatchObject([
    [{ room: 'yard', token: 'true', nodeId: node.id, address: '203.0.113.9', headers: { cookie: 'user=1' } }],
  ])
  for (const token of ['false', '"yes"', 'null']) {
    expect(await new Client(url).join({ token })).toMatchObject({ code: 'unauthorized' })
  }
  await node.sync()
  expect(node.view.epoch).toBe(1)
})

it('admits nobody when it throws, and no secret reaches a log, a metric or another node', async () => {
  const turn = { urls: ['turn:127.0.0.1:3478'], secret: 'hush-turn' }
  const { url, logs } = await testServer({ turn, authorize: ({ token }) => !token || JSON.parse(token) })
  const node = await member(url, { secret: 'hush-node-secret', password: 'hush-password' })
  const failed = await new Client(url).join({ token: 'hush-token' })
  const wrong = await new Client(url).join({ password: 'hush-guess' })
  expect([failed.code, wrong.code]).toEqual(['server-unavailable', 'wrong-password'])
  expect(logs).toMatchObject([
    { message: 'joined', room: 'yard', node: node.id },
    { message: 'authorize hook threw', error: 'SyntaxError' },
    { message: 'refused', code: 'server-unavailable' },
    { message: 'refused', code: 'wrong-password' },
  ])
  const metrics = await (await fetch(`${url}/metrics`)).text()
  expect(JSON.stringify([logs, metrics, node.received, failed, wrong])).not.toContain('hush')
})

it('seats no node that left while it was deciding', async () => {
  let allow: (verdict: boolean) => void
  const verdict = new Promise((resolve) => {
    allow = resolve
  })
  const server = await testServer({ authorize: () => verdict })
  const impatient = new Client(server.url)
  impatient.send(joinMessage())
  impatient.send('anything')
  await impatient.next('warning')
  impatient.close()
  await expect.poll(() => server.metric('reckon_sockets'), { timeout: 20_000 }).toBe(0)
  allow(true)
  const node = await member(server.url)
  expect(node.view.members).toEqual([node.id])
})

it('is given up on after 5 s', async () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const answer = askAuthorize(() => new Promise(() => {}), {}, SILENT_LOGGER)
  await vi.advanceTimersByTimeAsync(5000)
  expect(await answer).toMatchObject({ code: 'server-unavailable' })
})
