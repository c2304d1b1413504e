import * as z from 'zod/mini'
import { MAX_KEEP_MS } from './limits.js'
import { listDataSchema, listRequestSchema, matchSchema, roomListSchema } from './lobby.js'
import {
  MAX_KICK_REASON_LENGTH,
  MAX_KICKED,
  playerIdSchema,
  profileSchema,
  roleSchema,
  termsSchema,
} from './players.js'

/** The one socket.io event, in both directions. Its argument is a `ClientMessage` or a `ServerMessage`. */
export const SIGNALING_EVENT = 'm'

/** No server admits more to a room, whatever its settings. */
export const MAX_MEMBERS = 256
export const MAX_TOKEN_LENGTH = 4096
export const MAX_ROOM_NAME_LENGTH = 128
export const MAX_SIGNAL_LENGTH = 16_384
/** Of relayed packets: see frame.ts. */
export const MAX_FRAME_BYTES = 32 * 1024
/** A goodbye that the server holds. In base64 it still fits a frame. */
export const MAX_GOODBYE_BYTES = 48 * 1024
/** A larger one follows it in parts, which the server only passes on. */
export const MAX_LARGE_GOODBYE_BYTES = 32 * 1024 * 1024
export const MAX_GOODBYE_PART_BYTES = 64 * 1024
/** The committee. More would lose little less, and every entry would wait for the slowest of them. */
export const MAX_VOTERS = 5

/** A node's id. The server derives it from a secret that only the node knows. */
export type NodeId = string

const text = (maxLength: number) => z.string().check(z.maxLength(maxLength))
const counter = z.int().check(z.nonnegative())
export const nodeIdSchema = z.string().check(z.regex(/^[a-z0-9]{1,32}$/))
const nodeIds = z.array(nodeIdSchema).check(z.maxLength(MAX_MEMBERS))
const bytes = (maxLength: number) =>
  z.custom<Uint8Array>((value) => value instanceof Uint8Array && value.length <= maxLength)
const payload = bytes(MAX_FRAME_BYTES)
const roomName = text(MAX_ROOM_NAME_LENGTH).check(z.minLength(1))
const keepForMs = z.number().check(z.nonnegative(), z.maximum(MAX_KEEP_MS))
const playerIds = z.array(playerIdSchema).check(z.maxLength(MAX_KICKED))
const profiles = z.optional(z.array(z.tuple([nodeIdSchema, profileSchema])).check(z.maxLength(MAX_MEMBERS)))
const goodbyePart = {
  roomMs: counter,
  offset: counter,
  payload: bytes(MAX_GOODBYE_PART_BYTES),
  isLast: z.boolean(),
}

export const viewSchema = z.object({
  /** The server's wall clock in ms when the room was founded, so the lower of two is the older. */
  incarnation: counter,
  /** Rises with every change, and leaps after a server restart: it needs 53 bits. */
  epoch: counter,
  /**
   * Set while a restarted server waits for members to return: the epoch whose voters this view inherits.
   * A member that is still away may hold a later one, which then takes over.
   */
  restoredFrom: z.optional(counter),
  /** Oldest first. */
  members: nodeIds,
  /** Oldest first; never empty. */
  voters: nodeIds,
  arbiter: nodeIdSchema,
  /** The members that have not answered the server's probe. */
  silent: z.optional(nodeIds),
  /** The epoch of the last view that went on without nodes which may hold final entries that no other has. */
  gap: z.optional(counter),
})
export type View = z.infer<typeof viewSchema>

/** A leaver's goodbye, in base64 and opaque to the server, and its room time. */
const sealedGoodbyeSchema = z.object({
  incarnation: counter,
  roomMs: counter,
  text: text((MAX_GOODBYE_BYTES / 3) * 4),
})
export type SealedGoodbye = z.infer<typeof sealedGoodbyeSchema>

export const iceServerSchema = z.object({
  urls: z.array(text(512)),
  username: z.optional(text(256)),
  credential: z.optional(text(256)),
})
export type IceServer = z.infer<typeof iceServerSchema>

// No object in either direction is strict, so that a later release can add optional fields to any of them.
export const clientMessageSchema = z.discriminatedUnion('type', [
  /** First on every socket, and again after each reconnection, then with `lastView`. */
  z.object({
    type: z.literal('join'),
    /** The node's `SIGNALING_VERSION`. */
    version: counter,
    /** Its `PROTOCOL_VERSION`. */
    protocol: counter,
    /** Without one the server picks a room for `match`. The node names that room when it reconnects. */
    room: z.optional(roomName),
    match: z.optional(matchSchema),
    /** It counts only if the joiner founds the room. */
    maxPlayers: z.optional(termsSchema.shape.maxPlayers),
    secret: text(128).check(z.minLength(16)),
    password: z.optional(text(256)),
    /** For the server's `authorize` hook. */
    token: z.optional(text(MAX_TOKEN_LENGTH)),
    preferArbiter: z.boolean(),
    lastView: z.optional(viewSchema),
    lastTerms: z.optional(termsSchema),
    keepForMs: z.optional(keepForMs),
    name: z.optional(profileSchema.shape.name),
    /** A secret, of which the server keeps only a digest: the player's id. */
    playerKey: z.optional(text(256).check(z.minLength(1))),
    role: z.optional(roleSchema),
    /** As its last welcome gave it. Of two nodes with one player, the later stays. */
    joinedAtMs: z.optional(z.number()),
    /** Puts the room in the lobby, if the joiner is its host. */
    listing: z.optional(z.object({ data: listDataSchema })),
  }),
  listRequestSchema,
  /** From the host. Without a listing, the room leaves the lobby. */
  z.object({ type: z.literal('relist'), listing: z.optional(z.object({ data: listDataSchema })) }),
  /** From the host. */
  z.object({ type: z.literal('set-open'), isOpen: z.boolean() }),
  /** How long the sender's entities will wait for its player, and so how long its seat is held. */
  z.object({ type: z.literal('keep'), keepForMs }),
  /** From the host. It is answered by `kicked`, or by a warning. */
  z.object({ type: z.literal('kick'), playerIds, reason: text(MAX_KICK_REASON_LENGTH) }),
  /** `data` is opaque to the server. Empty data asks the lower id to dial again. */
  z.object({ type: z.literal('signal'), to: nodeIdSchema, attempt: counter, data: text(MAX_SIGNAL_LENGTH) }),
  z.object({ type: z.literal('relay'), payload }),
  /** Some of a large goodbye. The server passes it on like a relayed packet, and keeps none. */
  z.object({ type: z.literal('goodbye-part'), to: nodeIdSchema, ...goodbyePart }),
  /** The sender holds the whole ledger of this view, and asks for a vote. Void if the view has changed. */
  z.object({ type: z.literal('caught-up'), incarnation: counter, epoch: counter }),
  /** A peer does not answer: the server probes it. */
  z.object({ type: z.literal('silent'), node: nodeIdSchema }),
  /** From the arbiter: these nodes hold up the ledger in this epoch. If they are most voters, it is replaced. */
  z.object({ type: z.literal('stalled'), epoch: counter, nodes: nodeIds }),
  /** From the only voter: `to` holds more of the ledger, and should take its place. A new view answers it. */
  z.object({ type: z.literal('abdicate'), epoch: counter, to: nodeIdSchema }),
  z.object({ type: z.literal('alive') }),
  /**
   * With `partsFollow` it takes effect after the last `goodbye-part`, or when the socket closes. A tab that is closing
   * may not get all of those out, and so says its goodbye first.
   */
  z.object({
    type: z.literal('leave'),
    goodbye: z.optional(sealedGoodbyeSchema),
    partsFollow: z.optional(z.boolean()),
  }),
])
export type ClientMessage = z.infer<typeof clientMessageSchema>

/** Why a server turned a node, or one of its messages, away. */
export type RefusalCode =
  | 'version-mismatch'
  | 'bad-message'
  | 'wrong-password'
  | 'unauthorized'
  | 'origin-not-allowed'
  | 'room-full'
  | 'too-many-rooms'
  | 'too-many-connections'
  | 'message-too-large'
  | 'rate-limited'
  | 'relay-limited'
  | 'server-unavailable'

/** Why a player's node was turned out: by the host or the server's operator, or by a newer node with its key. */
export type Dismissal = 'kicked' | 'replaced'

export interface Refusal {
  code: RefusalCode
  /** For people: the cause, the limit and what to do. */
  message: string
}

// A newer server may know more codes, and its message still explains the cause.
const refusal = { code: z.custom<RefusalCode>((value) => typeof value === 'string'), message: text(1024) }

export const serverMessageSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('welcome'),
    id: nodeIdSchema,
    room: roomName,
    terms: termsSchema,
    view: viewSchema,
    iceServers: z.array(iceServerSchema),
    relay: z.boolean(),
    /** Of the members that have a socket. The others' follow when they return. */
    profiles,
    kicked: z.optional(playerIds),
    /** When it was first welcomed, by the server's clock. Its own may stand still while it sleeps. */
    joinedAtMs: z.optional(z.number()),
  }),
  /** With the profile of a node that has joined or returned, even if the view is as it was. */
  z.object({ type: z.literal('view'), view: viewSchema, profiles }),
  z.object({ type: z.literal('kicked'), playerIds }),
  z.object({ type: z.literal('terms'), terms: termsSchema }),
  roomListSchema,
  /** Fresh TURN credentials, before the last ones expire. */
  z.object({ type: z.literal('ice'), iceServers: z.array(iceServerSchema) }),
  /** This node said goodbye. One that only lost its socket just drops out of the view. */
  z.object({ type: z.literal('left'), node: nodeIdSchema }),
  /** To the arbiter, and to each new one for a while, ahead of the view that names it. */
  z.extend(sealedGoodbyeSchema, { type: z.literal('goodbye'), from: nodeIdSchema }),
  z.object({ type: z.literal('goodbye-part'), from: nodeIdSchema, ...goodbyePart }),
  z.object({
    type: z.literal('signal'),
    from: nodeIdSchema,
    attempt: counter,
    data: text(MAX_SIGNAL_LENGTH),
  }),
  z.object({ type: z.literal('relay'), payload }),
  /** Answered with `alive`. */
  z.object({ type: z.literal('probe') }),
  /**
   * The server closes the socket. A node that was a member tries again, unless `isFinal` says that it has no
   * place among the room's nodes. With a `detail`, a member first has a moment to say goodbye.
   */
  z.object({
    type: z.literal('refused'),
    ...refusal,
    isFinal: z.optional(z.boolean()),
    detail: z.optional(z.enum(['kicked', 'replaced'])),
  }),
  /** A message was dropped; the node is still a member. */
  z.object({ type: z.literal('warning'), ...refusal }),
])
export type ServerMessage = z.infer<typeof serverMessageSchema>
