import type { Entity, Room, Vec3 } from 'reckon-mesh'
import { along, flatDistance, headingTo } from '../../flight/geometry.js'
import { inBackground } from '../../game/background.js'
import type { Cart } from './cart.js'
import { facing } from './heading.js'
import { GARDEN, GRAVITY } from './layout.js'
import type { Lift } from './lift.js'
import { deflect, floorUnder, isInside, pushOut, type Round, type Solid } from './solids.js'

export const CRATE_KIND = 'crate'
export const CRATE_SIZE_M = 0.7
/** In its carrier's frame. */
export const ON_THE_HEAD: Vec3 = { x: 0, y: 1.42, z: 0 }
const RADIUS_M = 0.42
const BOUNCE = 0.35
const FRICTION = 18
const GOES_HOME_AFTER_S = 25

/** A crate, simulated by whichever node last held it. Its position is the middle of its base. */
export class Crate {
  readonly entity: Entity
  /** The character that it is drawn on: the one that it is attached to, or until then the first seen to reach for it. */
  carrier: Entity | undefined
  private strandedS = 0
  /** While it rides, its speed away from the deck. The entity's velocity has the lift's own in it. */
  private climb = 0

  constructor(
    private readonly room: Room,
    readonly key: string,
    private readonly home: Vec3,
    private readonly lift: Lift,
  ) {
    // With its thrower's preset it is drawn as far in the past, and so leaves the hands at the right moment.
    this.entity = room.declare(key, {
      kind: CRATE_KIND,
      position: home,
      preset: 'character',
      transferable: true,
    })
  }

  get isCarried(): boolean {
    return this.entity.parent !== undefined && !this.lift.carries(this.entity)
  }

  findCarrier(characters: readonly Entity[]): void {
    const reaching = characters.filter(({ channels, frozen }) => channels.load === this.key && !frozen)
    this.carrier =
      characters.find((character) => character === this.entity.parent) ??
      reaching.find((character) => character === this.carrier) ??
      reaching[0]
  }

  get isFree(): boolean {
    const { entity } = this
    return entity.present && !this.isCarried && !this.carrier && !this.room.isLocked(entity) && this.speed < 1
  }

  /** On the ground, where anyone can walk up to it. */
  get isInTheOpen(): boolean {
    const { position } = this.entity
    return position.y < 0.05 && !isInside(position, GARDEN)
  }

  /** Undefined while it is carried or flying. */
  get solid(): Round | undefined {
    const { x, y, z } = this.lift.startOf(this.entity)
    return this.isCarried || this.carrier || this.speed > 1
      ? undefined
      : { x, z, radius: RADIUS_M, top: y + CRATE_SIZE_M }
  }

  private get speed(): number {
    const { x, y, z } = this.velocity
    return Math.hypot(x, y, z)
  }

  private get velocity(): Vec3 {
    const { entity } = this
    const climb = entity.isMine ? this.climb : 0
    return { ...entity.velocity, ...(this.lift.carries(entity) && { y: climb }) }
  }

  /** Of nodes that reach for it at once, one is told true. */
  reserve(): Promise<boolean> {
    return this.room.requestOwnership(this.entity, { lock: true })
  }

  /** The scene has drawn it on its way up already. */
  putOn(character: Entity): void {
    this.entity.attach(character)
    this.entity.teleport({ position: ON_THE_HEAD, orientation: facing(0) })
  }

  letGo(velocity?: Vec3): void {
    const { entity } = this
    if (!entity.isMine) return
    entity.detach()
    if (velocity) entity.move({ position: entity.position, velocity })
    inBackground(this.room.lockOwnership(entity, false))
  }

  step(solids: readonly Solid[], cart: Cart, dtS: number): void {
    const { entity } = this
    if (!entity.isMine || this.isCarried) return
    this.strandedS = this.isInTheOpen ? 0 : this.strandedS + dtS
    if (this.strandedS > GOES_HOME_AFTER_S) this.goHome()
    else this.fly(this.kickFrom(cart) ?? this.velocity, solids, dtS)
  }

  /** Otherwise the crates would all end up where the autopilot does not look for them. */
  private goHome(): void {
    this.strandedS = 0
    this.entity.detach()
    this.entity.teleport({ position: { ...this.home, y: 3 } })
  }

  private kickFrom({ outline, speed }: Cart): Vec3 | undefined {
    const { position } = this.entity
    if (position.y > 0.05 || flatDistance(position, outline) > outline.radius + RADIUS_M) return undefined
    return { ...along(headingTo(outline, position), 3 + speed), y: 5 }
  }

  private fly(velocity: Vec3, solids: readonly Solid[], dtS: number): void {
    const position = this.lift.startOf(this.entity)
    position.x += velocity.x * dtS
    position.z += velocity.z * dtS
    deflect(velocity, pushOut(position, RADIUS_M, solids), BOUNCE)

    const floor = floorUnder(position, RADIUS_M * 0.9, solids)
    const floorY = floor?.top ?? 0
    velocity.y -= GRAVITY * dtS
    position.y += velocity.y * dtS
    if (position.y <= floorY) {
      position.y = floorY
      velocity.y = velocity.y < -4 ? -velocity.y * BOUNCE : 0
      const kept = Math.max(1 - (FRICTION * dtS) / Math.hypot(velocity.x, velocity.z), 0)
      velocity.x *= kept
      velocity.z *= kept
    }
    this.climb = velocity.y
    this.entity.move({ position: this.lift.board(this.entity, position, floor), velocity })
  }
}
