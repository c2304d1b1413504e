import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { BitReader, BitWriter } from './bits.js'
import { decodeBodyHeader, encodeBody, encodeBodyHeader } from './body.js'
import { decodeEntityMessage, encodeEntityMessage } from './entity-messages.js'
import { MalformedError } from './malformed.js'
import {
  decodePacket,
  encodeGoodbye,
  encodeStreamPacket,
  type StateHeader,
  startStatePacket,
  unwrap,
} from './packet.js'

const SEEDED = { seed: 1, numRuns: 500 }
const hex = (bytes: Uint8Array) =>
  Buffer.from(bytes)
    .toString('hex')
    .replace(/..(?!$)/g, '$& ')
const nat = (max: number) => fc.integer({ min: 0, max })
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined })

const BARE: StateHeader = {
  generation: 1,
  sequence: 5,
  sentAtMs: 70_000,
  ack: undefined,
  wantsAck: false,
  wantsRelay: false,
  goodbye: false,
  hello: undefined,
  streamAck: undefined,
  note: undefined,
  datagrams: [],
}

describe('the byte vectors of docs/internals/wire-format.md', () => {
  it('pins a ping', () => {
    // 010 01 0 0 1 | 000000000101 | 0001000101110000 | 1 0 0 0 0 0 0 0
    expect(hex(startStatePacket({ ...BARE, wantsAck: true }).finish())).toBe('49 00 51 17 08 00')
  })

  it('pins an acknowledgement with a gap', () => {
    // 010 01 0 1 0 | 000000000101 | 0001000101110000 | 000000001001 | 1010100 | 0100 | 1 01
    const ack = { sequence: 9, heldMs: 20, earlier: [false, true] }
    expect(hex(startStatePacket({ ...BARE, ack }).finish())).toBe('4a 00 51 17 00 09 a8 94')
  })

  it('pins a goodbye', () => {
    expect(hex(encodeGoodbye(1))).toBe('49 00 00 00 02 00')
  })

  it('pins a reliable packet with one user message', () => {
    // 010 01 1 | 100000000 | 100000011 | topic 2, JSON | length 4 | "hi"
    const body = encodeBody('hi')
    const bytes = Uint8Array.of(...encodeBodyHeader(2, body), ...body.bytes)
    expect(hex(encodeStreamPacket({ generation: 1, offset: 0, streamAck: 3, bytes }))).toBe(
      '4e 01 03 05 00 00 04 22 68 69 22',
    )
    expect(decodeBodyHeader(bytes)).toEqual({ topic: 2, isJson: true, length: 4 })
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
      sequence: nat(4095),
      sentAtMs: nat(65_535),
      ack: maybe(
        fc.record({
          sequence: nat(4095),
          heldMs: nat(1e6),
          earlier: fc.array(fc.boolean(), { maxLength: 255 }),
        }),
      ),
      wantsAck: fc.boolean(),
      wantsRelay: fc.boolean(),
      goodbye: fc.boolean(),
      hello: maybe(
        fc.record({
          generation: nat(1e6),
          sentAtMs: nat(1e12),
          timeline: maybe(nat(2e12)),
        }),
      ),
      streamAck: maybe(nat(1e12)),
      note: maybe(fc.uint8Array({ maxLength: 8 })),
      datagrams: fc.array(
        fc.record({ isWrapped: fc.boolean(), isJson: fc.boolean(), bytes: fc.uint8Array({ maxLength: 50 }) }),
        {
          maxLength: 3,
        },
      ),
    })
    const property = fc.property(header, (sent) => {
      expect(decodePacket(startStatePacket(sent).finish())).toMatchObject(sent)
    })
    fc.assert(property, SEEDED)
  })

  it('recover a wrapped number from either side', () => {
    expect([unwrap(65_530, 65_536, 131_080), unwrap(4, 65_536, 131_060)]).toEqual([131_066, 131_076])
  })
})

describe('a later protocol', () => {
  it('may add sections to a packet, which are stepped over', () => {
    const property = fc.property(
      fc.array(fc.tuple(nat(500), fc.array(fc.boolean())), { minLength: 1 }),
      (added) => {
        const sections = added.map(([type, flags]) => {
          const bits = new BitWriter()
          for (const flag of flags) bits.flag(flag)
          return { type, bits }
        })
        const writer = startStatePacket({ ...BARE, streamAck: 7, sections })
        writer.bits(0xabcd, 16)
        const packet = decodePacket(writer.finish())
        expect([packet.streamAck, packet.pdus.bits(16)]).toEqual([7, 0xabcd])
      },
    )
    fc.assert(property, SEEDED)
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
      decodesOrRefuses(() => decodePacket(Uint8Array.of(0x40 | flags, ...rest))),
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
