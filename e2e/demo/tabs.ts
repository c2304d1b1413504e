import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Browser, Page, Viewport } from 'puppeteer-core'
import { expect } from 'vitest'
import { collectErrors, type Server, temporaryFolder, until } from '../testing/index.js'

export type DemoTab = Page & { allowedErrors?: RegExp }

const opened = new Map<DemoTab, string[]>()

/** Opens a page of the demo, and unless told otherwise waits until it has joined its room. */
export async function openDemo(
  browser: Browser,
  server: Server,
  path = '',
  { joins = true, viewport = { width: 1024, height: 700 } }: { joins?: boolean; viewport?: Viewport } = {},
): Promise<DemoTab> {
  const page = await browser.newPage()
  opened.set(page, collectErrors(page))
  await page.setViewport(viewport)
  await page.goto(new URL(path, server.url).href)
  if (joins) await page.waitForFunction(() => 'room' in window, { polling: 50 })
  return page
}

/** Closes every tab, and fails the test if any of them wrote an error to its console. */
export async function closeTabs(): Promise<void> {
  const tabs = [...opened]
  opened.clear()
  await Promise.all(tabs.map(([page]) => page.isClosed() || page.close()))
  expect(
    tabs.flatMap(([page, errors]) => errors.filter((error) => !page.allowedErrors?.test(error))),
  ).toEqual([])
}

/** Also within the inspector's shadow root. */
export function textOf(page: Page, selector: string): Promise<string> {
  // biome-ignore lint/performance/useDomNodeTextContent: tests read what a visitor can see
  return page.$eval(`>>> ${selector}`, (found) => (found as HTMLElement).innerText)
}

/** By keyboard, which cannot miss a button that is moving. */
export async function pressButton(page: Page, name: string, timeoutMs = 20_000): Promise<void> {
  const found = await page.locator(`::-p-aria(${name}[role="button"])`).setTimeout(timeoutMs).waitHandle()
  await found.press('Enter')
}

/** Moves a slider as a keyboard user would. */
export async function slideToEnd(page: Page, label: string, key: 'Home' | 'End'): Promise<void> {
  await page.focus(`>>> input[aria-label="${label}"]`)
  await page.keyboard.press(key)
}

export async function chooseOption(page: Page, label: string, option: string): Promise<void> {
  await until(
    `the option ${option}`,
    async () => (await page.select(`>>> select[aria-label="${label}"]`, option)).length,
  )
}

/** Presses a button, and returns the text of the file that the browser then saves. */
export async function downloadFrom(page: Page, buttonName: string): Promise<string> {
  const downloadPath = temporaryFolder()
  const session = await page.createCDPSession()
  await session.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath })
  await pressButton(page, buttonName)
  const file = await until('the download', () =>
    readdirSync(downloadPath).find((name) => /\.(csv|json)$/.test(name)),
  )
  return readFileSync(join(downloadPath, file), 'utf8')
}

/** Opens every card of the inspector, and waits until their controls show the values in force. */
export async function openCards(page: Page): Promise<void> {
  await page.$$eval('>>> .cards > details:not(:has(.tuning))', (cards) => {
    for (const card of cards) card.setAttribute('open', '')
    return Promise.all(cards.map((card) => new Promise((done) => card.addEventListener('toggle', done))))
  })
}
