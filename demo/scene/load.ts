import { button } from '../common/dom.js'
import { showNotice } from '../common/notice.js'
import type { showArena } from './arena-scene.js'

/** Loads three.js on the first frame, so a tab that is never looked at never pays for it. */
export async function showArenaWhenSeen(...parameters: Parameters<typeof showArena>): Promise<boolean> {
  await new Promise(requestAnimationFrame)
  for (;;) {
    const scene = await import('./arena-scene.js').catch(() => undefined)
    if (scene) return scene.showArena(...parameters)
    await new Promise<void>((resolve) => {
      const retry = button('Try again', () => resolve(notice.remove()))
      const notice = showNotice(
        parameters[0],
        'The scene could not be loaded.',
        'This node still runs. If trying again does not help, reload the page.',
        retry,
      )
    })
  }
}
