import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import type { PlayerId } from '../../../protocol/players.js'
import type { Parent } from '../../api/entity.js'
import type { FollowOptions } from './follower.js'

/** What `physics.share` takes. Give every node the same `avatar`. */
export interface ShareOptions extends FollowOptions {
  /** A player's own body: it never changes hands, and what it pushes becomes its owner's. Default false. */
  avatar?: boolean
  /** How it follows while another node owns it. Default `'forces'`. */
  correction?: 'forces' | 'snapping'
}

/** Where a body is held, in the hand's frame. */
export interface Grip {
  /** Default: at the hand's origin. */
  position?: Vec3
  /** Default: as it was turned when it was picked up. */
  orientation?: Quat
}

/** A moment in a body's past that is no longer in doubt. */
export interface SettledMoment {
  readonly position: Readonly<Vec3>
  /** Room time. */
  readonly timeMs: number
  readonly touchedBy: PlayerId | undefined
}

/** A body that is published while this node owns it, and follows while it does not. */
export interface SharedBody {
  /** Where to draw it: as of the last step, or on its parent as that is drawn now. */
  readonly position: Readonly<Vec3>
  readonly orientation: Readonly<Quat>
  /** The correcting force in the last step, in newtons. */
  readonly force: Readonly<Vec3>
  /** How many times it was placed rather than pushed. */
  readonly placements: number
  /** True while local physics moves it: when this node owns it or asks to, or in flight touched it last. */
  readonly isLocal: boolean
  /** The player whose avatar, `grab` or `touch` this node last heard of moving it. `place` clears it. */
  readonly touchedBy: PlayerId | undefined
  /**
   * Where it was so long ago that every player's touch up to then has arrived: judge a goal by this. It is kept from
   * the first time that it is read, so it is undefined for the first few hundred milliseconds.
   */
  readonly settled: SettledMoment | undefined
  /** Call it when this node's player has struck the body by code, as with `applyImpulse`. An avatar's contact needs none. */
  touch(): void
  /** Puts it here, at rest, on every node. Any player may call it. Does nothing while the body is held or attached. */
  place(position: Vec3): void
  /** Takes it, and keeps other nodes from taking it. False if another node holds it. */
  grab(): Promise<boolean>
  /** Grabs it and holds it in a hand, which may be any entity. False if another node holds it, or after a `drop`. */
  pickUp(hand: Parent, grip?: Grip): Promise<boolean>
  /**
   * Ends a grab. A body in a hand leaves with the hand's velocity. This node stays the owner until another one
   * touches or grabs it.
   */
  drop(): void
  /** Drops it from the hand, with this velocity in the world on top of the hand's. */
  throw(velocity: Vec3): void
  configure(options: FollowOptions): void
  /** Stops sharing. That happens by itself when the body is removed from its world. */
  unshare(): void
}
