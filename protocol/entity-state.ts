// All that there is to know of one entity, as it goes into the log, a snapshot or a save. Defaults are left out.
import * as z from 'zod/mini'
import { isJson, type Json } from './json.js'
import { MAX_ENTITY_ID_LENGTH, MAX_KEEP_MS, MAX_KIND_LENGTH } from './limits.js'
import { channelValuesSchema } from './pdu-channels.js'

export const MAX_STAMPED_KEYS = 1024

export const entityIdSchema = z.string().check(z.maxLength(MAX_ENTITY_ID_LENGTH))
/** An entity's id, or `#` and a world object's key. */
export const parentIdSchema = z.string().check(z.maxLength(MAX_ENTITY_ID_LENGTH + 1))
export const fieldsSchema = z.custom<Record<string, Json>>(
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value) && isJson(value),
)
const name = z.optional(z.string().check(z.maxLength(MAX_KIND_LENGTH)))
const flag = z.optional(z.literal(true))
// A pose is held to the range of a PDU where it is used, so that no odd one makes a snapshot unreadable.
const vector = z.object({ x: z.number(), y: z.number(), z: z.number() })
const quaternion = z.extend(vector, { w: z.number() })

/** The epoch of the owner that set a value, and a room time at which that owner still had it. */
const stampSchema = z.tuple([z.number().check(z.minimum(0), z.maximum(2 ** 50)), z.number()])
export type Stamp = z.infer<typeof stampSchema>

export const stampsSchema = z.object({
  /** Of each field that `keys` does not name, whether it has a value or not. */
  fields: stampSchema,
  /** Likewise of the channels and the place. */
  motion: stampSchema,
  /** By `f` and a field's name, `c` and a channel's name, or `p` for the place: the parent and the pose. */
  keys: z.optional(
    z.record(z.string(), stampSchema).check(z.refine((keys) => Object.keys(keys).length <= MAX_STAMPED_KEYS)),
  ),
})
export type Stamps = z.infer<typeof stampsSchema>

/** What an owner says of its entity once, in an announcement as in a state. */
export const traits = {
  kind: name,
  /** A name that this release does not know is taken for no name. */
  preset: name,
  persistent: flag,
  untransferable: flag,
  keepForMs: z.optional(z.number().check(z.nonnegative(), z.maximum(MAX_KEEP_MS))),
}

const placeSchema = z.object({
  /** The room time at which it was there. */
  atMs: z.number(),
  parent: z.optional(parentIdSchema),
  /** Where that parent was in the world, for a node that never gets to see it. */
  frame: z.optional(z.object({ position: vector, orientation: quaternion })),
  position: vector,
  orientation: z.optional(quaternion),
  velocity: z.optional(vector),
  acceleration: z.optional(vector),
  angularVelocity: z.optional(vector),
  /** What was left of a projectile's life by then. */
  lifeMs: z.optional(z.number()),
})
export type Place = z.infer<typeof placeSchema>

export const entityStateSchema = z.object({
  id: entityIdSchema,
  ...traits,
  coast: flag,
  /** Its own, and not its kind's or the room's. */
  settings: z.optional(fieldsSchema),
  fields: z.optional(fieldsSchema),
  /** All of the fields as they were before the owner's schema transformed them, if it did. */
  given: z.optional(fieldsSchema),
  /** The number of the last hit on it that an owner has handled. */
  mark: z.optional(z.number()),
  channels: z.optional(channelValuesSchema),
  place: placeSchema,
  stamps: stampsSchema,
})
export type EntityState = z.infer<typeof entityStateSchema>
