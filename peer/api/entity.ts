import type { Quat, Vec3 } from '../../protocol/geometry.js'
import type { Json } from '../../protocol/json.js'
import type { PlayerId } from '../../protocol/players.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { MotionSample, MotionSettings, Planar, Pose, Preset } from './motion.js'
import type { Room } from './room.js'
import type { WorldObject } from './world.js'

/** The same on every node, and never reused. */
export type EntityId = string

/** An entity's data besides motion: hit points, a name. */
export type Fields = { readonly [name: string]: Json }

/** Values that change with the motion, such as an aim or an animation. Numbers are reckoned, and the others step. */
export type Channels = { readonly [name: string]: number | string | boolean }

/** What an entity can be attached to. */
export type Parent = Entity<string, unknown> | WorldObject

/** Changes a replica's pose before it is drawn, such as to keep it above the floor. It must do nothing else. */
export type Constraint = (pose: Pose, entity: Entity<string, unknown>) => void

/** What an entity or a whole kind may set for itself. `undefined` goes back to what it would inherit. */
export interface EntitySettings extends Partial<MotionSettings> {
  /** By field name: how far a number may stray from the value last sent before it is sent again. */
  fieldThresholds?: Readonly<Record<string, number>>
  /** By channel, and `scale`: the error that triggers a PDU. Default 0.01. */
  channelThresholds?: Readonly<Record<string, number>>
  /** Applied to this node's replicas only. It is not sent. */
  constrain?: Constraint
}

/** What a sample may hold besides the pose. Whatever is left out stays as it was. */
export interface ChannelSample<C = Channels> {
  /** Up to 32. Each keeps the type that it first had. */
  channels?: Partial<C>
  /** A number stands for all three axes. */
  scale?: Vec3 | number
}

/** What `room.spawn` takes. */
export interface SpawnOptions<Kind extends string = string, F = Fields, C = Channels>
  extends MotionSample,
    ChannelSample<C>,
    EntitySettings {
  /** Default `'entity'`. */
  kind?: Kind
  /** Up to 16,384 characters of JSON. */
  fields?: F
  /** When it is no longer moved, follow the prediction instead of coming to rest. */
  coast?: boolean
  /** Outlive the owner, by passing to the arbiter. */
  persistent?: boolean
  /** When its node leaves, wait this long for the player to return, frozen. Up to 10 minutes. */
  keepForMs?: number
  /** Whether other nodes may request it. Default true, except with the presets `character` and `pointer`. */
  transferable?: boolean
  /** Start attached to this. The pose is then in its frame. */
  parent?: Parent
}

/** What `entity.move` takes. */
export interface MoveOptions<C = Channels> extends MotionSample, ChannelSample<C> {
  /** A state that must be seen, such as a landing: sent reliably, and reached in order. */
  key?: boolean
}

/**
 * One entity, owned by this node or by another. The handle and its vectors stay the same objects, also
 * when the owner changes. Methods that only the owner may call do nothing on other nodes, and warn once
 * on a node that has never owned it.
 */
export interface Entity<Kind extends string = string, F = Fields, C = Channels> {
  readonly id: EntityId
  /** As given to `spawn`. It chooses the schema and the kind's settings. */
  readonly kind: Kind
  readonly room: Room
  /** Empty for a declared scene object until the ledger has named its first owner. */
  readonly ownerId: NodeId
  /** The owner's player. */
  readonly playerId: PlayerId
  /** True while this node owns it, and so may move it. */
  readonly isMine: boolean
  /** Whether it outlives its owner. */
  readonly persistent: boolean
  /** Whether other nodes may request it. */
  readonly transferable: boolean
  /** False once it has despawned or left this node's visibility radius. */
  readonly present: boolean
  /** True while the owner has been silent for 5 s. */
  readonly frozen: boolean
  /** Frozen: change them with `setFields`. */
  readonly fields: Readonly<F>
  /**
   * In the world, as drawn at the last `room.update()`, or as of now on a node that never calls it. For the owner,
   * as last moved.
   */
  readonly position: Readonly<Vec3>
  /** In the world, in units a second. */
  readonly velocity: Readonly<Vec3>
  /** In the world. */
  readonly orientation: Readonly<Quat>
  /** An axis in the world, whose length is the rate in radians a second. */
  readonly angularVelocity: Readonly<Vec3>
  /** What it is attached to, as this node draws it. */
  readonly parent: Parent | undefined
  /** In the parent's frame, which has a position and an orientation but no scale. With no parent, in the world. */
  readonly localPosition: Readonly<Vec3>
  /** In the same frame as `localPosition`. */
  readonly localOrientation: Readonly<Quat>
  /** As drawn, like the pose. */
  readonly channels: Readonly<C>
  /** As drawn. 1 on each axis unless the owner has set it. */
  readonly scale: Readonly<Vec3>
  /** The orientation's turn about z, in radians from −π to π: for 2D. */
  readonly angle: number
  /** How far in the past it is drawn now. 0 if it is predicted, or mine. */
  readonly delayMs: number
  /** How many times it has jumped rather than moved. A change means: place it, do not pull it. */
  readonly teleports: number
  /** The settings in force: the entity's own, else its kind's, else the room's, else its preset's. */
  readonly settings: Readonly<MotionSettings & { preset: Preset }>

  /** Reports the true motion; call it every frame. The library decides when to send. While attached, in the parent's frame. */
  move(sample: MoveOptions<C> | Planar<MoveOptions<C>>): void
  /** Moves with no frame in between, on every node. */
  teleport(sample: (MotionSample | Planar<MotionSample>) & ChannelSample<C>): void
  /** Sets channels without moving it. `timeMs` is as for `move`. */
  setChannels(channels: Partial<C>, timeMs?: number): void
  /** Has it ride on any node's entity or on a world object, from where it is. Throws on a cycle, or past 8 deep. */
  attach(parent: Parent): void
  /** Takes it off its parent, with the pose and the velocity that it has in the world. */
  detach(): void
  /** Changes the given fields. Only those that differ are sent. */
  setFields(fields: Partial<F>): void
  /** Removes fields, on every node. The kind's schema must allow them to be missing. */
  deleteFields(...names: string[]): void
  /** Ends it on every node, for good. */
  despawn(): void
  /** Changes this entity's own settings, on this node. */
  configure(settings: EntitySettings): void
  /** The pose drawn at a local time, by default now. Fills `out` if given. */
  poseAt(timeMs?: number, out?: Pose): Pose
  /** The raw prediction at a local time from the last PDU, which jumps when the next one comes. */
  shadowAt(timeMs?: number, out?: Pose): Pose
  /** Its id, kind, owner, flags, fields, channels and pose, as plain data. `JSON.stringify(entity)` calls it. */
  toJSON(): Json
}
