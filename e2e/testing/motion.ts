import type { Page } from 'puppeteer-core'
import type { TestWindow } from './tabs.js'
import { until } from './wait.js'

declare const window: TestWindow

/** Spawns an entity that circles on the room's ticker, at 10 m/s and 5 m from the origin. Returns its id. */
export function flyCircles(page: Page): Promise<string> {
  return page.evaluate(() => {
    const craft = window.room.spawn({ kind: 'craft', position: { x: 5, y: 0, z: 0 } })
    let angle = 0
    window.room.onStep((dtS) => {
      angle += 2 * dtS
      craft.move({ position: { x: 5 * Math.cos(angle), y: 0, z: 5 * Math.sin(angle) } })
    }, 60)
    return craft.id
  })
}

export function replicaIds(page: Page): Promise<string[]> {
  return page.evaluate(() => [...window.room.replicas.keys()])
}

/** Waits until a tab has drawn a circling entity on its circle in all four quadrants. */
export async function untilSeenCircling(page: Page, id: string): Promise<void> {
  const quadrants = new Set<string>()
  await until(`entity ${id} to be seen circling`, async () => {
    const { x, z } = await page.evaluate((entityId) => {
      window.room.update()
      return { x: 0, z: 0, ...window.room.replicas.get(entityId)?.position }
    }, id)
    if (Math.abs(Math.hypot(x, z) - 5) < 0.5) quadrants.add(`${x > 0} ${z > 0}`)
    return quadrants.size === 4
  })
}

/** Starts an entity circling in each tab, and waits until the other sees it. */
export async function playTogether(a: Page, b: Page): Promise<void> {
  const [ofA, ofB] = await Promise.all([flyCircles(a), flyCircles(b)])
  await Promise.all([untilSeenCircling(b, ofA), untilSeenCircling(a, ofB)])
}
