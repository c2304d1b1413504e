import { expect, onTestFinished, test, vi } from 'vitest'
import { type ConnectionSetup, WebRtcConnection } from './connection.js'
import { loadNodeWebRtc } from './node-webrtc.js'

const webRtc = await loadNodeWebRtc()
const patiently = { timeout: 20_000 }

function dial(setup: Partial<ConnectionSetup>, signal = (_data: string) => {}) {
  const events = { signal, open: vi.fn(), packet: vi.fn(), closed: vi.fn() }
  const defaults = { webRtc, config: { iceServers: [] }, initiator: false, countsWireBytes: false }
  const connection = new WebRtcConnection({ ...defaults, ...setup }, events)
  onTestFinished(() => connection.close())
  return { connection, ...events }
}

async function openPair() {
  const a = dial({ initiator: true }, (data) => b.connection.signal(data))
  const b = dial({}, (data) => a.connection.signal(data))
  for (const end of [a, b]) await expect.poll(() => end.open.mock.calls, patiently).toEqual([['direct']])
  return { a, b }
}

test('both ends send exactly the bytes of a view', async () => {
  const { a, b } = await openPair()
  const bytes = Uint8Array.of(0, 1, 2, 3, 4)
  a.connection.send(bytes.subarray(1, 3))
  b.connection.send(bytes.subarray(3))
  await expect.poll(() => b.packet.mock.calls, patiently).toEqual([[Uint8Array.of(1, 2)]])
  await expect.poll(() => a.packet.mock.calls, patiently).toEqual([[Uint8Array.of(3, 4)]])
})

test('a headless node offers no address until it has the answer', async () => {
  const signals: string[] = []
  const log = (name: string, data: string) =>
    signals.push(`${name} ${data.includes('candidate:') ? 'address' : 'sdp'}`)
  const a = dial({ initiator: true }, (data) => log('a', data) && b.connection.signal(data))
  const b = dial({}, (data) => log('b', data) && setTimeout(() => a.connection.signal(data), 100))
  await expect.poll(() => a.open.mock.calls, patiently).toEqual([['direct']])
  expect([...new Set(signals)].filter((signal) => signal !== 'b address')).toEqual([
    'a sdp',
    'b sdp',
    'a address',
  ])
})

test('a packet sent just before closing arrives, and only the other end hears of the close', async () => {
  const { a, b } = await openPair()
  a.connection.send(Uint8Array.of(9))
  a.connection.close()
  a.connection.send(Uint8Array.of(10))
  await expect.poll(() => b.closed.mock.calls, patiently).toEqual([['the WebRTC connection closed']])
  expect(b.packet.mock.calls).toEqual([[Uint8Array.of(9)]])
  expect(a.closed).not.toHaveBeenCalled()
})

test.each([
  '{',
  'null',
  '{"renegotiate":true}',
  '{"type":"offer","sdp":"junk"}',
  '{"type":"answer","sdp":""}',
])('the signal %s ends the attempt with a reason', async (data) => {
  const { connection, closed } = dial({})
  connection.signal(data)
  expect(closed).not.toHaveBeenCalled()
  await expect.poll(() => closed.mock.calls, patiently).toEqual([[expect.stringMatching(/WebRTC/)]])
})

test.each([
  [{ webRtc: undefined }, /no WebRTC here/],
  [{ config: { iceServers: [], iceTransportPolicy: 'gopher' } }, /WebRTC failed/],
])('dialling with %j reports why it cannot, but not from within the call', async (setup, reason) => {
  const { closed } = dial(setup)
  expect(closed).not.toHaveBeenCalled()
  await expect.poll(() => closed.mock.calls).toEqual([[expect.stringMatching(reason)]])
})
