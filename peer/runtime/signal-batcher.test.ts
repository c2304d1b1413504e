import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { SignalBatcher } from './signal-batcher.js'

beforeEach(() => vi.useFakeTimers())
afterEach(() => vi.useRealTimers())

const candidate = (text) => ({ type: 'candidate', candidate: { candidate: text } })
const HOST = candidate('candidate:1 1 udp 1 192.0.2.1 5000 typ host')
const PUBLIC = candidate('candidate:2 1 udp 1 192.0.2.2 5000 typ srflx')
const OFFER = { type: 'offer', sdp: 'v=0\r\n' }

function batchesOf(signals) {
  const batches = []
  const batcher = new SignalBatcher((data) => batches.push(data.split('\n').map((line) => JSON.parse(line))))
  for (const signal of signals) batcher.add(signal)
  return batches
}

test('a description goes at once, and own addresses together after a moment', () => {
  const batches = batchesOf([OFFER, HOST, HOST])
  expect(batches).toEqual([[OFFER]])
  vi.runAllTimers()
  expect(batches).toEqual([[OFFER], [HOST, HOST]])
})

test('a public address or a full batch does not wait', () => {
  expect(batchesOf([HOST, PUBLIC])).toEqual([[HOST, PUBLIC]])
  expect(batchesOf(Array(16).fill(HOST))).toEqual([Array(16).fill(HOST)])
  expect(vi.getTimerCount()).toBe(0)
})

test('candidates that nobody can reach are left out', () => {
  const active = candidate('candidate:3 1 tcp 1 192.0.2.1 9 typ host tcptype active')
  expect(batchesOf([active, candidate(''), PUBLIC])).toEqual([[PUBLIC]])
})
