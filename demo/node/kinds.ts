import type { Entity } from 'reckon-mesh'
import { CRAFT_KIND } from '../flight/pilot.js'
import { BOLT_KIND } from '../game/bolts.js'
import { SHELL_KIND } from '../game/shells.js'

export function isProjectile({ kind }: Entity): boolean {
  return kind === BOLT_KIND || kind === SHELL_KIND
}

/** Of a kind that the demo does not know: DIS traffic, a played recording, another program's. */
export function isForeign(entity: Entity): boolean {
  return entity.kind !== CRAFT_KIND && !isProjectile(entity)
}
