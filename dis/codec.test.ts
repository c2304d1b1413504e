import fc from 'fast-check'
import openDis from 'open-dis'
import { describe, expect, test } from 'vitest'
import {
  createEntityState,
  decodeEntityStates,
  encodeEntityState,
  timestampFromSeconds,
  timestampToSeconds,
} from './index.js'

const TANK = createEntityState({
  protocolVersion: 6,
  exerciseId: 3,
  timestamp: 0xf000_0002,
  entityId: { site: 17, application: 3001, entity: 515 },
  forceId: 2,
  entityType: { kind: 1, domain: 1, country: 222, category: 4, subcategory: 5, specific: 6, extra: 7 },
  velocity: { x: 1.5, y: -2.25, z: 3 },
  location: { x: 3_980_581.123, y: -111.456, z: 4_966_824.789 },
  orientation: { psi: 0.5, theta: -0.25, phi: 3 },
  appearance: 0x8040_0001,
  algorithm: 8,
  acceleration: { x: 0.125, y: 4, z: -5 },
  angularVelocity: { x: 6, y: 7, z: -0.75 },
  marking: 'ELEVEN CHAR',
  capabilities: 9,
  variableRecords: [Array.from({ length: 16 }, (_, index) => index)],
})
const TANK_BYTES = encodeEntityState(TANK)

function decode(...parts) {
  const skipped = []
  const pdus = decodeEntityStates(Buffer.concat(parts), (reason) => skipped.push(reason))
  return { pdus, skipped }
}

function changed(change) {
  const bytes = Buffer.from(TANK_BYTES)
  change(bytes)
  return bytes
}

function otherPdu(length) {
  const bytes = Buffer.alloc(length, 0xee)
  bytes.set([7, 1, 2, 2, 0, 0, 0, 0, 0, length])
  return bytes
}

describe('the Entity State codec', () => {
  test('writes what open-dis reads', () => {
    const read = new openDis.PduFactory().createPdu(TANK_BYTES.buffer)
    expect(read).toMatchObject({
      protocolVersion: 6,
      exerciseID: 3,
      timestamp: 0xf000_0002,
      pduLength: 160,
      entityID: { site: 17, application: 3001, entity: 515 },
      forceId: 2,
      entityType: { entityKind: 1, domain: 1, country: 222, category: 4, subcategory: 5, spec: 6, extra: 7 },
      entityLinearVelocity: TANK.velocity,
      entityLocation: TANK.location,
      entityOrientation: TANK.orientation,
      deadReckoningParameters: {
        deadReckoningAlgorithm: 8,
        entityLinearAcceleration: TANK.acceleration,
        entityAngularVelocity: TANK.angularVelocity,
      },
      capabilities: 9,
    })
    expect(String.fromCharCode(...read.marking.characters)).toBe('ELEVEN CHAR')
  })

  test.each([5, 6, 7])('reads back DIS %d', (protocolVersion) => {
    const pdu = { ...TANK, protocolVersion }
    expect(decode(encodeEntityState(pdu))).toEqual({ pdus: [pdu], skipped: [] })
  })

  test('writes back the same bytes, whatever the fields and the padding hold', () => {
    let decoded = 0
    const sparseByte = fc.oneof(fc.constant(0), fc.integer({ min: 0, max: 255 }))
    fc.assert(
      fc.property(fc.array(sparseByte, { minLength: 144, maxLength: 220 }), (values) => {
        const bytes = Buffer.from(values)
        bytes.set([5 + (bytes[0] % 3), bytes[1], 1])
        bytes.writeUInt16BE(bytes.length, 8)
        bytes[19] %= Math.floor((bytes.length - 144) / 16) + 1
        const { pdus, skipped } = decode(bytes)
        if (pdus.length === 0) return void expect(skipped).toEqual(['not-finite'])
        decoded += 1
        expect(Buffer.from(encodeEntityState(pdus[0]))).toEqual(bytes)
      }),
      { seed: 1, numRuns: 500 },
    )
    expect(decoded).toBeGreaterThan(200)
  })

  test('follows a bundle past other types, with or without padding to 8 bytes', () => {
    const expected = { pdus: [TANK, TANK], skipped: ['other-type'] }
    expect(decode(TANK_BYTES, otherPdu(28), TANK_BYTES)).toEqual(expected)
    expect(decode(TANK_BYTES, otherPdu(28), Buffer.alloc(4), TANK_BYTES)).toEqual(expected)
  })

  test('keeps nothing of a buffer that is used again', () => {
    const buffer = Buffer.concat([Buffer.alloc(3), TANK_BYTES])
    const pdus = decodeEntityStates(buffer.subarray(3))
    buffer.fill(0)
    expect(pdus).toEqual([TANK])
  })

  test('calls every shortened PDU truncated', () => {
    for (let length = 0; length < TANK_BYTES.length; length++) {
      expect(decode(TANK_BYTES.subarray(0, length))).toEqual({ pdus: [], skipped: ['truncated'] })
    }
  })

  test.each([
    ['not-finite', (bytes) => bytes.writeDoubleBE(Number.NaN, 56)],
    ['not-finite', (bytes) => bytes.writeFloatBE(Number.POSITIVE_INFINITY, 76)],
    ['truncated', (bytes) => bytes.writeUInt8(2, 19)],
    ['other-version', (bytes) => bytes.writeUInt8(4, 0)],
  ])('skips a PDU that is %s, and reads the next', (reason, change) => {
    expect(decode(changed(change), TANK_BYTES)).toEqual({ pdus: [TANK], skipped: [reason] })
  })

  test('works out a length of zero, also within a bundle', () => {
    const unsized = changed((bytes) => bytes.writeUInt16BE(0, 8))
    expect(decode(unsized, unsized, TANK_BYTES)).toEqual({ pdus: [TANK, TANK, TANK], skipped: [] })
    expect(decode(unsized.subarray(0, 150))).toEqual({ pdus: [], skipped: ['truncated'] })
    expect(decode(otherPdu(40).fill(0, 8, 10))).toEqual({ pdus: [], skipped: ['other-type'] })
  })

  test('stops at a length that is shorter than a header', () => {
    const broken = changed((bytes) => bytes.writeUInt16BE(4, 8))
    expect(decode(TANK_BYTES, broken)).toEqual({ pdus: [TANK], skipped: ['nonsensical'] })
  })

  test('accounts for any bytes without throwing', () => {
    fc.assert(
      fc.property(fc.nat(TANK_BYTES.length), fc.uint8Array({ maxLength: 300 }), (kept, noise) => {
        const { pdus, skipped } = decode(TANK_BYTES.subarray(0, kept), noise)
        expect(pdus.length + skipped.length).toBeGreaterThan(0)
      }),
      { seed: 1, numRuns: 500 },
    )
  })

  test.each([
    [{ location: { x: 0, y: Number.NaN, z: 0 } }, 'location.y must be a finite 64-bit number, got NaN'],
    [{ velocity: { x: 1e39, y: 0, z: 0 } }, 'velocity.x must be a finite 32-bit number'],
    [{ exerciseId: 256 }, 'exerciseId must be a whole number from 0 to 255, got 256'],
    [{ marking: 'TWELVE CHARS' }, 'marking must be at most 11'],
    [{ variableRecords: [[1, 2, 3]] }, 'variableRecords[0] must be 16 bytes, got 3'],
  ])('refuses to write %o', (values, message) => {
    expect(() => encodeEntityState({ ...TANK, ...values })).toThrow(message)
  })
})

describe('timestamps', () => {
  test('count 2³¹ units to the hour, above the absolute flag', () => {
    expect(timestampFromSeconds(1800)).toBe(0x8000_0000)
    expect(timestampFromSeconds(3 * 3600 + 2700, true)).toBe(0xc000_0001)
    expect(timestampToSeconds(0xc000_0001)).toBe(2700)
  })

  test('unwrap across the hour, forward and back', () => {
    expect(timestampToSeconds(timestampFromSeconds(1), 3599)).toBeCloseTo(3601, 5)
    expect(timestampToSeconds(timestampFromSeconds(3599), 7201)).toBeCloseTo(7199, 5)
  })
})

describe('a datagram', () => {
  const padded = Uint8Array.from([...Array(8).fill(255), ...TANK_BYTES, 255]).buffer
  const shared = new SharedArrayBuffer(TANK_BYTES.length)
  new Uint8Array(shared).set(TANK_BYTES)

  test.each([
    ['an ArrayBuffer', Uint8Array.from(TANK_BYTES).buffer],
    ['a SharedArrayBuffer', shared],
    ['a DataView', new DataView(padded, 8, TANK_BYTES.length)],
    ['an Int8Array', new Int8Array(padded, 8, TANK_BYTES.length)],
    ['a Uint32Array', new Uint32Array(padded, 8, TANK_BYTES.length / 4)],
  ])('may be %s', (_, datagram) => {
    expect(decodeEntityStates(datagram)).toEqual([TANK])
  })

  test.each([[undefined], [null], ['0701'], [144], [[7, 1]], [{}]])('may not be %o', (datagram) => {
    expect(() => decodeEntityStates(datagram)).toThrow('datagram must be an ArrayBuffer, or a view')
  })
})
