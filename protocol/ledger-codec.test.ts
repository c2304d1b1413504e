import { expect, test } from 'vitest'
import { decodeLedgerMessage, encodeLedgerMessage } from './ledger-codec.js'
import { MalformedError } from './malformed.js'

const request = (serial) => ({
  serial,
  askedMs: 600_000 + serial,
  operation: { op: 'transact', type: 'goal', data: serial },
})
const entry = (serial, more) => ({
  ...request(serial),
  from: 'wv1zi10hdjfp',
  epoch: 7,
  atMs: 600_070,
  tick: 6004,
  ...more,
})
const append = (entries, more) => ({ type: 'append', session: 2, after: 500, final: 498, entries, ...more })

const MESSAGES = [
  { type: 'submit', session: 1, requests: [request(1), request(2)] },
  append([entry(1), entry(2, { player: 'ann', refusal: 'no' }), entry(3, { from: 'b', epoch: 2 ** 45 })]),
  append([], { quorum: { epoch: 7, nodes: ['a'] }, invite: 0 }),
  append([entry(4, { operation: { op: 'claim', key: '€ "x"', transact: { type: 'loot', data: null } } })]),
  { type: 'ack', session: 0, epoch: 2 ** 45, index: 90, lagMs: 200, isArbiterSlow: true },
  { type: 'deny', id: 'a.1' },
]

test.each(MESSAGES)('a message of type $type decodes to what it was', (message) => {
  expect(decodeLedgerMessage(encodeLedgerMessage(message))).toEqual(message)
})

test('a small transaction takes under 48 bytes to a follower, and under 24 in a batch', () => {
  expect(encodeLedgerMessage(append([entry(1)])).length).toBeLessThan(48)
  expect(
    encodeLedgerMessage(append([1, 2, 3, 4, 5, 6, 7, 8].map((serial) => entry(serial)))).length,
  ).toBeLessThan(8 * 24)
})

test.each(MESSAGES)('a message of type $type that is cut short is malformed', (message) => {
  const bytes = encodeLedgerMessage(message)
  for (let length = 0; length < bytes.length; length++)
    expect(() => decodeLedgerMessage(bytes.slice(0, length))).toThrow(MalformedError)
})
