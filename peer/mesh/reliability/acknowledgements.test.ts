import { expect, test } from 'vitest'
import { Departures } from './acknowledgements.js'

const ackOf = (sequence) => ({ sequence, heldMs: 0, earlier: [] })

/** One packet has left each second, from 0 s to 30 s. */
function departuresOfHalfAMinute() {
  const departures = new Departures(() => {})
  for (let second = 0; second <= 30; second++) departures.sent(second * 1000, false, true)
  return departures
}

test('acknowledgements that newer ones have overtaken leave the round trip alone', () => {
  const departures = departuresOfHalfAMinute()
  departures.acknowledge(ackOf(30), 30_130)
  for (let sequence = 0; sequence < 30; sequence++) departures.acknowledge(ackOf(sequence), 31_000)
  expect(departures.rttMs).toBe(130)
})

test('acknowledgements that are late and in order lengthen it', () => {
  const departures = departuresOfHalfAMinute()
  departures.acknowledge(ackOf(0), 130)
  for (let sequence = 1; sequence <= 30; sequence++)
    departures.acknowledge(ackOf(sequence), sequence * 1000 + 2000)
  expect(departures.rttMs).toBeGreaterThan(1900)
})
