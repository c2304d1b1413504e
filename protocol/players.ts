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

/** What holds for a room as a whole. The server keeps it, and a returning node tells a restarted one. */
export const termsSchema = z.object({
  hostId: z.optional(playerIdSchema),
  maxPlayers: z.int().check(z.minimum(1)),
  /** Whether a quick match may put players in it. */
  isOpen: z.boolean(),
})
export type Terms = z.infer<typeof termsSchema>
