import type { Page } from 'puppeteer-core'
import { afterEach, describe, expect, test } from 'vitest'
import { cleanUp, startReckon, type TestWindow, until, untilLinked } from './testing/index.js'
import { openLan } from './testing/lan.js'
import { playTogether, replicaIds } from './testing/motion.js'

declare const window: TestWindow

afterEach(cleanUp)

const wireBytesOf = (tab: Page) =>
  tab.evaluate(() => {
    const { sentWireBytes, receivedWireBytes } = window.room.stats()
    return { sent: sentWireBytes, received: receivedWireBytes }
  })

describe.runIf(process.platform === 'linux')('on a LAN, with the browser as a user has it', () => {
  test('plain HTTP gives direct links, to tabs and to a headless node', async () => {
    const { network, url, open } = await openLan()
    const [a, b] = [await open(), await open()]
    expect(await a.evaluate(() => [isSecureContext, typeof crypto.subtle])).toEqual([false, 'undefined'])
    await untilLinked([a, b], 'direct')

    startReckon(['bots', '--url', url, '--room', 'default', '--count', '1'], { network })
    await untilLinked([a, b], 'direct', 2)
    await expect.poll(() => replicaIds(a)).toHaveLength(1)
  })

  test("wire bytes are within 10% of the kernel's count", async () => {
    const { network, open } = await openLan()
    const [a, b] = [await open({ threshold: 0.001 }), await open({ threshold: 0.001 })]
    await untilLinked([a, b], 'direct')
    const read = async () => {
      const [ofA, ofB, kernel] = await Promise.all([wireBytesOf(a), wireBytesOf(b), network.udpBytes()])
      return { sent: ofA.sent + ofB.sent, received: ofA.received + ofB.received, kernel }
    }
    await playTogether(a, b)
    for (const tab of [a, b]) {
      await tab.evaluate(() => {
        const stop = window.room.onStep(() => window.room.send('chatter', { reliable: false }), 60)
        Object.assign(window, { stop })
      })
    }
    await until('some traffic', async () => (await network.udpBytes()) > 80_000)
    // The meter lags a little, so compare once the traffic has stopped.
    for (const tab of [a, b]) {
      await tab.evaluate(() => {
        window.stop()
        for (const entity of window.room.owned.values()) entity.despawn()
      })
    }
    const worstError = async () => {
      const { sent, received, kernel } = await read()
      return Math.max(Math.abs(sent / kernel - 1), Math.abs(received / kernel - 1))
    }
    await expect.poll(worstError).toBeLessThan(0.1)
  })

  test('with UDP blocked two tabs play over the relay, and go direct once it is let through', async () => {
    const { network, open } = await openLan()
    await network.dropUdp(1)
    const [a, b] = [await open(), await open()]
    await playTogether(a, b)
    await untilLinked([a, b], 'relayed')
    const reasonOf = (tab: Page) => tab.evaluate(() => [...window.room.peers.values()][0]?.linkReason)
    await expect.poll(() => reasonOf(a)).toMatch(/no STUN or TURN server is configured/)

    await network.dropUdp(0)
    await untilLinked([a, b], 'direct')
    expect(await reasonOf(a)).toBeUndefined()
    await playTogether(a, b)
  })
})
