import { expect, test } from 'vitest'
import { Agenda } from './agenda.js'
import { resolveLink } from './link-model.js'
import { Network } from './network.js'
import { SctpSender } from './sctp.js'

/** Offers each peer all that the channel takes, for two minutes. Returns the kB a second that each gets. */
function flood(link, { peers = ['b'], uplinkBytesPerS = Infinity } = {}) {
  const agenda = new Agenda()
  const network = new Network(agenda, 1, resolveLink(link))
  network.limitUplink('a', uplinkBytesPerS)
  const rates = peers.map(() => 0)
  for (const [index, peer] of peers.entries()) {
    const count = (packet) => {
      rates[index] += packet.length / 120_000
    }
    const sender = new SctpSender(
      agenda,
      network.route('a', peer),
      network.ends('a', peer, () => true, count),
    )
    for (let atMs = 0; atMs < 120_000; atMs += 20)
      agenda.at(atMs, () => {
        while (sender.bufferedBytes < 16_384) sender.send(new Uint8Array(1100))
      })
  }
  while (agenda.runNext(120_000));
  return rates
}

test.each([
  { delayMs: 65, loss: 0.01, chromium: 99 },
  { delayMs: 150, loss: 0.05, chromium: 14.5 },
])('at $delayMs ms and loss $loss it carries about what Chromium does', ({ chromium, ...link }) => {
  expect(Math.abs(flood(link)[0] / chromium - 1)).toBeLessThan(0.25)
})

test("a node's links share its uplink", () => {
  const [b, c] = flood({ delayMs: 30 }, { peers: ['b', 'c'], uplinkBytesPerS: 50_000 })
  expect(b + c).toBeGreaterThan(35)
  expect(b + c).toBeLessThan(50)
})
