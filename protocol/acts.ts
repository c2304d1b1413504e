// What one node can ask of the world, and what the arbiter orders of its own accord.
import * as z from 'zod/mini'
import { entityIdSchema, entityStateSchema, traits } from './entity-state.js'
import { isJson, type Json } from './json.js'
import { playerIdSchema } from './players.js'
import { quaternion, vector } from './pose-schemas.js'
import { MAX_MEMBERS, nodeIdSchema } from './signaling.js'

/** For keys, types, names and ids. */
export const MAX_KEY_LENGTH = 256
/** The JSON text of the `data` in one request, in UTF-8. */
export const MAX_DATA_BYTES = 64 * 1024
/** The JSON text of one shared state, in UTF-8. */
export const MAX_STATE_BYTES = 1024 * 1024
export const TICK_MS = 100

/** With room to count on from, so that no peer's number takes a table out of its schema. */
export const counter = z.int().check(z.nonnegative(), z.maximum(2 ** 51))
export const time = z.number().check(z.minimum(-(2 ** 51)), z.maximum(2 ** 51))
export const key = z.string().check(z.maxLength(MAX_KEY_LENGTH))
export const data = z.custom<Json>((value) => isJson(value) && JSON.stringify(value).length <= MAX_DATA_BYTES)
export const flag = z.optional(z.literal(true))
export const stateText = z.string().check(z.maxLength(MAX_STATE_BYTES))
export const duration = z.number().check(z.nonnegative())
export const orientation = z.optional(quaternion)

export const transaction = { type: key, data }
export const scheduled = {
  ...transaction,
  atMs: z.number(),
  source: z.optional(key),
  target: z.optional(key),
  /** The members that its sender could not hear. It is theirs too, even if that sender's clock had stood still. */
  unheard: z.optional(z.array(nodeIdSchema).check(z.maxLength(MAX_MEMBERS))),
}
export const hit = {
  targetId: entityIdSchema,
  projectileId: z.optional(entityIdSchema),
  point: vector,
  atMs: z.number(),
  drawDelayMs: z.optional(duration),
  data,
}
/** What the log must know of an entity. */
export const terms = {
  persistent: flag,
  keepForMs: traits.keepForMs,
  untransferable: flag,
}

/** Which of a player's kept entities this is, such as `avatar hero 0`. Two with one slot are one, made in two copies of the world. */
export const slot = z.optional(key)

const id = entityIdSchema
const states = z.optional(z.array(entityStateSchema))
/** A node, and its player if that has an id of its own. */
const someone = z.object({ node: nodeIdSchema, player: z.optional(playerIdSchema) })
export type Someone = z.infer<typeof someone>

export const OPERATIONS = [
  /** Changes nothing: its sender only waits for it. */
  z.object({ op: z.literal('pass') }),

  z.object({
    op: z.literal('claim'),
    key,
    lifeMs: z.optional(duration),
    lapses: flag,
    /** Runs if the claim wins. */
    transact: z.optional(z.object(transaction)),
  }),
  /** `grant` names another node's claim that may be freed too. */
  z.object({ op: z.literal('free'), key, grant: z.optional(key) }),
  z.object({ op: z.literal('schedule'), ...scheduled }),

  z.object({ op: z.literal('transact'), ...transaction }),
  /** Gives a shared state its first value, unless it has one. */
  z.object({ op: z.literal('share'), name: key, text: stateText }),
  /** What a node's reducer made of the first `ran` transactions of a branch. With `text` it is a new checkpoint. */
  z.object({
    op: z.literal('check'),
    name: key,
    branch: counter,
    ran: counter,
    checksum: counter,
    text: z.optional(stateText),
  }),
  /** Its sender came to another value, so the next check must bring its text. */
  z.object({ op: z.literal('doubt'), name: key }),

  z.object({ op: z.literal('add'), key, position: vector, orientation, data }),
  z.object({ op: z.literal('remove'), key }),
  z.object({ op: z.literal('place'), key, position: vector, orientation }),
  z.object({ op: z.literal('update'), key, data }),
  z.object({ op: z.literal('patch'), key, data }),
  z.object({
    op: z.literal('animate'),
    key,
    name: key,
    durationMs: duration,
    to: z.optional(vector),
    orientation,
  }),

  /** Gives the sender's entities rows, unless they have them. */
  z.object({
    op: z.literal('create'),
    rows: z.array(z.object({ id, epoch: counter, slot, ...terms })),
    states,
  }),
  /** From the owner in that epoch. One that `isAsked` for stays where it is while it is locked. */
  z.object({ op: z.literal('release'), id, epoch: counter, to: someone, lock: flag, isAsked: flag, states }),
  /** From a node that the owner did not answer. `terms` are for an entity that has no row yet. */
  z.object({
    op: z.literal('seize'),
    id,
    epoch: counter,
    lock: flag,
    terms: z.optional(z.object(terms)),
    states,
  }),
  z.object({ op: z.literal('lock'), id, lock: flag }),
  /** Values that links may not have delivered, with no change of owner. */
  z.object({ op: z.literal('write'), states }),
  /** An owner despawned it, after the hits up to `mark`. That stands whoever owns it by now, and any player may say so. */
  /** One that `isReplaced` goes on under another id. That is no despawn, and another copy of the world may keep it. */
  z.object({ op: z.literal('drop'), id, mark: z.optional(counter), isReplaced: flag }),

  z.object({ op: z.literal('hit'), ...hit }),
  /** The target's owner has handled the hits up to `mark`, and these are its values since. */
  z.object({ op: z.literal('handled'), id, mark: counter, states }),

  /** The rest are the arbiter's. This one founds a world if there is none, and notes the room that it is played in. */
  z.object({ op: z.literal('found'), id: key, alias: key }),
  /** `heir` adopts what is persistent. */
  z.object({ op: z.literal('left'), node: nodeIdSchema, heir: z.optional(someone), saidGoodbye: flag }),
  z.object({ op: z.literal('back'), who: someone }),
  /** Ends the claims and the waits whose time is up. */
  z.object({ op: z.literal('expire'), keys: z.array(key), ids: z.array(id), heir: z.optional(someone) }),
  /** A leaver held more than it could hand on. */
  z.object({ op: z.literal('lost'), node: nodeIdSchema }),
] as const

/** A request, once it has been ordered. The arbiter's own have serial 0. */
export const actShape = {
  from: nodeIdSchema,
  /** The sender's player, if that has an id of its own. */
  player: z.optional(playerIdSchema),
  /** Counts the sender's requests from 1, so that none takes effect twice: not when retried, nor when replayed. */
  serial: counter,
  /** The room times at which it was asked for, and ordered. */
  askedMs: time,
  atMs: time,
  tick: z.int(),
}
