// How long a mesh takes to form when every node joins at once: from the first call to the last direct link.
// The argument `tabs` or `headless` runs one kind alone.
import { countLinks, joinHeadless, untilMeshed } from '../../e2e/testing/headless.js'
import {
  cleanUp,
  joinFrom,
  launchChromium,
  linksOf,
  openTab,
  startPageServer,
  startServer,
  untilLinked,
} from '../../e2e/testing/index.js'

const RUNS = 3
const PATIENCE_MS = 120_000
const TABS = 16
const HEADLESS_NODES = 32

interface Formed {
  seconds: number
  directLinks: number
}

async function formTabs(url: string): Promise<Formed> {
  const [browser, site] = await Promise.all([launchChromium({ throttle: true }), startPageServer()])
  const tabs = await Promise.all(Array.from({ length: TABS }, () => openTab(browser, site.url)))
  const startMs = performance.now()
  await Promise.all(tabs.map((tab) => joinFrom(tab, { url })))
  // One at a time, since asking every tab over and over would take the processor from them.
  for (const tab of tabs) await untilLinked([tab], 'direct', TABS - 1, PATIENCE_MS)
  const seconds = (performance.now() - startMs) / 1000
  const ends = (await Promise.all(tabs.map(linksOf))).flat()
  return { seconds, directLinks: ends.filter((link) => link === 'direct').length / 2 }
}

async function formHeadless(url: string): Promise<Formed> {
  const startMs = performance.now()
  const rooms = await Promise.all(Array.from({ length: HEADLESS_NODES }, () => joinHeadless({ url })))
  await untilMeshed(rooms, PATIENCE_MS)
  const seconds = (performance.now() - startMs) / 1000
  return { seconds, directLinks: rooms.reduce((sum, room) => sum + countLinks(room, 'direct'), 0) / 2 }
}

async function report(name: string, form: (url: string) => Promise<Formed>): Promise<void> {
  const runs: Formed[] = []
  for (let run = 0; run < RUNS; run++) {
    try {
      runs.push(await form((await startServer()).url))
    } finally {
      await cleanUp()
    }
  }
  const times = runs.map(({ seconds }) => `${seconds.toFixed(1)} s`).join(', ')
  console.log(`| ${name} | ${Math.min(...runs.map(({ directLinks }) => directLinks))} | ${times} |`)
}

console.log(`| Nodes | Direct links | Time, ${RUNS} runs |\n|---|---|---|`)
const only = process.argv[2]
if (only !== 'tabs') await report(`${HEADLESS_NODES} headless nodes in one process`, formHeadless)
if (only !== 'headless') await report(`${TABS} Chromium tabs`, formTabs)
