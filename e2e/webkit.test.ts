import { expect, test } from 'vitest'
import {
  joinFrom,
  launchChromium,
  openNode,
  startPageServer,
  startServer,
  until,
  untilLinked,
} from './testing/index.js'
import { playTogether } from './testing/motion.js'
import { openWebKit } from './testing/webkit.js'

// Debian builds WebKit without WebRTC, so this is the relayed path alone.
test.runIf(process.platform === 'linux')(
  'WebKit and Chromium play over the relay, and only one of them wins a claim',
  async () => {
    const [browser, site, { url }] = await Promise.all([launchChromium(), startPageServer(), startServer()])
    const [webKit, chromium] = await Promise.all([openWebKit(site.url), openNode(browser, site.url, { url })])
    await until('the library to load', () => webKit.evaluate(() => 'reckon' in window))
    await joinFrom(webKit, { url })
    await playTogether(webKit, chromium)

    const won = await Promise.all(
      [webKit, chromium].map((page) => page.evaluate(() => window.room.claim('flag'))),
    )
    expect(won.toSorted()).toEqual([false, true])
    await untilLinked([webKit], 'relayed', 1)
    await webKit.evaluate(() => window.room.leave())
    await expect.poll(() => chromium.evaluate(() => window.room.peers.size)).toBe(0)
  },
)
