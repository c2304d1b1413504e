import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { STREAM_WINDOW_BYTES, StreamReceiver, StreamSender } from './stream.js'

describe('the reliable stream', () => {
  it('delivers each message once and in order, whatever is lost and whenever it starts over', () => {
    const sizes = fc.array(fc.integer({ min: 0, max: 5000 }), { maxLength: 20 })
    const mishaps = fc.array(fc.constantFrom('none', 'lose', 'rewind', 'lose-ack'), { maxLength: 60 })
    const property = fc.property(sizes, mishaps, (lengths, faults) => {
      const [sender, receiver] = [new StreamSender(), new StreamReceiver()]
      const sent = lengths.map((length, index) => `${index}`.repeat(length))
      for (const text of sent) sender.push(2, { isJson: false, bytes: Buffer.from(text) })

      const received: string[] = []
      for (let turn = 0; sender.queuedBytes > 0; turn++) {
        const fault = faults[turn]
        if (fault === 'rewind' || !sender.hasChunk) sender.rewind()
        const { offset, bytes } = sender.nextChunk()
        if (fault !== 'lose') receiver.accept(offset, bytes)
        if (fault !== 'lose-ack') sender.acknowledge(receiver.received)
        for (let next = receiver.nextMessage(); next; next = receiver.nextMessage()) {
          received.push(Buffer.from(next.body.bytes).toString())
        }
      }
      expect(received).toEqual(sent)
    })
    fc.assert(property, { seed: 1, numRuns: 100 })
  })

  it('stops at its window until it hears back', () => {
    const sender = new StreamSender()
    sender.push(2, { isJson: false, bytes: new Uint8Array(1_000_000) })
    while (sender.hasChunk) sender.nextChunk()
    expect(sender.bytesInFlight).toBeLessThan(STREAM_WINDOW_BYTES + 1100)
    expect(() => sender.acknowledge(900_000)).toThrow('never sent')
  })

  it('refuses a message over the limit before holding any of it', () => {
    const receiver = new StreamReceiver()
    receiver.accept(0, Uint8Array.of(4, 0xff, 0xff, 0xff))
    expect(() => receiver.nextMessage()).toThrow('too large')
  })
})
