import { button } from './dom.js'
import { showNotice } from './notice.js'

/**
 * Loads a scene on the first frame, so a tab that is never looked at never pays for three.js. If that fails, the
 * stage says so and offers to try again.
 */
export async function loadSceneWhenSeen<Module>(
  stage: HTMLElement,
  load: () => Promise<Module>,
): Promise<Module> {
  await new Promise(requestAnimationFrame)
  for (;;) {
    const scene = await load().catch(() => undefined)
    if (scene) return scene
    await new Promise<void>((resolve) => {
      const retry = button('Try again', () => resolve(notice.remove()))
      const notice = showNotice(
        stage,
        'The scene could not be loaded.',
        'This node still runs. If trying again does not help, reload the page.',
        retry,
      )
    })
  }
}
