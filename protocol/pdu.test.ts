import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { BitReader, BitWriter } from './bits.js'
import { MalformedError } from './malformed.js'
import { createPdu, MAX_COORDINATE_M, PDU_PREDICTORS, readPdu, sectionBits, writePdu } from './pdu.js'
import { PduBatchWriter, readPduBatch } from './pdu-batch.js'
import { MAX_PATH_POINTS } from './pdu-path.js'

const vec = (x = 0, y = 0, z = 0) => ({ x, y, z })
const check = (property, numRuns = 500) => fc.assert(property, { seed: 1, numRuns })
const number = (limit) =>
  fc.oneof(
    fc.constant(0),
    fc.integer({ min: -1e6, max: 1e6 }).map((n) => (n / 1e6) * Math.min(limit, 50)),
    fc.double({ min: -limit, max: limit, noNaN: true }),
  )
const vector = (limit) => fc.record({ x: number(limit), y: number(limit), z: number(limit) })
const rotation = fc.tuple(number(1), number(1), number(1), number(1)).map(([x, y, z, w]) => {
  const size = Math.hypot(x, y, z, w)
  return size < 1e-9 ? { x: 0, y: 0, z: 0, w: 1 } : { x: x / size, y: y / size, z: z / size, w: w / size }
})
const state = fc.record({
  timeMs: fc.integer({ min: 0, max: 2 ** 40 }),
  predictor: fc.constantFrom(...PDU_PREDICTORS),
  position: vector(MAX_COORDINATE_M),
  velocity: vector(1e300),
  acceleration: vector(1e300),
  orientation: rotation,
  angularVelocity: vector(1e300),
})
const exponent = fc.integer({ min: -25, max: 8 })
const precision = fc.record({
  positionExponent: exponent,
  horizonExponent: exponent,
  angleExponent: exponent,
})
const marks = fc.record({ teleports: fc.nat(20), key: fc.boolean() })
const pdu = fc.tuple(state, precision, marks).map((parts) => createPdu(...parts))
const step = fc.record({ ms: fc.integer({ min: 1, max: 20_000 }), by: vector(1e4), orientation: rotation })
const pduWithSections = fc
  .tuple(
    state,
    precision,
    marks,
    fc.array(step, { maxLength: MAX_PATH_POINTS }),
    fc.nat(1e5),
    fc.boolean(),
    fc.nat(9000),
  )
  .map(([end, wanted, mark, steps, holdMs, endsInJump, goodForMs]) => {
    let { timeMs } = end
    const points = steps.map(({ ms, by, orientation }) => {
      timeMs -= ms
      return {
        timeMs,
        position: vec(end.position.x + by.x, end.position.y + by.y, end.position.z + by.z),
        orientation,
      }
    })
    return createPdu({ ...end, goodForMs: goodForMs || undefined }, wanted, mark, {
      holdMs,
      endsInJump,
      points: points.reverse(),
    })
  })

function encode(value, packetTimeMs) {
  const writer = new BitWriter()
  writePdu(writer, value, packetTimeMs)
  return writer.finish()
}

test('a PDU decodes to exactly what its owner holds, in the room that a packet keeps for one', () => {
  check(
    fc.property(pdu, fc.integer({ min: 0, max: 2 ** 40 }), (value, packetTimeMs) => {
      const bytes = encode(value, packetTimeMs)
      expect(readPdu(new BitReader(bytes), packetTimeMs)).toEqual(value)
      expect(bytes.length).toBeLessThanOrEqual(110)
    }),
  )
})

test('a PDU with a path decodes to exactly what its owner holds, and fits an empty packet', () => {
  check(
    fc.property(pduWithSections, (value) => {
      const bytes = encode(value, value.timeMs)
      expect(readPdu(new BitReader(bytes), value.timeMs)).toEqual(value)
      expect(bytes.length).toBeLessThanOrEqual(110 + sectionBits(value) / 8)
      expect(sectionBits(value) / 8).toBeLessThan(900)
    }),
  )
})

test('rounding moves a position by half a step an axis, and an orientation by under a step', () => {
  check(
    fc.property(state, precision, marks, (given, wanted, mark) => {
      const { position, orientation: q, positionExponent, angleExponent } = createPdu(given, wanted, mark)
      for (const axis of 'xyz')
        expect(Math.abs(position[axis] - given.position[axis])).toBeLessThanOrEqual(
          2 ** (positionExponent - 1),
        )
      const p = given.orientation
      const angle = 2 * Math.acos(Math.min(1, Math.abs(p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w)))
      expect(angle).toBeLessThan(2 ** Math.max(angleExponent, Math.min(wanted.angleExponent, -2)))
    }),
  )
})

test('a batch keeps its slots and PDUs, with key states in front of a later one', () => {
  check(
    fc.property(fc.array(fc.tuple(fc.nat(3), pdu), { maxLength: 8 }), (entries) => {
      const writer = new BitWriter()
      const batch = new PduBatchWriter(writer, 1000)
      let next = 0
      const written = entries.map(([gap, value]) => {
        const slot = next + gap
        next = value.key ? slot : slot + 1
        batch.add(slot, value)
        return { slot, pdu: value }
      })
      expect(readPduBatch(new BitReader(writer.finish()), 1000)).toEqual(written)
    }),
    200,
  )
})

test('arbitrary bytes are malformed, or PDUs of finite numbers and unit orientations', () => {
  let decoded = 0
  const damaged = fc
    .tuple(fc.oneof(pdu, pduWithSections), fc.nat(), fc.nat(255))
    .map(([value, index, byte]) => {
      const bytes = encode(value, value.timeMs)
      bytes[index % bytes.length] = byte
      return bytes
    })
  check(
    fc.property(fc.oneof(fc.uint8Array({ maxLength: 120, size: 'max' }), damaged), (bytes) => {
      try {
        const { timeMs, position, velocity, acceleration, angularVelocity, orientation } = readPdu(
          new BitReader(bytes),
          0,
        )
        expect(
          [timeMs, ...[position, velocity, acceleration, angularVelocity].flatMap(Object.values)].every(
            Number.isFinite,
          ),
        ).toBe(true)
        expect(Math.hypot(...Object.values(orientation))).toBeCloseTo(1, 9)
        decoded += 1
      } catch (error) {
        if (!(error instanceof MalformedError)) throw error
      }
    }),
    2000,
  )
  expect(decoded).toBeGreaterThan(200)
})

// The bits were worked out from the tables in docs/internals/pdu-format.md.
const still = {
  predictor: 'first-order',
  position: vec(),
  velocity: vec(),
  acceleration: vec(),
  angularVelocity: vec(),
  orientation: { x: 0, y: 0, z: 0, w: 1 },
}
const usual = { positionExponent: -6, horizonExponent: -1, angleExponent: -7 }
test.each([
  {
    name: 'a walker',
    value: createPdu(
      { ...still, timeMs: 1000, position: vec(20, 0, -3.5), velocity: vec(1.5, 0, 0.25) },
      usual,
      { teleports: 0, key: false },
    ),
    bits: '1 00100 0 1 1  1 0 101000000000 000110111111  010 0 1100000 0010000  0001100  0',
  },
  {
    name: 'a key state with an orientation',
    value: createPdu(
      {
        ...still,
        timeMs: 998,
        predictor: 'decaying-acceleration',
        position: vec(0, 1),
        acceleration: vec(0, -2),
        orientation: { x: 0, y: 0.8, z: 0, w: 0.6 },
        angularVelocity: vec(0, 0.5),
      },
      usual,
      { teleports: 1, key: true },
    ),
    bits: '00101 1 1 1 001 0 1 1  0001000 1 0 00000000 10000000  000010000  010 1 0 00000 11111  1 1  011 1 0 0000000000 1000000000  1 1 0 0000000 1000000',
  },
])('$name is the bytes that the documentation gives', ({ value, bits }) => {
  const bytes = bits
    .replaceAll(' ', '')
    .match(/.{1,8}/g)
    .map((byte) => Number.parseInt(byte.padEnd(8, '0'), 2))
  expect([...encode(value, 1000)]).toEqual(bytes)
  const hex = bytes.map((byte) => byte.toString(16).padStart(2, '0')).join(' ')
  expect(readFileSync(new URL('../docs/internals/pdu-format.md', import.meta.url), 'utf8')).toContain(hex)
})

test('a section that a later protocol adds to a PDU is stepped over', () => {
  const walker = createPdu(
    { ...still, timeMs: 1000, position: vec(20, 0, -3.5), velocity: vec(1.5, 0, 0.25) },
    usual,
    { teleports: 0, key: false },
  )
  // The walker above, marked, with a section of type 40 and 5 bits.
  const bits =
    '1 00100 1 0 000  1 00000101001 1000101 10110 0  1 1  1 0 101000000000 000110111111  010 0 1100000 0010000  0001100  0'
  const writer = new BitWriter()
  for (const bit of bits.replaceAll(' ', '')) writer.flag(bit === '1')
  expect(readPdu(new BitReader(writer.finish()), 1000)).toEqual(walker)
})

test('a frame and channels come back exactly, and the longest fit a packet', () => {
  const number = fc.oneof(
    fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((value) => value || 0),
    fc.integer().map((value) => value / 1000),
  )
  const short = number.map((value) => Number(value.toFixed(20).slice(0, 8)) || 0)
  const numbers = fc.array(fc.record({ value: number, rate: short, acceleration: short, jumps: fc.nat(3) }), {
    maxLength: 35,
  })
  const property = fc.property(state, precision, fc.nat(), numbers, (given, wanted, frame, numbers) => {
    const channels = { timeMs: given.timeMs + 20, numbers }
    const sent = createPdu(given, wanted, { teleports: 0, key: false, frame, channels })
    const writer = new BitWriter()
    writePdu(writer, sent, given.timeMs)
    expect(readPdu(new BitReader(writer.finish()), given.timeMs)).toEqual(sent)
    expect(writer.bitCount / 8).toBeLessThan(990)
  })
  fc.assert(property, { seed: 1 })
})
