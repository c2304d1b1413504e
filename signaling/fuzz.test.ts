import fc from 'fast-check'
import { expect, it } from 'vitest'
import { Client, joinMessage, member } from './testing/client.js'
import { relayTo } from './testing/frames.js'
import { eventFrame, frame, RawClient, relayFrames } from './testing/raw.js'
import { testServer } from './testing/server.js'

const limits = { connectsPerAddressPerS: 10_000, connectionsPerAddress: 10_000, messagesPerS: 100_000 }

/** One of each message that a node sends. */
function realMessages(node, peer) {
  const { incarnation, epoch } = node.view
  return [
    { ...node.credentials, token: 'token' },
    { type: 'signal', to: peer.id, attempt: 1, data: '{"type":"offer"}' },
    relayTo(peer.id, Uint8Array.of(1, 2, 3)),
    { type: 'goodbye-part', to: peer.id, offset: 0, payload: Uint8Array.of(1), isLast: true },
    { type: 'caught-up', incarnation, epoch },
    { type: 'silent', node: peer.id },
    { type: 'stalled', epoch, nodes: [peer.id] },
    { type: 'alive' },
    { type: 'leave' },
  ]
}

const oddValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.uint8Array(),
  fc.nat(20),
  fc.constantFrom(undefined, -1, 0.5, 2 ** 53 - 1, 1e308, '', '__proto__', '\ud800', 'x'.repeat(20_000), []),
  fc.constantFrom('join', 'leave', 'relay', { toString: 1 }, { length: 1e9 }, Array(300).fill('a')),
)
const mutation = fc.record({
  which: fc.nat(),
  path: fc.array(fc.nat(), { maxLength: 3, minLength: 1 }),
  value: oddValue,
})

/** Replaces whatever the path leads to, or now and then the whole message. */
function mutate(target, [step, ...rest], value) {
  if (step === undefined || typeof target !== 'object' || target instanceof Uint8Array) return value
  const keys = Object.keys(target)
  const key = keys[step % (keys.length + 1)]
  if (key === undefined) return value
  const copy = Array.isArray(target) ? [...target] : { ...target }
  return Object.assign(copy, { [key]: mutate(target[key], rest, value) })
}

/** A server, and a check that a room which the fuzzing never names has noticed none of it. */
async function setUp() {
  const server = await testServer({ limits })
  const bystander = await member(server.url, { room: 'elsewhere' })
  async function expectUnharmed() {
    await bystander.sync()
    expect(bystander.received).toHaveLength(1)
    await expect.poll(() => server.metric('reckon_sockets'), { timeout: 20_000 }).toBe(1)
    expect(await server.metric('reckon_nodes')).toBe(1)
  }
  return { ...server, expectUnharmed }
}

it('mutated messages from a member harm nobody, and all that the server sends fits the schema', async () => {
  const server = await setUp()
  for (const [round, mutations] of fc
    .sample(fc.array(mutation, { minLength: 60, maxLength: 60 }), { seed: 1, numRuns: 50 })
    .entries()) {
    const room = `round ${round}`
    const [node, peer] = [await member(server.url, { room }), await member(server.url, { room })]
    await peer.vote()
    await node.sync()
    const messages = realMessages(node, peer)
    for (const { which, path, value } of mutations) {
      const message = mutate(messages[which % messages.length], path, value)
      if (message?.type !== 'leave') node.send(message)
    }
    await node.sync()
    await peer.sync()
    expect(peer.view.members).toEqual([node.id, peer.id])
    node.close()
    peer.close()
  }
  await server.expectUnharmed()
  expect(await server.metric('reckon_dropped_messages_total{code="bad-message"}')).toBeGreaterThan(1000)
})

it('every mutated rejoin is answered', async () => {
  const server = await setUp()
  const answers = new Set()
  const template = await member(server.url, { password: 'sesame' })
  template.close()
  for (const { path, value } of fc.sample(mutation, { seed: 2, numRuns: 300 })) {
    const client = new Client(server.url)
    client.send(mutate(realMessages(template, template)[0], path, value))
    const answer = await client.next('welcome', 'refused', 'warning')
    answers.add(answer.code ?? answer.type)
    client.close()
  }
  await server.expectUnharmed()
  expect([...answers]).toEqual(expect.arrayContaining(['welcome', 'bad-message', 'version-mismatch']))
})

it('damaged socket.io packets and WebSocket frames harm nobody', async () => {
  const server = await setUp()
  const model = { id: 'a', view: { incarnation: 1, epoch: 1 }, credentials: joinMessage() }
  const oddities = [
    '2',
    '3',
    '5',
    '40',
    '41',
    '40/other,',
    '42["error",1]',
    '42["disconnect"]',
    '421["m"]',
    '42[1]',
  ]
  const packets = [
    ...realMessages(model, model).map(eventFrame),
    ...oddities.map((text) => frame(text)),
    relayFrames('a', Uint8Array.of(1, 2, 3)),
    frame(`42["m",${'['.repeat(20_000)}${']'.repeat(20_000)}]`),
  ]
  const damage = fc.record({
    which: fc.nat(),
    edits: fc.array(fc.tuple(fc.nat(), fc.nat(127)), { maxLength: 2 }),
  })
  for (const burst of fc.sample(fc.array(damage, { minLength: 1, maxLength: 6 }), {
    seed: 3,
    numRuns: 400,
  })) {
    const client = await RawClient.open(server.port)
    if (burst.length % 2 === 0) await client.join(joinMessage())
    for (const { which, edits } of burst) {
      const bytes = Buffer.from(packets[which % packets.length])
      for (const [index, byte] of edits) bytes[index % bytes.length] = byte
      client.tcp.write(bytes)
    }
    client.tcp.end()
    await client.closed
  }
  await server.expectUnharmed()
})
