import type { Entity, Room, Vec3 } from 'reckon-mesh'
import { Fixture } from './fixture.js'
import { LIFT, TERRACE } from './layout.js'
import { type Block, centreOf, isInside, type Solid } from './solids.js'

const TRAVEL_MS = 2200
const WAIT_S = 1.5

/**
 * The platform that goes up to the terrace and down again for ever. Its position is the middle of its deck.
 * Other nodes draw it in the present, and characters and crates in the past. So whatever is over the deck, in the air
 * too, is attached to it and simulated in its frame.
 */
export class Lift extends Fixture {
  /** The same object in every step, so that a character can tell that it stands on it. */
  readonly solid: Block & { top: number } = { ...LIFT }

  constructor(room: Room) {
    super(room, 'lift', { ...centreOf(LIFT), y: LIFT.top })
  }

  override step(dtS: number, isKeeper: boolean): void {
    super.step(dtS, isKeeper)
    this.solid.top = this.object?.position.y ?? LIFT.top
    if (!isKeeper || this.restedS < WAIT_S) return
    const y = this.isUp ? LIFT.top : TERRACE.top
    this.animate({ to: { ...this.home, y }, durationMs: TRAVEL_MS })
  }

  /** Where an entity's step starts. One that rides has gone along, however far the deck has moved since the last. */
  startOf(entity: Entity): Vec3 {
    const { x, y, z } = entity.position
    return { x, y: this.carries(entity) ? this.solid.top + entity.localPosition.y : y, z }
  }

  /** Attaches or detaches an entity, by the floor that is under it. Returns its position in the frame that it is then in. */
  board(entity: Entity, position: Vec3, floor: Solid | undefined): Vec3 {
    const { object, solid } = this
    const isOverDeck = floor === solid || (floor && 'radius' in floor && isInside(floor, solid))
    if (!object || !isOverDeck) {
      entity.detach()
      return position
    }
    entity.attach(object)
    return { x: position.x - this.home.x, y: position.y - solid.top, z: position.z - this.home.z }
  }

  carries(entity: Entity): boolean {
    return entity.parent !== undefined && entity.parent === this.object
  }

  /** Whether it is nearer the top than the bottom. */
  get isUp(): boolean {
    return this.solid.top > TERRACE.top / 2
  }
}
