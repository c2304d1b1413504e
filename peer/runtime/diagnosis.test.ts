import { expect, test } from 'vitest'
import { Diagnosis } from './diagnosis.js'

const stun = { urls: 'stun:stun.test' }
const turn = { urls: ['turn:turn.test'] }

function handshake(config: RTCConfiguration, localTypes: string[], remoteTypes: string[]) {
  const diagnosis = new Diagnosis(config)
  const candidate = (type: string) =>
    ({ type: 'candidate', candidate: { candidate: `candidate:1 1 udp 1 10.0.0.1 9 typ ${type}` } }) as const
  diagnosis.received({ type: 'answer', sdp: 'v=0' })
  for (const type of localTypes) diagnosis.sent(candidate(type))
  for (const type of remoteTypes) diagnosis.received(candidate(type))
  return diagnosis
}

test.each([
  [[], [], [], /no network address here/],
  [[], ['host'], [], /peer offered no network address/],
  [[], ['host'], ['host'], /no STUN or TURN server is configured/],
  [[stun], ['host'], ['host'], /stun:stun.test gave no public address/],
  [[stun], ['host', 'srflx'], ['srflx'], /NAT or firewall.*no TURN server/],
  [[stun, turn], ['host', 'srflx'], ['srflx'], /turn:turn.test gave no address/],
  [[turn], ['relay'], ['relay'], /even through TURN/],
])('with servers %j, own candidates %j and theirs %j: %s', (iceServers, local, remote, reason) => {
  expect(handshake({ iceServers }, local, remote).explain()).toMatch(reason)
})

test('a refusal from TURN outweighs an interface that cannot reach it', () => {
  const diagnosis = handshake({ iceServers: [turn] }, ['host'], ['host'])
  diagnosis.serverFailed({ url: 'turn:turn.test', errorCode: 701 })
  expect(diagnosis.explain()).toMatch(/is unreachable/)
  diagnosis.serverFailed({ url: 'turn:turn.test', errorCode: 401 })
  diagnosis.serverFailed({ url: 'turn:turn.test', errorCode: 701 })
  expect(diagnosis.explain()).toMatch(/refused the credentials/)
})

test('a handshake that cannot work, or has had no answer, says so', () => {
  expect(new Diagnosis({ iceTransportPolicy: 'relay' }).explain()).toMatch(/no TURN server is configured/)
  expect(new Diagnosis({}).explain()).toMatch(/has not answered/)
})
