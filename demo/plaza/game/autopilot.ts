import type { Character } from './character.js'
import { type Command, type Errand, Errands } from './errands.js'
import type { World } from './world.js'

const TOUR = ['throwCrate', 'climb', 'rideLift', 'visitGarden', 'drive'] as const
export type ErrandName = (typeof TOUR)[number] | 'ride'

/** An errand that takes longer than this is stuck, and the next one starts. */
const GIVE_UP_AFTER_S = 35
/** Without a rest from the cart, a full room would do nothing but take turns in it. */
const BETWEEN_RIDES_S = 20

/** Tours the plaza, and breaks off to ride along when another player waits at the wheel. */
export class Autopilot {
  private readonly errands: Errands
  /** The errand that has waited longest is first. */
  private queue: readonly ErrandName[]
  private current: { readonly name: ErrandName; readonly steps: Errand; ageS: number } | undefined
  private hasLostWheel = false
  private sinceRideS = Number.POSITIVE_INFINITY

  constructor(
    private readonly character: Character,
    private readonly world: World,
    random: () => number,
  ) {
    this.errands = new Errands(character, world, random)
    const first = Math.floor(random() * TOUR.length)
    this.queue = [...TOUR.slice(first), ...TOUR.slice(0, first)]
  }

  get errand(): ErrandName | undefined {
    return this.current?.name
  }

  /** Drops the errand, because the visitor is about to take the character somewhere else. */
  interrupt(): void {
    this.current = undefined
  }

  command(dtS: number): Command {
    this.sinceRideS = this.errand === 'ride' ? 0 : this.sinceRideS + dtS
    if (!this.current || this.wantsRide()) {
      const name = this.choose()
      this.current = { name, steps: this.errands[name](), ageS: 0 }
    }
    const { current } = this
    current.ageS += dtS
    const next = current.steps.next()
    if (!next.done && current.ageS < GIVE_UP_AFTER_S) return next.value

    // One that lost the wheel to another player keeps its turn, and takes it without a rest.
    if (current.name === 'drive') this.hasLostWheel = this.isCartTaken
    const isDone = current.name !== 'ride' && !(current.name === 'drive' && this.hasLostWheel)
    if (isDone) this.queue = [...this.queue.filter((name) => name !== current.name), current.name]
    this.current = undefined
    return {}
  }

  private get isCartTaken(): boolean {
    const { cart } = this.world
    return cart.hasDriver && !cart.entity.isMine
  }

  private choose(): ErrandName {
    if (this.character.isDriving) return 'drive'
    if (this.character.seat || this.wantsRide()) return 'ride'
    const canDrive = !this.isCartTaken && (this.hasLostWheel || this.sinceRideS > BETWEEN_RIDES_S / 2)
    return this.queue.find((name) => name !== 'drive' || canDrive) ?? 'climb'
  }

  private wantsRide(): boolean {
    const { character, world } = this
    const isBusy = character.isAsking || character.load || character.entity.parent
    const isWaiting = this.isCartTaken && world.cart.speed < 0.5 && world.cart.freeSeat !== undefined
    return isWaiting && !isBusy && this.sinceRideS > BETWEEN_RIDES_S
  }
}
