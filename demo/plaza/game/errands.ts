import type { Vec3 } from 'reckon-mesh'
import { along, type Flat, flatDistance, headingTo } from '../../flight/geometry.js'
import type { ActionName } from './actions.js'
import type { Character } from './character.js'
import { WALKING } from './gait.js'
import { NOWHERE } from './heading.js'
import { DOORWAY, FOUNTAIN, GARDEN, HIGH_LEDGE, LIFT, LOW_LEDGE, ROAD_RADIUS_M, TERRACE } from './layout.js'
import { centreOf, isInside } from './solids.js'
import type { World } from './world.js'

/** What a character is told to do in one step. */
export interface Command {
  readonly direction?: Flat
  readonly jump?: boolean
  /** Done if it can be done here. */
  readonly action?: ActionName
}

/** Yields a command for each step, and so reads as a list of things to do in turn. */
export type Errand = Generator<Command, void>

const DOOR = centreOf(DOORWAY)
const OUTSIDE_DOOR: Flat = { x: DOOR.x, z: DOOR.z + 1.4 }
const INSIDE_DOOR: Flat = { x: DOOR.x, z: DOOR.z - 1.4 }
/** In the open, with a clear way to the ledges, the lift and the door. */
const FORECOURT_Z = -5.5
const WAIT_FOR_RIDERS_MS = 9000
const DRIVE_MS = 8000

/** The things that the autopilot does. Each starts from wherever the character is, and may be dropped at any step. */
export class Errands {
  constructor(
    private readonly character: Character,
    private readonly world: World,
    private readonly random: () => number,
  ) {}

  *climb(): Errand {
    yield* this.travelTo({ x: LOW_LEDGE.east - 1.6, z: FORECOURT_Z - 1 })
    const z = TERRACE.south - 1.2 - 1.5 * this.random()
    yield* this.goTo({ x: LOW_LEDGE.east - 1.6, z })
    yield* this.goTo({ x: centreOf(HIGH_LEDGE).x, z })
    yield* this.goTo({ x: TERRACE.west + 3 + 4 * this.random(), z })
    yield* this.goTo({ x: this.position.x, z: TERRACE.south - 0.3 }, WALKING)
    yield { action: 'wave' }
    yield* this.pause(1400)
    yield { direction: { x: 0, z: 1 }, jump: true }
    yield* this.goTo({ x: this.position.x, z: FORECOURT_Z })
  }

  *rideLift(): Errand {
    const { lift } = this.world
    const deck = { x: centreOf(LIFT).x + 1.4 * (this.random() - 0.5), z: centreOf(LIFT).z }
    yield* this.travelTo({ x: deck.x, z: LIFT.south + 1.2 })
    while (this.character.gait.floor !== lift.solid || flatDistance(this.position, deck) > 0.6) {
      const canBoard = lift.solid.top < this.position.y + 0.25
      yield canBoard ? { direction: this.toward(deck, 0.6) } : {}
    }
    yield* this.turnTo({ x: deck.x, z: 0 })
    while (lift.isMoving || !lift.isUp) yield {}
    yield* this.goTo({ x: TERRACE.east - 2.5, z: deck.z }, 0.6)
    yield* this.goTo({ x: TERRACE.east - 3, z: FORECOURT_Z })
  }

  *visitGarden(): Errand {
    yield* this.travelTo(OUTSIDE_DOOR)
    yield* this.passDoor(INSIDE_DOOR)
    yield* this.goTo({ x: DOOR.x + 2 * this.random() - 1, z: DOOR.z - 3.5 }, WALKING)
    yield* this.pause(600)
    yield* this.travelTo(OUTSIDE_DOOR)
  }

  *throwCrate(): Errand {
    const { character, world } = this
    while (!character.load) {
      const [nearest] = world.crates
        .filter((crate) => crate.isFree && crate.isInTheOpen)
        .map(({ entity }) => entity.position)
        .sort((a, b) => flatDistance(a, this.position) - flatDistance(b, this.position))
      if (!nearest) return
      yield* this.travelTo(nearest, 1.3)
      yield { action: 'pick up' }
      while (character.isAsking) yield {}
    }
    yield* this.pause(400)
    // It is thrown along the west side, where it is out of the cart's way.
    const end = this.position.z > FOUNTAIN.z ? -1 : 1
    yield* this.travelTo({ x: -10 - 2 * this.random(), z: FOUNTAIN.z + end * 4 }, 0.5, 0.5)
    yield* this.turnTo({ x: -11, z: FOUNTAIN.z })
    while (character.load) yield { action: 'throw' }
    yield* this.pause(900)
  }

  *drive(): Errand {
    const { character, world } = this
    yield* this.board('drive', () => !world.cart.hasDriver)
    if (!character.isDriving) return
    const isFull = (): boolean =>
      world.cart.freeSeat === undefined || world.others.every(({ parent }) => parent === world.cart.entity)
    yield* this.pause(WAIT_FOR_RIDERS_MS, isFull)
    yield* this.pause(700)

    const endMs = world.room.localTime() + DRIVE_MS
    while (world.room.localTime() < endMs) {
      const ahead = along(headingTo(FOUNTAIN, world.cart.entity.position) + 0.75, ROAD_RADIUS_M)
      yield { direction: this.toward({ x: FOUNTAIN.x + ahead.x, z: FOUNTAIN.z + ahead.z }, 0.75) }
    }
    while (world.cart.speed > 0) yield {}
    yield { action: 'get out' }
    yield* this.pause(700)
  }

  *ride(): Errand {
    const { character, world } = this
    yield* this.board('ride', () => world.cart.hasDriver && world.cart.freeSeat !== undefined)
    while (character.seat && (world.cart.hasDriver || world.cart.speed > 0.5)) yield {}
    yield { action: 'get out' }
    yield* this.pause(700)
  }

  private get position(): Readonly<Vec3> {
    return this.character.entity.position
  }

  private *board(action: 'drive' | 'ride', isOnOffer: () => boolean): Errand {
    const { character, world } = this
    while (!character.seat && isOnOffer()) {
      if (character.load) yield { action: 'throw' }
      yield* this.travelTo(world.cart.entity.position, 2.4)
      yield { action }
      while (character.isAsking) yield {}
    }
  }

  /** Goes to a place in the open, first leaving a seat, the garden or the heights. */
  private *travelTo(goal: Readonly<Flat>, withinM = 0.5, effort = 1): Errand {
    while (this.character.seat) yield { action: 'get out' }
    while (this.position.z < TERRACE.south && !isInside(this.position, GARDEN))
      yield { direction: { x: 0, z: 1 } }
    if (isInside(this.position, GARDEN)) {
      yield* this.goTo(INSIDE_DOOR)
      yield* this.passDoor(OUTSIDE_DOOR)
    }
    while (flatDistance(this.position, goal) > withinM) yield this.stride(this.roundFountain(goal), effort)
  }

  private *passDoor(beyond: Flat): Errand {
    while (flatDistance(this.position, beyond) > 0.6)
      yield this.world.door.isOpen ? { direction: this.toward(beyond, 0.6) } : { action: 'open' }
  }

  private *goTo(goal: Flat, effort = 1): Errand {
    while (flatDistance(this.position, goal) > 0.5) yield this.stride(goal, effort)
  }

  private *turnTo(goal: Flat): Errand {
    const endMs = this.world.room.localTime() + 300
    while (this.world.room.localTime() < endMs) yield { direction: this.toward(goal, 0.02) }
  }

  private *pause(durationMs: number, isOver = (): boolean => false): Errand {
    const endMs = this.world.room.localTime() + durationMs
    while (this.world.room.localTime() < endMs && !isOver()) yield {}
  }

  /** One step toward a goal, with a jump at whatever is in the way. */
  private stride(goal: Flat, effort: number): Command {
    return { direction: this.toward(goal, effort), jump: this.character.gait.isBlocked }
  }

  /** The goal, or while the fountain is close and in the way, a point beside that. */
  private roundFountain(goal: Flat): Flat {
    const { position } = this
    const toFountain = headingTo(position, FOUNTAIN)
    const aside = headingTo(position, goal) - toFountain
    const fountainM = flatDistance(position, FOUNTAIN)
    const isInTheWay = fountainM < FOUNTAIN.radius + 1.2 && Math.cos(aside) > 0.2
    if (!isInTheWay || flatDistance(position, goal) < fountainM) return goal
    const { x, z } = along(toFountain + (Math.sin(aside) < 0 ? -1.4 : 1.4), 1)
    return { x: position.x + x, z: position.z + z }
  }

  private toward(goal: Flat, effort: number): Flat {
    return flatDistance(this.position, goal) > 0 ? along(headingTo(this.position, goal), effort) : NOWHERE
  }
}
