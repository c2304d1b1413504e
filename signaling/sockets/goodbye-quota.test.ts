import { expect, test } from 'vitest'
import { joinRoom } from '../../peer/index.js'
import { testServer } from '../testing/server.js'
import { GoodbyeQuota } from './goodbye-quota.js'

test.each([
  ['x', 1],
  ['€', 3],
])('no two minutes of goodbyes from one address pass its quota, in text of %s', (character, bytesEach) => {
  const quota = new GoodbyeQuota(1_000_000)
  const leave = { type: 'leave', text: character.repeat(10_000) }
  let heldBytes = 0
  for (let nowMs = 0; nowMs < 120_000; nowMs += 10)
    if (!quota.charge(leave, `2001:db8::${nowMs % 9999}`, nowMs)) heldBytes += 10_000 * bytesEach
  expect(heldBytes).toBeLessThanOrEqual(1_000_000)
  expect(heldBytes).toBeGreaterThan(900_000)
  expect(quota.charge(leave, '203.0.113.9', 120_000)).toBeUndefined()
})

test.each([
  [undefined, 0],
  [2, 1],
])(
  'with a quota of %s bytes, %s goodbyes are dropped, and the node leaves',
  async (goodbyeBytesPerAddress, dropped) => {
    const server = await testServer({ limits: { goodbyeBytesPerAddress } })
    const room = await joinRoom({ url: server.url })
    await room.claim('flag')
    room.leave()
    await expect.poll(() => server.metric('reckon_nodes'), { timeout: 20_000 }).toBe(0)
    expect(await server.metric('reckon_dropped_messages_total{code="rate-limited"}')).toBe(dropped)
  },
)
