import type { showArena } from './arena-scene.js'

/** Loads three.js on the first frame, so a tab that is never looked at never pays for it. */
export async function showArenaWhenSeen(...parameters: Parameters<typeof showArena>): Promise<boolean> {
  await new Promise(requestAnimationFrame)
  const scene = await import('./arena-scene.js')
  return scene.showArena(...parameters)
}
