// What `room.save` gives. Users store these, so a change to anything that this schema takes in needs a new version.
import * as z from 'zod/mini'
import { isJson, type Json } from './json.js'
import { key, objectSchema } from './ledger-operations.js'
import { MAX_ENTITIES_PER_NODE, MAX_ENTITY_ID_LENGTH, MAX_KIND_LENGTH } from './limits.js'
import { channelValuesSchema } from './pdu-channels.js'
import { playerIdSchema } from './players.js'
import { quaternion, vector } from './pose-schemas.js'
import { nodeIdSchema } from './signaling.js'

export const SAVED_ROOM_FORMAT = 'reckon-mesh-room'
export const SAVED_ROOM_VERSION = 1
/** Characters of JSON. */
export const MAX_SAVED_ROOM_LENGTH = 16 * 1024 * 1024
/** A century, which a millisecond clock still counts exactly. */
const MAX_TIME_MS = 100 * 365 * 24 * 3600 * 1000

const json = z.custom<Json>((value) => isJson(value))
const time = z.number().check(z.minimum(0), z.maximum(MAX_TIME_MS))
const entityId = z.string().check(z.maxLength(MAX_ENTITY_ID_LENGTH), z.regex(/^(@.|[a-z0-9]+\.\d+$)/s))
const author = { nodeId: nodeIdSchema, playerId: playerIdSchema }

const entitySchema = z.object({
  id: entityId,
  kind: z.string().check(z.minLength(1), z.maxLength(MAX_KIND_LENGTH)),
  /** An entity that is saved before this one, or `#` and an object's key. The pose is then in its frame. */
  parentId: z.optional(z.string()),
  position: vector,
  orientation: quaternion,
  velocity: vector,
  angularVelocity: vector,
  fields: z.record(z.string(), json),
  channels: channelValuesSchema,
  scale: vector,
  preset: z.optional(z.string()),
  persistent: z.boolean(),
  transferable: z.boolean(),
  /** For one that waits for its player: for how long each time, and until when this time. */
  keep: z.optional(z.object({ ...author, forMs: time, untilMs: time })),
})
export type SavedEntity = z.infer<typeof entitySchema>

export const savedRoomSchema = z.object({
  format: z.literal(SAVED_ROOM_FORMAT),
  version: z.literal(SAVED_ROOM_VERSION),
  /** The room time of the cut. Every other time is on the same clock. */
  timeMs: time,
  unitsPerMetre: z.number(),
  states: z.array(z.object({ name: key, value: json })),
  claims: z.array(z.object({ key, ...author, untilMs: z.optional(z.number()) })),
  objects: z.array(z.extend(objectSchema, { key })),
  scheduled: z.array(
    z.object({
      type: key,
      atMs: z.number(),
      source: z.optional(key),
      target: z.optional(key),
      data: json,
      ...author,
    }),
  ),
  entities: z.array(entitySchema).check(z.maxLength(MAX_ENTITIES_PER_NODE)),
  /** Declared entities that were despawned, so that declaring them again does not bring them back. */
  despawned: z.array(entityId),
})
export type SavedRoomContent = z.infer<typeof savedRoomSchema>

/** A room at one moment, as plain JSON. Store all of it: the other properties are the library's own. */
export interface SavedRoom {
  readonly format: 'reckon-mesh-room'
  readonly version: number
  /** The room time at which it was saved. */
  readonly timeMs: number
}
