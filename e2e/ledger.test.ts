import { expect, test } from 'vitest'
import {
  collectErrors,
  joinFrom,
  launchChromium,
  openNode,
  openTab,
  startPageServer,
  startServer,
  type TestWindow,
  untilLinked,
} from './testing/index.js'

declare const window: TestWindow

test("of two tabs that claim an item one gets it, and the ledger outlives the arbiter's tab", async () => {
  const [browser, site, { url }] = await Promise.all([launchChromium(), startPageServer(), startServer()])
  const open = () => openNode(browser, site.url, { url })
  const arbiter = await open()
  const tabs = [await open(), await open()]
  const errors = tabs.map(collectErrors)
  await untilLinked([arbiter, ...tabs])
  for (const tab of tabs) await expect.poll(() => tab.evaluate(() => window.room.ledger.voting)).toBe(true)
  const claimTogether = (key: string) =>
    Promise.all(tabs.map((tab) => tab.evaluate((key) => window.room.claim(key), key)))

  const results = await claimTogether('medkit')
  expect(results.toSorted()).toEqual([false, true])
  const winnerId = await tabs[results.indexOf(true)].evaluate(() => window.room.id)

  await arbiter.close()
  expect((await claimTogether('shield')).toSorted()).toEqual([false, true])
  const newcomer = await open()
  await expect.poll(() => newcomer.evaluate(() => window.room.holderOf('medkit'))).toBe(winnerId)
  expect(await newcomer.evaluate(() => window.room.claim('medkit'))).toBe(false)
  expect(errors.flat()).toEqual([])
})

test.each([
  [0, 'closes its tab'],
  [60, 'leaves'],
])(
  'a claim and %i large objects outlive the only voter, which %s before the joiner has heard from it',
  async (count, how) => {
    const [browser, site, { url }] = await Promise.all([launchChromium(), startPageServer(), startServer()])
    const founder = await openNode(browser, site.url, {
      url,
      conditioner: { delayMs: 0, jitterMs: 0, loss: 1 },
    })
    expect(await founder.evaluate(() => window.room.claim('medkit'))).toBe(true)
    await founder.evaluate(async (length) => {
      const data = 'x'.repeat(60_000)
      await Promise.all(
        Array.from({ length }, (_, index) => window.room.addObject(`tile ${index}`, { data })),
      )
    }, count)
    const joiner = await openTab(browser, site.url)
    const joining = joinFrom(joiner, { url })
    await expect.poll(() => founder.evaluate(() => window.room.peers.size)).toBe(1)
    await (how === 'leaves' ? founder.evaluate(() => window.room.leave()) : founder.close())
    await joining

    const claims = () => Promise.all([window.room.claim('medkit'), window.room.claim('shell')])
    expect(await joiner.evaluate(claims)).toEqual([false, true])
    await expect.poll(() => joiner.evaluate(() => window.room.objects.size)).toBe(count)
  },
)
