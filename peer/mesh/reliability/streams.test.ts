import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MalformedError } from '../../../protocol/malformed.js'
import { createRandom } from '../../../sim/random.js'
import { Topic } from '../service.js'
import { Inbox } from './inbox.js'
import { Outbox } from './outbox.js'

const { entities, ledger, user } = Topic

/** Sends the messages over a link that loses, repeats and reorders. Returns their indices as they were read. */
function carry(messages, seed) {
  const random = createRandom(seed)
  const [outbox, inbox] = [new Outbox(), new Inbox(() => {})]
  for (const [index, [topic, length]] of messages.entries())
    outbox.push(topic, { isJson: false, bytes: new Uint8Array(length).fill(index) }, 'high')
  const flying = []
  const read = []
  for (let sequence = 0; outbox.queuedBytes > 0; sequence++) {
    flying.push({ sequence, pieces: outbox.load(sequence, 1050, 1, true, 10 * sequence).pieces })
    if (random() < 0.3) continue
    const [packet] = flying.splice(Math.floor(random() * flying.length), 1)
    const arrives = random() < 0.7
    if (arrives) for (const piece of packet.pieces) inbox.accept(piece)
    outbox.settle(packet.sequence, arrives && random() < 0.8)
    for (let message = inbox.nextMessage(); message; message = inbox.nextMessage()) {
      const { bytes } = message.body
      expect([message.topic, bytes.length, new Set(bytes).size]).toEqual([...messages[bytes[0]], 1])
      read.push(bytes[0])
    }
  }
  return read
}

test('every message is read once, whole, and in the order that is promised', () => {
  const message = fc.tuple(fc.constantFrom(entities, ledger, user), fc.integer({ min: 1, max: 1300 }))
  const property = fc.property(fc.array(message, { maxLength: 12 }), fc.nat(), (messages, seed) => {
    const read = carry(messages, seed)
    expect(read.toSorted((a, b) => a - b)).toEqual([...messages.keys()])
    for (const [place, index] of read.entries()) {
      const overtaken = read.slice(place).filter((later) => later < index)
      for (const later of overtaken) expect([messages[index][0], messages[later][0]]).toEqual([ledger, user])
    }
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test.each([ledger, user])('a large message of topic %i holds up its own topic, and no other', (topic) => {
  const messages = [
    [topic, 100_000],
    [topic, 10],
    [entities, 10],
  ]
  expect(carry(messages, 1)).toEqual([2, 0, 1])
})

const head = (length) => ({ isJson: false, length, follows: [0, 0, 0] })
const piece = (serial, length, start?) => ({
  topic: user,
  serial,
  head: start,
  bytes: new Uint8Array(length),
})

test.each([
  ['belongs to no message', [piece(0, 5)]],
  ['longer than it said', [piece(0, 5, head(8)), piece(1, 5)]],
  ['shorter than it said', [piece(0, 5, head(8)), piece(1, 5, head(5))]],
  ['is too large', [piece(0, 5, head(1e9))]],
])('a stream is refused where a piece or message %s', (reason, pieces) => {
  const inbox = new Inbox(() => {})
  for (const each of pieces) inbox.accept(each)
  expect(() => inbox.nextMessage()).toThrow(reason)
})

test('a peer cannot fill the memory with pieces that follow a gap', () => {
  const inbox = new Inbox(() => {})
  const full = piece(0, 1000)
  for (let serial = 1; serial < 70_000; serial++) inbox.accept({ ...full, serial })
  expect(() => inbox.nextMessage()).toThrow(MalformedError)
})
