import type { Room } from 'reckon-mesh'
import { along, headingTo } from '../../flight/geometry.js'
import { Hands } from '../../flight/hands.js'
import { type Action, actionsOf } from './actions.js'
import { Autopilot } from './autopilot.js'
import { Character } from './character.js'
import { keepColourApart } from './colours.js'
import type { Command } from './errands.js'
import { WALKING } from './gait.js'
import { effortOf, NOWHERE } from './heading.js'
import { FOUNTAIN } from './layout.js'
import { CHARACTER_KIND, World } from './world.js'

const AUTOPILOT_AFTER_S = 10
const STALE_FRAME_MS = 40

/** One node's game. It needs no screen, so it runs on in a hidden tab and in the simulator. */
export class Plaza {
  readonly hands = new Hands()
  readonly world: World
  readonly character: Character
  readonly autopilot: Autopilot
  /** Keys have no half way, so this holds the character to a walk. */
  walks = false
  /** The local time of the last step. */
  steppedAtMs = 0
  private idleS = Number.POSITIVE_INFINITY
  private drawnAtMs = Number.NEGATIVE_INFINITY

  constructor(
    readonly room: Room,
    random = Math.random,
  ) {
    this.world = new World(room)
    this.character = new Character(this.world, { x: 6 * random() - 3, y: 0, z: FOUNTAIN.z + 4 })
    const { entity, seat } = this.character
    entity.setFields({ colour: 0, joinedMs: Math.round(room.now()), ...entity.fields })
    // Whoever reloads in the cart may have been at the keys, and the autopilot would drive off or get out.
    if (seat) this.idleS = 0
    this.autopilot = new Autopilot(this.character, this.world, random)
    room.onStep((dtS, timeMs) => this.step(dtS, timeMs))
  }

  /** Whether the autopilot takes over when nobody steers. It is a field, so that it lasts through a reload. */
  get usesAutopilot(): boolean {
    return this.character.entity.fields.isManual !== true
  }

  set usesAutopilot(uses: boolean) {
    this.character.entity.setFields({ isManual: !uses })
  }

  get isOnAutopilot(): boolean {
    return this.usesAutopilot && this.idleS > AUTOPILOT_AFTER_S
  }

  /** What the character can do where it stands, the nearest first. */
  get actions(): Action[] {
    return actionsOf(this.character, this.world)
  }

  /** This node's own character names its preset itself, so only the replicas change. */
  drawOthersAsVehicles(asVehicles: boolean): void {
    this.room.configureKind(CHARACTER_KIND, { preset: asVehicles ? 'vehicle' : undefined })
  }

  /** Brings the replicas up to date for a frame that is about to be drawn. */
  beginFrame(timeMs: number): void {
    this.drawnAtMs = timeMs
    this.room.update(timeMs)
  }

  private step(dtS: number, timeMs: number): void {
    const { character, world } = this
    // The game needs current replicas also when no frame is being drawn.
    if (timeMs - this.drawnAtMs > STALE_FRAME_MS) this.room.update(timeMs)
    this.steppedAtMs = timeMs
    const { direction = NOWHERE, jump = false, action } = this.command(dtS)
    if (action) this.actions.find(({ name }) => name === action)?.run()
    world.step(character.isDriving ? direction : NOWHERE, dtS)
    character.step(direction, jump, dtS)
    keepColourApart(character.entity, world.others)
    for (const crate of world.crates) crate.findCarrier([character.entity, ...world.others])
  }

  private command(dtS: number): Command {
    const { hands, character } = this
    const [jump, uses] = [hands.take('jump'), hands.take('fire')]
    const effort = Math.min(effortOf(hands.direction), this.walks ? WALKING : 1)
    // A visitor who chose to ride along has nothing to steer, and is not idle while the ride lasts.
    const isRiding =
      character.seat && !character.isDriving && this.world.cart.hasDriver && !this.isOnAutopilot
    this.idleS = jump || uses || effort > 0 || isRiding ? 0 : this.idleS + dtS
    if (this.isOnAutopilot) return this.autopilot.command(dtS)

    this.autopilot.interrupt()
    const direction = along(headingTo(NOWHERE, hands.direction), effort)
    return { direction, jump, action: uses ? this.actions[0]?.name : undefined }
  }
}
