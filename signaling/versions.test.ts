import { expect, test } from 'vitest'
import { serverMessageSchema } from '../protocol/signaling.js'
import { Client, member } from './testing/client.js'
import { testServer } from './testing/server.js'

test('a server serves peer protocols that it has never heard of, and keeps them apart', async () => {
  const { url } = await testServer()
  const a = await member(url, { protocols: { least: 40, most: 42 } })
  const b = await member(url, { protocols: { least: 42, most: 50 } })
  expect(b.view.members).toEqual([a.id, b.id])
  expect(await new Client(url).join({ version: 1, protocols: undefined })).toEqual({
    type: 'refused',
    code: 'version-mismatch',
    isFinal: true,
    message:
      "this node speaks peer protocol 1 and the room's nodes speak 42: reload the page or update this node",
  })
})

test.each([[{ least: 3, most: 2 }], [{ least: 1 }], [2]])('%j is not a range', async (protocols) => {
  const { url } = await testServer()
  const answer = await new Client(url).join({ protocols })
  expect(answer).toMatchObject({ code: 'bad-message', message: expect.stringContaining('"protocols') })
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
