import { expect, test } from 'vitest'
import { Diagnosis } from './diagnosis.js'
import { checkJoinOptions } from './join-options.js'
import { loadNodeWebRtc } from './node-webrtc.js'

const account = { username: 'a:b', credential: 'c/d' }

test.each([
  'stuns:127.0.0.1',
  'stun:127.0.0.1:0',
  'turn:127.0.0.1:65536',
  'stun:127.0.0.1?transport=udp',
  'turn://127.0.0.1',
])('joinRoom refuses %s by name', (urls) =>
  expect(() => checkJoinOptions({ iceServers: [{ urls, ...account }] })).toThrow(urls),
)

test('Node starts a connection whatever URLs a server names', async () => {
  const { RTCPeerConnection } = await loadNodeWebRtc()
  const urls = ['stuns:127.0.0.1', 'stun:[::1]:9', 'turn:[::1]:9', 'turns:127.0.0.1:9']
  const connection = new RTCPeerConnection({ iceServers: [{ urls, ...account }] })
  expect(connection.connectionState).toBe('new')
  connection.close()
})

test('Node names TCP as the reason, unless a TURN server has UDP too', async () => {
  const { turnProblem } = await loadNodeWebRtc()
  const config = (...urls) => ({ iceServers: [{ urls, ...account }] })
  const overTcp = config('turn:127.0.0.1?transport=tcp')
  expect(new Diagnosis(overTcp, turnProblem(overTcp)).explain()).toMatch(
    /cannot use TURN over TCP.*add a turn: URL/,
  )
  expect(turnProblem(config('turns:127.0.0.1', 'turn:127.0.0.1'))).toBeUndefined()
})

test('Node offers to start DTLS itself, and an answer from Node lets it', async () => {
  const { RTCPeerConnection } = await loadNodeWebRtc()
  const [offerer, answerer] = [new RTCPeerConnection({}), new RTCPeerConnection({})]
  offerer.createDataChannel('state', { negotiated: true, id: 0 })
  const offer = await offerer.createOffer()
  await answerer.setRemoteDescription(offer)
  const answer = await answerer.createAnswer()
  expect([offer, answer].map(({ sdp }) => sdp.match(/a=setup:(\w+)/)[1])).toEqual(['active', 'passive'])
  for (const connection of [offerer, answerer]) connection.close()
})
