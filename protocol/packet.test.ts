import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { BitReader, BitWriter } from './bits.js'
import { encodeBody, encodeEnvelope } from './body.js'
import { decodeEntityMessage, encodeEntityMessage } from './entity-messages.js'
import { MalformedError } from './malformed.js'
import { decodePacket, endHeader, type Header, roomAfter, startPacket, unwrap } from './packet.js'
import { MAX_PIECE_BYTES, MAX_PIECE_HEADER_BYTES } from './piece.js'

const SEEDED = { seed: 1, numRuns: 500 }
const hex = (bytes: Uint8Array) =>
  Buffer.from(bytes)
    .toString('hex')
    .replace(/..(?!$)/g, '$& ')
const nat = (max: number) => fc.integer({ min: 0, max })
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined })

const BARE: Header = {
  generation: 1,
  sequence: 5,
  sentAtMs: 70_000,
  ack: undefined,
  wantsRelay: false,
  hello: undefined,
  note: undefined,
  datagrams: [],
}

const encode = ({ pieces = [], wantsAck = false, ...header }) =>
  endHeader(startPacket({ ...BARE, ...header }), pieces, wantsAck).finish()
const bits = (text: string) => {
  const digits = text.replace(/[^01]/g, '')
  return hex(Uint8Array.from(digits.match(/.{1,8}/g), (byte) => Number.parseInt(byte.padEnd(8, '0'), 2)))
}

describe('the byte vectors of docs/internals/wire-format.md', () => {
  const NUMBER_AND_TIME = '000000000000101 0001000101110000'

  it('pins a ping', () => {
    expect(hex(encode({ wantsAck: true }))).toBe(bits(`011 01 0 0 | ${NUMBER_AND_TIME} | 0 1`))
  })

  it('pins an acknowledgement with a gap', () => {
    const ack = { sequence: 9, heldMs: 20, earlier: [false, true] }
    expect(hex(encode({ ack }))).toBe(
      bits(`011 01 1 0 | ${NUMBER_AND_TIME} | 000000000001001 1010100 0100 1 01 | 0 0`),
    )
  })

  it('pins the first user message', () => {
    const bytes = encodeEnvelope({ body: encodeBody('hi') })
    const head = { isJson: false, length: 5, follows: [1, 0, 0] }
    const start = bits(`011 01 0 0 | ${NUMBER_AND_TIME} | 1 011 1000000 | 1 0 010 1 1 0 | 10101`)
    expect(hex(encode({ pieces: [{ topic: 2, serial: 0, head, bytes }] }))).toBe(`${start} e0 22 68 69 22 00`)
  })
})

describe('round trips', () => {
  it('keep any run of bits and counts', () => {
    const value = fc.tuple(
      fc.integer({ min: 0, max: 50 }),
      fc.double({ min: 0, max: 0.999, noNaN: true }),
      maybe(nat(41)),
    )
    const property = fc.property(fc.array(value), (values) => {
      const numbers = values.map(([width, share]) => Math.floor(2 ** width * share))
      const writer = new BitWriter()
      values.forEach(([width, , order], index) => {
        if (order === undefined) writer.bits(numbers[index] ?? 0, width)
        else writer.count(numbers[index] ?? 0, order)
      })
      const reader = new BitReader(writer.finish())
      expect(
        values.map(([width, , order]) => (order === undefined ? reader.bits(width) : reader.count(order))),
      ).toEqual(numbers)
    })
    fc.assert(property, SEEDED)
  })

  it('keep any header', () => {
    const header = fc.record({
      generation: nat(3),
      sequence: nat(32_767),
      sentAtMs: nat(65_535),
      ack: maybe(
        fc.record({
          sequence: nat(32_767),
          heldMs: nat(1e6),
          earlier: fc.array(fc.boolean(), { maxLength: 255 }),
        }),
      ),
      wantsAck: fc.boolean(),
      wantsRelay: fc.boolean(),
      hello: maybe(
        fc.record({
          generation: nat(1e6),
          sentAtMs: nat(1e12),
          timeline: maybe(nat(2e12)),
          shiftedToMs: nat(1e10),
        }),
      ),
      note: maybe(fc.uint8Array({ maxLength: 8 })),
      datagrams: fc.array(fc.uint8Array({ maxLength: 50 }), { maxLength: 3 }),
      pieces: fc.array(
        fc.record({
          topic: nat(1).map((index) => [2, 127][index]),
          serial: fc.oneof(nat(2), nat(1e9)),
          head: maybe(
            fc.record({
              isJson: fc.boolean(),
              length: fc.oneof(fc.constant(9), fc.integer({ min: 10, max: 1e7 })),
              follows: fc.tuple(nat(1e6), nat(3), nat(1)),
            }),
          ),
          bytes: fc.uint8Array({ minLength: 9, maxLength: 9 }),
        }),
        { maxLength: 8 },
      ),
    })
    const property = fc.property(header, (sent) => {
      expect(decodePacket(encode(sent))).toMatchObject(sent)
    })
    fc.assert(property, SEEDED)
  })

  it('leave room for a whole piece behind the longest header, so that any can be sent again', () => {
    const ack = { sequence: 1, heldMs: 60_000, earlier: new Array(255).fill(false) }
    const hello = { generation: 1000, sentAtMs: 1e10, timeline: 2e12, shiftedToMs: 1e10 }
    const room = roomAfter(startPacket({ ...BARE, ack, hello, note: new Uint8Array(8) }))
    expect(room).toBeGreaterThanOrEqual(MAX_PIECE_BYTES + MAX_PIECE_HEADER_BYTES)
  })

  it('recover a wrapped number from either side', () => {
    expect([unwrap(65_530, 65_536, 131_080), unwrap(4, 65_536, 131_060)]).toEqual([131_066, 131_076])
  })
})

describe('arbitrary bytes', () => {
  const decodesOrRefuses = (decode: () => unknown) => {
    try {
      return decode() !== undefined
    } catch (error) {
      return error instanceof MalformedError
    }
  }

  it('decode as a packet or are refused as malformed', () => {
    const property = fc.property(nat(31), fc.uint8Array({ maxLength: 60 }), (flags, rest) =>
      decodesOrRefuses(() => decodePacket(Uint8Array.of(0x60 | flags, ...rest))),
    )
    fc.assert(property, { ...SEEDED, numRuns: 5000 })
  })

  it('decode as an entity message or are refused as malformed', () => {
    const real = encodeEntityMessage({ type: 'announce', slot: 3, kind: 'car', fields: { hp: 1 } })
    const property = fc.property(
      nat(real.length),
      nat(255),
      fc.uint8Array({ maxLength: 40 }),
      (index, byte, tail) => {
        const mutant = Uint8Array.of(...real, ...tail)
        mutant[index] = byte
        return decodesOrRefuses(() => decodeEntityMessage(mutant))
      },
    )
    fc.assert(property, { ...SEEDED, numRuns: 3000 })
  })

  it('are refused by name when too long or of another layout', () => {
    expect(() => decodePacket(new Uint8Array(1101))).toThrow('1101 bytes is too large')
    expect(() => decodePacket(Uint8Array.of(0xe0, 0, 0, 0, 0))).toThrow('the layout 7')
  })
})
