import type { Vec3 } from 'reckon-mesh'
import { distance } from '../../flight/geometry.js'
import { DRIVERS_SEAT } from './cart.js'
import type { Character } from './character.js'
import { DOORWAY } from './layout.js'
import { centreOf } from './solids.js'
import type { World } from './world.js'

export type ActionName = 'pick up' | 'throw' | 'open' | 'drive' | 'ride' | 'get out' | 'wave'

/** Something that a character can do where it stands. */
export interface Action {
  readonly name: ActionName
  /** Where the thing is that it would be done to. */
  readonly place?: Readonly<Vec3>
  run(): void
}

const DOOR_PLACE: Vec3 = { ...centreOf(DOORWAY), y: 0 }

/** The nearest first. The visitor's key does the first, and the autopilot chooses by name. */
export function actionsOf(character: Character, { cart, crates, door }: World): Action[] {
  if (character.isAsking) return []
  if (character.seat) return [{ name: 'get out', run: () => character.getOut() }]

  const near: (Action & { awayM: number })[] = []
  function offer(name: ActionName, place: Vec3, reachM: number, run: () => void): void {
    const awayM = distance(place, character.entity.position)
    if (awayM < reachM) near.push({ name, place, awayM, run })
  }

  if (!door.isOpen && door.isReady) offer('open', DOOR_PLACE, 2.2, () => door.open())
  if (character.load) return [...near, { name: 'throw', run: () => character.throw() }]

  for (const crate of crates) {
    if (crate.isFree) offer('pick up', crate.entity.position, 1.6, () => character.pickUp(crate))
  }
  const seat = cart.freeSeat
  if (seat !== undefined && cart.entity.present)
    offer(seat === DRIVERS_SEAT ? 'drive' : 'ride', cart.entity.position, 3, () => character.getIn(seat))
  return [...near.sort((a, b) => a.awayM - b.awayM), { name: 'wave', run: () => character.wave() }]
}
