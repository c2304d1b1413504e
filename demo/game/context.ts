import type { Room } from 'reckon-mesh'
import type { Pilot } from '../flight/pilot.js'
import type { Roster } from '../node/roster.js'
import type { Happenings } from './happenings.js'

/** What every part of the game works with. */
export interface GameContext {
  readonly room: Room
  readonly pilot: Pilot
  readonly roster: Roster
  readonly happenings: Happenings
  /** From 0 to 1. Tests hand in a seeded one. */
  readonly random: () => number
}
