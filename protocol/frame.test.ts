import fc from 'fast-check'
import { expect, test } from 'vitest'
import { decodeFrame, encodeFrames, MAX_FRAME_PACKETS } from './frame.js'
import { MalformedError } from './malformed.js'
import { MAX_FRAME_BYTES } from './signaling.js'

test('frames keep their entries and their order, however many there are', () => {
  const entry = fc.record({
    node: fc.stringMatching(/^[a-z0-9]{1,32}$/),
    canWait: fc.boolean(),
    packet: fc.constantFrom(0, 35, 1100).map((length) => new Uint8Array(length).fill(7)),
  })
  const property = fc.property(entry, entry, fc.constantFrom(0, 1, 40, MAX_FRAME_PACKETS), (a, b, pairs) => {
    const entries = Array(pairs).fill([a, b]).flat()
    const frames = encodeFrames(entries)
    expect(Math.max(0, ...frames.map(({ length }) => length))).toBeLessThanOrEqual(MAX_FRAME_BYTES)
    const summary = ({ node, canWait, packet }) => `${node} ${canWait} ${packet.length} ${packet.at(-1)}`
    expect(frames.flatMap(decodeFrame).map(summary)).toEqual(entries.map(summary))
  })
  fc.assert(property, { seed: 1, numRuns: 60 })
})

test('a frame is as docs/internals/wire-format.md has it', () => {
  // 1 | 00001 | 001010 000001 | 10001 | padding | 255
  expect([...encodeFrames([{ node: 'a1', canWait: true, packet: Uint8Array.of(255) }])[0]]).toEqual([
    0x84, 0xa0, 0x62, 0xff,
  ])
})

test('arbitrary bytes are a frame, or are refused as malformed', () => {
  const property = fc.property(fc.uint8Array({ maxLength: 40 }), (bytes) => {
    try {
      return decodeFrame(bytes).every(({ node }) => /^[a-z0-9]{1,32}$/.test(node))
    } catch (error) {
      return error instanceof MalformedError
    }
  })
  fc.assert(property, { seed: 1, numRuns: 3000 })
})
