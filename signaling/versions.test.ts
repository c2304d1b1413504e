import { expect, test } from 'vitest'
import { serverMessageSchema } from '../protocol/signaling.js'
import { Client, member } from './testing/client.js'
import { testServer } from './testing/server.js'

test('a server serves peer protocols that it has never heard of, and keeps them apart', async () => {
  const { url } = await testServer()
  const a = await member(url, { protocol: 42 })
  const b = await member(url, { protocol: 42 })
  expect(b.view.members).toEqual([a.id, b.id])
  expect(await new Client(url).join({ protocol: 41 })).toEqual({
    type: 'refused',
    code: 'version-mismatch',
    isFinal: true,
    message:
      "this node speaks protocol 41 and the room's nodes speak 42: reload the page or update this node",
  })
})

test('a later node may add fields and types of message, and stays a member', async () => {
  const { url } = await testServer()
  const a = await member(url)
  const later = await member(url, { mood: 'sunny' })
  later.send({ type: 'wave', to: a.id })
  expect((await later.next('warning')).message).toMatch(/unknown to this server.*update the server/)
  later.send({ type: 'signal', to: a.id, attempt: 1, data: 'offer', urgent: true })
  expect(await a.next('signal')).toEqual({ type: 'signal', from: later.id, attempt: 1, data: 'offer' })
})

test('a later server may add fields and refusal codes', () => {
  const view = { incarnation: 1, epoch: 1, members: ['a'], voters: ['a'], arbiter: 'a' }
  const later = { type: 'view', view: { ...view, mood: 'sunny' }, urgent: true }
  expect(serverMessageSchema.parse(later)).toEqual({ type: 'view', view })
  const refusal = { type: 'refused', code: 'closed-for-lunch', message: 'come back at two' }
  expect(serverMessageSchema.parse(refusal)).toEqual(refusal)
})
