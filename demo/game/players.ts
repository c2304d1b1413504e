import type { Entity } from 'reckon-mesh'
import type { Roster } from '../node/roster.js'

export const FULL_HIT_POINTS = 3

/** Undefined for a craft that does not play, such as a bot's. */
export function hitPointsOf(craft: Entity): number | undefined {
  const { hp } = craft.fields
  return typeof hp === 'number' ? Math.min(Math.max(Math.round(hp), 0), FULL_HIT_POINTS) : undefined
}

/** The crafts that play, this node's first. */
export function playersOf(roster: Roster): Entity[] {
  return roster.crafts.filter((craft) => hitPointsOf(craft) !== undefined)
}

export function rivalsOf(roster: Roster): Entity[] {
  return playersOf(roster).filter((craft) => !craft.isMine && !craft.frozen)
}
