import type { Browser, Page } from 'puppeteer-core'
import type * as Reckon from 'reckon-mesh'
import { listening, type ProgramOptions, type Server, startProgram } from './programs.js'
import { until } from './wait.js'

/** What the test page holds, for the functions that `page.evaluate` runs there. */
export type TestWindow = Window & { reckon: typeof Reckon; room: Reckon.Room }
declare const window: TestWindow

/** Serves the test page: the library as `window.reckon`, and nothing to draw. */
export function startPageServer(
  options: ProgramOptions & { host?: string; port?: number } = {},
): Promise<Server> {
  const { host = '127.0.0.1', port = 0 } = options
  return listening(startProgram(process.execPath, ['e2e/testing/page-server.js', host, `${port}`], options))
}

/** Opens a tab, which hides the browser's other tabs. */
export async function openTab(browser: Browser, url: string): Promise<Page> {
  const page = await browser.newPage()
  await page.goto(url)
  return page
}

/** Joins a room from a tab on the test page, and keeps it as `window.room`. Returns the node's id. */
export function joinFrom(page: Page, options: Reckon.JoinOptions): Promise<string> {
  return page.evaluate(async (joinOptions) => {
    window.room = await window.reckon.joinRoom(joinOptions)
    return window.room.id
  }, options)
}

/** `openTab`, then `joinFrom`. */
export async function openNode(
  browser: Browser,
  pageUrl: string,
  options: Reckon.JoinOptions,
): Promise<Page> {
  const page = await openTab(browser, pageUrl)
  await joinFrom(page, options)
  return page
}

/** The state of each of a tab's links. Works on any page with a `window.room`. */
export function linksOf(page: Page): Promise<Reckon.LinkState[]> {
  return page.evaluate(() => [...(window.room?.peers.values() ?? [])].map((peer) => peer.link))
}

/** Waits until every tab has a link of this kind to each of `peerCount` peers, by default the other tabs. */
export async function untilLinked(
  pages: Page[],
  link: Reckon.LinkState = 'direct',
  peerCount = pages.length - 1,
  timeoutMs?: number,
): Promise<void> {
  const isLinked = async (): Promise<boolean> => {
    const links = await Promise.all(pages.map(linksOf))
    if (links.every((own) => own.length === peerCount && own.every((state) => state === link))) return true
    throw new Error(`the links are ${JSON.stringify(links)}`)
  }
  await until(`${peerCount} ${link} links on every tab`, isLinked, timeoutMs)
}
