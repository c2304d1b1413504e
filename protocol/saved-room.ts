// What `room.save` gives. Users store these, so a change to anything that this schema takes in needs a new version.
import * as z from 'zod/mini'
import { worldSchema } from './world.js'

export const SAVED_ROOM_FORMAT = 'reckon-mesh-room'
export const SAVED_ROOM_VERSION = 2
/** Characters of JSON. */
export const MAX_SAVED_ROOM_LENGTH = 32 * 1024 * 1024
/** A century, which a millisecond clock still counts exactly. */
export const savedTimeSchema = z.number().check(z.minimum(0), z.maximum(100 * 365 * 24 * 3600 * 1000))

export const savedRoomSchema = z.object({
  format: z.literal(SAVED_ROOM_FORMAT),
  version: z.literal(SAVED_ROOM_VERSION),
  worldId: z.string().check(z.minLength(1)),
  /** Every other time is on the same clock. */
  timeMs: savedTimeSchema,
  unitsPerMetre: z.number(),
  world: worldSchema,
})
export type SavedRoomContent = z.infer<typeof savedRoomSchema>

/** A room at one moment, as plain JSON. Store all of it: the other properties are the library's own. */
export interface SavedRoom {
  readonly format: 'reckon-mesh-room'
  readonly version: number
  /** The `room.worldId` of the room that it is of. A save of version 1 has none. */
  readonly worldId?: string
  /** The room time at which it was saved. */
  readonly timeMs: number
}
