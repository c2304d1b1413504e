import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MalformedError } from './malformed.js'
import { decodeTelemetry, encodeTelemetry } from './telemetry.js'

const BUSY_SECOND = {
  second: 600,
  durationMs: 1000,
  thresholdUm: 100_000,
  meanErrorUm: 31_250,
  entityCount: 1,
  peerCount: 7,
  sentPackets: 42,
  receivedPackets: 40,
  sentPayloadBytes: 1100,
  receivedPayloadBytes: 1000,
  sentWireBytes: 6000,
  receivedWireBytes: 5800,
  sentTelemetryBytes: 1000,
  receivedTelemetryBytes: 1000,
  receivedPdus: 33,
  droppedMessages: 0,
  sentPdus: {
    spawn: 0,
    position: 28,
    orientation: 7,
    heartbeat: 0,
    rest: 0,
    teleport: 0,
    key: 0,
    piggyback: 0,
    repair: 1,
  },
}

test('a busy second survives the round trip in under 30 bytes', () => {
  const bytes = encodeTelemetry(BUSY_SECOND)
  expect(decodeTelemetry(bytes)).toEqual(BUSY_SECOND)
  expect(bytes.length).toBeLessThan(30)
})

test('figures out of range are held in it rather than breaking the message', () => {
  const bytes = encodeTelemetry({
    ...BUSY_SECOND,
    thresholdUm: 1e300,
    sentWireBytes: -5,
    meanErrorUm: Number.NaN,
  })
  expect(decodeTelemetry(bytes)).toMatchObject({ thresholdUm: 2 ** 48, sentWireBytes: 0, meanErrorUm: 0 })
})

test('anything else is decoded to a time that is not empty, or is refused as malformed', () => {
  const check = (message) => {
    try {
      return decodeTelemetry(message).durationMs > 0
    } catch (error) {
      return error instanceof MalformedError
    }
  }
  fc.assert(fc.property(fc.oneof(fc.uint8Array({ maxLength: 40, size: 'max' }), fc.jsonValue()), check), {
    seed: 1,
    numRuns: 1000,
  })
})
