import { loadSceneWhenSeen } from '../common/load.js'
import type { showArena } from './arena-scene.js'

export async function showArenaWhenSeen(...parameters: Parameters<typeof showArena>): Promise<boolean> {
  const scene = await loadSceneWhenSeen(parameters[0], () => import('./arena-scene.js'))
  return scene.showArena(...parameters)
}
