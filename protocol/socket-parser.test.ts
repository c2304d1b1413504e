import { PacketType } from 'socket.io-parser'
import { expect, it } from 'vitest'
import { SOCKET_PARSER } from './socket-parser.js'

it('sends a frame as its bytes alone, and tells it from other bytes', () => {
  const messages = [
    { type: 'relay', payload: Uint8Array.of(1, 2) },
    { type: 'goodbye-part', payload: Uint8Array.of(3) },
    { type: 'relay', payload: Uint8Array.of(4) },
    { type: 'probe' },
  ]
  const encoder = new SOCKET_PARSER.Encoder()
  const parts = messages.map((message) =>
    encoder.encode({ type: PacketType.EVENT, nsp: '/', data: ['m', message] }),
  )
  expect(parts.map(({ length }) => length)).toEqual([1, 2, 1, 1])
  expect(parts[0]).toEqual([Uint8Array.of(1, 2)])

  const decoder = new SOCKET_PARSER.Decoder()
  const received = []
  decoder.on('decoded', ({ data }) => received.push(data[1]))
  for (const part of parts.flat()) decoder.add(part)
  expect(received).toEqual(messages)
})
