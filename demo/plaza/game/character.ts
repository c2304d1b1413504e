import type { Entity, Vec3 } from 'reckon-mesh'
import { along, distance, easing, type Flat, headingTo, turnBetween } from '../../flight/geometry.js'
import { keepTimeIn } from '../../flight/pilot.js'
import { inBackground } from '../../game/background.js'
import { DRIVERS_SEAT, SEATS } from './cart.js'
import type { Crate } from './crate.js'
import { FOOT_RADIUS_M, Gait } from './gait.js'
import { facing, headingOf, NOWHERE } from './heading.js'
import { HOP_S, Hop } from './hop.js'
import { floorUnder } from './solids.js'
import { CHARACTER_KIND, type World } from './world.js'

/** The animation that a character plays. On `foot`, its speed chooses between standing, walking and running. */
export type Clip = 'foot' | 'air' | 'drive' | 'ride'
/** What its wings do meanwhile. */
export type Gesture = 'none' | 'carry' | 'throw' | 'wave'

const SETTINGS = { preset: 'character', channelThresholds: { look: 0.15 }, angleThreshold: 0.15 } as const
const THROW_M_PER_S = 6
const NOTICE_M = 6
const MOST_LOOK = 1.2

/** This node's character: on foot, on the lift or in a seat, and perhaps with a crate. */
export class Character {
  readonly entity: Entity
  readonly gait: Gait
  seat: { readonly index: number; readonly hop: Hop } | undefined
  load: { readonly crate: Crate; liftingS: number } | undefined
  /** It takes a seat or a crate at once. This is true until the room has said whether it may keep it. */
  isAsking = false
  private gesture: { readonly name: Gesture; leftS: number } | undefined
  private look = 0

  /** It is the one that the room has kept for this player, or else a new one at `position`. */
  constructor(
    private readonly world: World,
    position: Vec3,
  ) {
    const { room } = world
    const kept = [...room.owned.values()].find(({ kind }) => kind === CHARACTER_KIND)
    this.gait = new Gait({ ...(kept?.position ?? position) })
    if (kept) this.gait.heading = headingOf(kept.orientation)
    this.entity =
      kept ??
      room.spawn({
        kind: CHARACTER_KIND,
        ...SETTINGS,
        position,
        orientation: facing(this.gait.heading),
        channels: { clip: 'foot', gesture: 'none', load: '', look: 0 },
        keepForMs: keepTimeIn(room),
      })
    if (kept) this.resume()
  }

  get isDriving(): boolean {
    return this.seat?.index === DRIVERS_SEAT
  }

  step(direction: Flat, jump: boolean, dtS: number): void {
    const { entity, world } = this
    // A node that was away for long may find that the room has given its seat or its crate to another.
    const hasLostCart = entity.parent !== world.cart.entity || (this.isDriving && !world.cart.entity.isMine)
    if ((jump || hasLostCart) && !this.isAsking) this.getOut()
    const hasLostCrate = this.load && !(this.load.crate.entity.isMine && this.load.crate.isCarried)
    if (hasLostCrate && !this.isAsking) this.throw()

    // It stands still to lift a crate, which a turn would otherwise whirl round it.
    const isLifting = this.load && this.load.liftingS > 0
    if (this.seat) this.seat.hop.step(dtS)
    else this.walk(isLifting ? NOWHERE : direction, jump, dtS)
    if (this.load) this.load.liftingS -= dtS
    this.animate(dtS)
  }

  getIn(index: number): void {
    this.sit(index)
    this.ask(this.world.cart.reserve(index), (isGranted) => isGranted || this.leapOut())
  }

  getOut(): void {
    if (!this.seat) return
    this.world.cart.vacate(this.seat.index)
    this.leapOut()
  }

  pickUp(crate: Crate): void {
    this.load = { crate, liftingS: HOP_S }
    this.ask(crate.reserve(), (isGranted) => {
      if (isGranted && crate.entity.isMine) crate.putOn(this.entity)
      else this.load = undefined
    })
  }

  throw(): void {
    const { heading, velocity } = this.gait
    const forward = along(heading, THROW_M_PER_S)
    this.load?.crate.letGo({ x: forward.x + velocity.x / 2, y: 6, z: forward.z + velocity.z / 2 })
    this.load = undefined
    this.gesture = { name: 'throw', leftS: 0.35 }
  }

  wave(): void {
    this.gesture = { name: 'wave', leftS: 1.4 }
  }

  private leapOut(): void {
    const { entity, gait } = this
    this.seat = undefined
    entity.setFields({ seat: null })
    const side = Math.sign(entity.localPosition.x)
    entity.detach()
    Object.assign(gait.position, entity.position)
    gait.heading = headingOf(entity.orientation)
    const outward = along(gait.heading - (side * Math.PI) / 2, 5)
    gait.leap({ x: entity.velocity.x + outward.x, y: 6, z: entity.velocity.z + outward.z })
  }

  private sit(index: number): void {
    const place = SEATS[index]
    if (!place) return
    this.seat = { index, hop: new Hop(this.entity, this.world.cart.entity, place) }
    this.entity.setFields({ seat: index })
  }

  /** A lock or a claim ends with its node, so it asks again for the seat that it sits in, or the crate on its head. */
  private resume(): void {
    const { entity, world } = this
    entity.configure(SETTINGS)
    const crate = world.crates.find((each) => each.entity.parent === entity)
    if (crate) this.pickUp(crate)
    const { seat } = entity.fields
    if (typeof seat !== 'number') return
    this.sit(seat)
    this.ask(world.cart.reserve(seat), () => {})
  }

  private ask(request: Promise<boolean>, onAnswer: (isGranted: boolean) => void): void {
    this.isAsking = true
    inBackground(
      request.then((isGranted) => {
        this.isAsking = false
        onAnswer(isGranted)
      }),
    )
  }

  private walk(direction: Flat, jump: boolean, dtS: number): void {
    const { entity, gait, world } = this
    if (world.lift.carries(entity)) gait.position.y = world.lift.startOf(entity).y
    gait.giveWayTo(world.cart.outline, dtS)
    for (const { position } of world.others) {
      const isLevel = Math.abs(position.y - gait.position.y) < 1
      if (isLevel) gait.giveWayTo({ x: position.x, z: position.z, radius: 0.4, top: position.y + 1 }, dtS)
    }
    const { solids } = world
    gait.step(direction, jump, solids, dtS)
    const position = world.lift.board(entity, gait.position, floorUnder(gait.position, FOOT_RADIUS_M, solids))
    entity.move({ position, velocity: gait.velocity, orientation: facing(gait.heading) })
  }

  private animate(dtS: number): void {
    if (this.gesture) this.gesture.leftS -= dtS
    if (this.gesture && this.gesture.leftS <= 0) this.gesture = undefined
    const gesture: Gesture = this.load ? 'carry' : (this.gesture?.name ?? 'none')
    this.look += (this.wantedLook() - this.look) * easing(6, dtS)
    this.entity.setChannels({ clip: this.clip(), gesture, load: this.load?.crate.key ?? '', look: this.look })
  }

  private clip(): Clip {
    if (this.seat) return this.isDriving ? 'drive' : 'ride'
    return this.gait.isGrounded ? 'foot' : 'air'
  }

  /** The turn of the head toward somebody who is near and not behind. */
  private wantedLook(): number {
    const { position, orientation } = this.entity
    if (this.seat) return 0
    const turns = this.world.others
      .filter((other) => distance(other.position, position) < NOTICE_M)
      .map((other) => turnBetween(headingOf(orientation), headingTo(position, other.position)))
    return turns.find((turn) => Math.abs(turn) < MOST_LOOK) ?? 0
  }
}
