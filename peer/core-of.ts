import { invalid } from './api/check.js'
import type { Core } from './core.js'

/** Registered, so that an optional part that was bundled by itself finds the core of a room from another bundle. */
export const CORE: unique symbol = Symbol.for('reckon-mesh.core')

/** For the package's own optional parts. It is no promise to users. */
export function coreOf(room: unknown): Core {
  const core = (room as { [CORE]?: Core } | null | undefined)?.[CORE]
  if (!core) throw invalid('room', 'a room, once joinRoom has resolved', room)
  return core
}
