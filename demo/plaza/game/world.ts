import type { AnyEntity, Entity, Pose, Room } from 'reckon-mesh'
import type { Flat } from '../../flight/geometry.js'
import { Cart } from './cart.js'
import { CRATE_KIND, Crate } from './crate.js'
import { Door } from './door.js'
import { CRATE_HOMES, DOORWAY, FIXED_SOLIDS } from './layout.js'
import { Lift } from './lift.js'
import type { Solid } from './solids.js'

export const CHARACTER_KIND = 'character'

/** All of the plaza that moves, besides this node's own character. */
export class World {
  readonly lift: Lift
  readonly door: Door
  readonly cart: Cart
  readonly crates: readonly Crate[]

  constructor(readonly room: Room) {
    this.lift = new Lift(room)
    for (const kind of [CHARACTER_KIND, CRATE_KIND]) room.configureKind(kind, { constrain: keepAboveFloor })
    this.door = new Door(room)
    this.cart = new Cart(room, (seat) => this.others.some(({ fields }) => fields.seat === seat))
    this.crates = CRATE_HOMES.map((home, index) => new Crate(room, `crate-${index}`, home, this.lift))
  }

  /** The other players' characters, and those that wait for theirs. */
  get others(): Entity[] {
    return [...this.room.replicas.values()].filter(({ kind }) => kind === CHARACTER_KIND)
  }

  /** What a character bumps into and stands on. */
  get solids(): Solid[] {
    return this.solidsWith(this.crates)
  }

  /** `driving` is where this node steers the cart. */
  step(driving: Flat, dtS: number): void {
    // The keeper is a player, since the arbiter may be a program that knows no plaza.
    const isKeeper = this.others.every(({ frozen, ownerId }) => frozen || ownerId > this.room.id)
    this.lift.step(dtS, isKeeper)
    this.door.step(dtS, isKeeper)
    this.cart.step(driving, dtS)
    for (const crate of this.crates) {
      const { y } = crate.entity.position
      // A crate that took one on top of it for an obstacle would slide out from under it.
      const others = this.crates.filter((other) => other !== crate && other.entity.position.y < y + 0.1)
      crate.step(this.solidsWith(others), this.cart, dtS)
    }
  }

  private solidsWith(crates: readonly Crate[]): Solid[] {
    const door = this.door.isOpen ? [] : [DOORWAY]
    return [...crates.flatMap(({ solid }) => solid ?? []), ...door, this.lift.solid, ...FIXED_SOLIDS]
  }
}

/** When the PDU of a landing is lost, the replica falls on until the next one comes. */
function keepAboveFloor({ position }: Pose, { parent }: AnyEntity): void {
  const isOnLift = parent !== undefined && 'key' in parent
  position.y = Math.max(position.y, isOnLift ? parent.position.y : 0)
}
