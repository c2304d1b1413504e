import { expect, test } from 'vitest'
import { createSimulation } from './index.js'

// Each row is a minute of two real Chromium nodes: what they sent together, and the kernel's count for it.
test.each([
  // Without loss, some real SACKs ride on data, which the model leaves out.
  { loss: 0, packets: 410, kernelBytes: 62_710, tolerance: 0.15 },
  { loss: 0.05, packets: 437, kernelBytes: 87_834, tolerance: 0.1 },
  { loss: 0.05, packets: 1006, kernelBytes: 192_170, tolerance: 0.1 },
])("wireBytes: 'chromium' is close to the kernel for $packets packets at loss $loss", (real) => {
  const sim = createSimulation({ wireBytes: 'chromium', link: { delayMs: 1, jitterMs: 0, loss: real.loss } })
  const rooms = [sim.join(), sim.join()]
  const total = (name: 'sentWireBytes' | 'receivedWireBytes') =>
    rooms[0].stats()[name] + rooms[1].stats()[name]
  // A message of 15 bytes makes a packet of about the size of theirs.
  const chatter = (room) =>
    room.onStep(() => room.send(new Uint8Array(15), { reliable: false }), real.packets / 120)
  rooms.forEach(chatter)
  sim.run(30_000)

  const before = { sent: total('sentWireBytes'), received: total('receivedWireBytes') }
  sim.run(60_000)
  const sent = total('sentWireBytes') - before.sent
  const received = total('receivedWireBytes') - before.received
  expect(Math.abs(sent / real.kernelBytes - 1)).toBeLessThan(real.tolerance)
  expect(received / sent).toBeCloseTo(1 - real.loss / 2, 1)
})
