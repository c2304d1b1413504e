// Who is behind each node. The server vouches for this, so nodes and server must read it alike.
import * as z from 'zod/mini'
import { MAX_NAME_LENGTH } from './limits.js'

export const MAX_PLAYER_ID_LENGTH = 128
export const MAX_KICK_REASON_LENGTH = 256
/** A room remembers this many kicked players, and then forgets the earliest. */
export const MAX_KICKED = 1024

/** The same for every node of one player in a room. */
export type PlayerId = string

/** A spectator only watches: it owns nothing, changes nothing, and has no link to another spectator. */
export type Role = 'player' | 'spectator'

export const playerIdSchema = z.string().check(z.minLength(1), z.maxLength(MAX_PLAYER_ID_LENGTH))
export const roleSchema = z.enum(['player', 'spectator'])

export const profileSchema = z.object({
  name: z.string().check(z.maxLength(MAX_NAME_LENGTH)),
  playerId: playerIdSchema,
  role: roleSchema,
  /** Only if the server's `authorize` hook has said. */
  isHost: z.optional(z.boolean()),
})
export type Profile = z.infer<typeof profileSchema>

/** The first that was named a host, or else the oldest player that may be one. */
export function hostOf(oldestFirst: readonly Profile[]): PlayerId | undefined {
  const mayHost = ({ role, isHost }: Profile): boolean => role === 'player' && isHost === undefined
  return (oldestFirst.find(({ isHost }) => isHost) ?? oldestFirst.find(mayHost))?.playerId
}
