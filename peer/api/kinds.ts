import type { Vec3 } from '../../protocol/geometry.js'
import type { Channels, Entity, EntitySettings, Fields, SpawnOptions } from './entity.js'

/** The part of a zod schema that the library uses; `zod` and `zod/mini` both fit. */
export interface FieldsSchema<F = unknown> {
  safeParse(
    value: unknown,
  ):
    | { success: true; data: F }
    | { success: false; error: { issues: readonly { path: readonly PropertyKey[]; message: string }[] } }
}

/** A declared kind: its own settings, and a schema that its fields must fit, from any node. */
export interface KindOptions extends EntitySettings {
  fields?: FieldsSchema
  /** The channels that every entity of the kind starts with. Their values here give them their types. */
  channels?: Channels
  /** For the entities of the kind that do not say. */
  transferable?: boolean
  /** In units a second. A peer's faster motion is refused, teleports included. */
  maxSpeed?: number
  /** Sees each of a peer's PDUs, with the last one accepted. Returns false, or a reason, to refuse it. */
  checkMotion?: (motion: ReportedMotion, last: ReportedMotion) => boolean | string | undefined
}

/** What a peer says of an entity's motion, in its parent's frame if it has one. */
export interface ReportedMotion {
  position: Vec3
  velocity: Vec3
  /** Room time. */
  timeMs: number
}

/** Kinds by name. Declaring them is optional, and gives typed fields. */
export type Kinds = Record<string, KindOptions>

/** What a kind’s schema gives, or any fields if it has none. */
type FieldsOf<Options> = Options extends { fields: FieldsSchema<infer F> } ? F : Fields

/** An initial value stands for any of its type. A union, such as `'idle' as 'idle' | 'run'`, is kept. */
type ChannelType<Value, Whole = Value> = Value extends number
  ? number
  : Value extends boolean
    ? boolean
    : [Whole] extends [Value]
      ? string
      : Value

/** The channels that a kind declares, or any if it declares none. */
type ChannelsOf<Options> = Options extends { channels: infer C extends Channels }
  ? { -readonly [Name in keyof C]: ChannelType<C[Name]> }
  : Channels

/** An entity of one of the declared kinds. Checking `kind` narrows `fields` and `channels`. */
export type EntityOf<K extends Kinds, Kind extends keyof K & string = keyof K & string> = {
  [Name in Kind]: Entity<Name, FieldsOf<K[Name]>, ChannelsOf<K[Name]>>
}[Kind]

/** The spawn options of one declared kind. */
export type SpawnOptionsOf<K extends Kinds, Kind extends keyof K & string> = SpawnOptions<
  Kind,
  FieldsOf<K[Kind]>,
  ChannelsOf<K[Kind]>
>
