// The list of rooms. A client asks for it on a socket of its own, which never joins.
import * as z from 'zod/mini'
import { isJson, type Json } from './json.js'

/** Characters of JSON that a listed room may show, and that a `match` may have. */
export const MAX_LIST_DATA_LENGTH = 512
export const MAX_ROOMS_PER_PAGE = 50

const count = z.int().check(z.nonnegative())
const cursor = z.optional(z.string().check(z.regex(/^[0-9a-f]{1,64}$/)))

export const listDataSchema = z.custom<Json>(
  (value) => isJson(value) && JSON.stringify(value).length <= MAX_LIST_DATA_LENGTH,
)

/** What players must agree on to be put in one room. */
export const matchSchema = listDataSchema.check(z.refine((match) => match !== null))

export const listRequestSchema = z.object({
  type: z.literal('list'),
  after: cursor,
  limit: z.optional(z.int().check(z.minimum(1), z.maximum(MAX_ROOMS_PER_PAGE))),
})

/** A room that has opted in to the list. Its name and data are users' text, so never treat them as markup. */
export interface ListedRoom {
  name: string
  /** How many are in it now. */
  players: number
  spectators: number
  /** How many players it takes. */
  maxPlayers: number
  /** Whether it has a password. */
  locked: boolean
  /** What its host gave as `listData`, or null. */
  data: Json
}

/** One page of the list. */
export interface RoomList {
  rooms: ListedRoom[]
  /** Pass it as `after` for the next page. Undefined on the last. */
  next?: string | undefined
}

export const roomListSchema = z.object({
  type: z.literal('rooms'),
  rooms: z.array(
    z.object({
      name: z.string(),
      players: count,
      spectators: count,
      maxPlayers: count,
      locked: z.boolean(),
      data: listDataSchema,
    }),
  ),
  next: cursor,
})
