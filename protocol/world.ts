/**
 * The world: everything that outlives a node. This one form of it is what a joiner is sent, what a leaver hands on and
 * what a save contains. Users store saves, so a change to what this schema takes in needs a new version of them.
 */
import * as z from 'zod/mini'
import {
  actShape,
  counter,
  data,
  duration,
  flag,
  hit,
  key,
  OPERATIONS,
  orientation,
  scheduled,
  slot,
  stateText,
  terms,
  time,
  transaction,
} from './acts.js'
import { entityStateSchema } from './entity-state.js'
import { playerIdSchema } from './players.js'
import { vector } from './pose-schemas.js'
import { nodeIdSchema } from './signaling.js'

const author = { from: nodeIdSchema, player: z.optional(playerIdSchema) }
const count = z.int().check(z.nonnegative())

/** Whether a request took effect, or the reason that it did not. */
const resultSchema = z.union([z.boolean(), key])
export type Result = z.infer<typeof resultSchema>

const receiptSchema = z.object({
  /** The serials that have run, first and last of each stretch. There is a gap only until two copies have met. */
  ran: z.array(z.tuple([counter, counter])),
  /** The results other than true, among the latest. */
  refused: z.array(z.tuple([counter, resultSchema])),
  atMs: time,
})
export type Receipt = z.infer<typeof receiptSchema>

const claimSchema = z.object({
  ...author,
  /** Names the act that won it. */
  grant: key,
  untilMs: z.optional(z.number()),
  lapses: flag,
})
export type ClaimRecord = z.infer<typeof claimSchema>

export const objectSchema = z.object({
  position: vector,
  orientation,
  data,
  /** The data is no longer what the object was added with. */
  isUpdated: z.optional(z.boolean()),
  animation: z.optional(
    z.object({ name: key, startMs: z.number(), durationMs: duration, to: vector, orientation }),
  ),
})
export type ObjectRecord = z.infer<typeof objectSchema>

const scheduledSchema = z.object({
  ...scheduled,
  ...author,
  orderedAtMs: z.number(),
  number: count,
  /** Of an event from a world that gave way: the later of its two times, on that world's clock. */
  formerMs: z.optional(z.number()),
})
export type ScheduledRecord = z.infer<typeof scheduledSchema>

const stateSchema = z.object({
  /** The checkpoint: its value after the first `ran` transactions, as JSON text. */
  text: stateText,
  ran: count,
  /** The last check: how many transactions it covers, and what they came to. */
  check: z.optional(z.tuple([counter, counter])),
  isDoubted: flag,
})
export type StateRecord = z.infer<typeof stateSchema>

const transactionSchema = z.object({ ...transaction, ...author, tick: z.int() })
export type TransactionRecord = z.infer<typeof transactionSchema>

const rowSchema = z.object({
  owner: nodeIdSchema,
  player: z.optional(playerIdSchema),
  /** Rises with each change of owner. It is about the room time of that change, so two branches seldom share one. */
  epoch: count,
  /** How the owner came by it. Left out for its creator. */
  by: z.optional(z.enum(['release', 'seizure', 'adoption', 'return'])),
  lock: flag,
  ...terms,
  /**
   * Set while its owner is away. `parked` waits for that player until `untilMs`, and `orphaned` for any player.
   * `dormant` is not shown, and waits only for the node itself, which may be asleep. `ended` is a scene object's tombstone.
   */
  away: z.optional(z.enum(['parked', 'orphaned', 'dormant', 'ended'])),
  untilMs: z.optional(z.number()),
  slot,
  /** How many had its slot before it, if any was still there when it was made. */
  generation: z.optional(count),
})
export type Row = z.infer<typeof rowSchema>

const hitSchema = z.object({ ...hit, ...author, number: count })
export type HitRecord = z.infer<typeof hitSchema>

const lossSchema = z.object({
  what: z.enum(['claim', 'object', 'scheduled', 'ownership', 'unknown']),
  key,
  playerId: playerIdSchema,
})

/** A time that what some nodes had been told ceased to be the whole truth. */
const upsetSchema = z.object({
  id: key,
  reason: key,
  /** An act of the side that gave way. A node that had run it was on that side. With none, all were. */
  witness: z.optional(z.tuple([nodeIdSchema, counter])),
  lost: z.array(lossSchema),
  /** The host loaded a save. */
  isLoad: flag,
})
export type Upset = z.infer<typeof upsetSchema>

const headSchema = z.object({
  /** Empty while there is no world. */
  id: key,
  /** The ids of the worlds that gave way to this one, and of any that stands in for it in a room that it was played in. */
  aliases: z.array(key),
  /** Until then it gives way to a save, for it was founded from nothing. */
  youngUntilMs: z.optional(z.number()),
  /** When it last took in another world. The nodes of that one have been in it since then. */
  mergedAtMs: z.optional(z.number()),
  /** The room time at which the world was last replaced, and with it the numbers of its transactions. */
  branch: count,
  upsets: z.array(upsetSchema),
  /** Acts from before this time are taken to have run if their node has no receipt, since old receipts are dropped. */
  horizonMs: time,
  /** How many there have been, and the number of the last. */
  transactions: count,
  events: count,
  lastHit: count,
})
export type Head = z.infer<typeof headSchema>

const rows = <Value extends z.ZodMiniType>(value: Value) => z.array(z.tuple([key, value]))

const tablesSchema = z.object({
  receipts: rows(receiptSchema),
  claims: rows(claimSchema),
  objects: rows(objectSchema),
  /** These three are by the act that made them. */
  schedule: rows(scheduledSchema),
  hits: rows(hitSchema),
  verdicts: rows(z.extend(hitSchema, { verdict: resultSchema })),
  /** Projectiles that hit lately. */
  spent: rows(z.literal(true)),
  states: rows(stateSchema),
  /** By number: the transactions since the oldest checkpoint. */
  backlog: rows(transactionSchema),
  /** Lasting entities, and the newest values that this node has been given of each. Those may differ from node to node. */
  rows: rows(rowSchema),
  values: rows(entityStateSchema),
  /** The latest entities to end after a change of owner. A request that was made before that gives them no row. */
  gone: rows(z.literal(true)),
  /** The nodes that would leave something behind; and the latest that did so with no goodbye. */
  present: rows(z.literal(true)),
  absent: rows(z.literal(true)),
  /** The latest acts, to replay if this copy gives way to another. Nodes keep different lengths of it. */
  journal: rows(z.object({ ...actShape, operation: z.discriminatedUnion('op', OPERATIONS) })),
})
export type TableRows = z.infer<typeof tablesSchema>

export const worldSchema = z.extend(tablesSchema, { head: headSchema })
export type WorldData = z.infer<typeof worldSchema>

/** A world that a save, a goodbye or a returning member brings, with its room time. */
export const copySchema = z.object({ world: worldSchema, timeMs: time, isSave: flag })
export type Copy = z.infer<typeof copySchema>

/** Replaces the world: with what came of two copies that met, or with a save that the host has chosen. */
const loadSchema = z.object({ op: z.literal('load'), world: worldSchema, timeMs: time, isChosen: flag })

export const ALL_OPERATIONS = [...OPERATIONS, loadSchema] as const
export const operationSchema = z.discriminatedUnion('op', ALL_OPERATIONS)
export type Operation = z.infer<typeof operationSchema>
export type OperationOf<Name extends Operation['op']> = Extract<Operation, { op: Name }>

export const actSchema = z.object({ ...actShape, operation: operationSchema })
export type Act = z.infer<typeof actSchema>

/** Names an act in any copy of the world. */
export function idOf({ from, serial }: Pick<Act, 'from' | 'serial'>): string {
  return `${from}.${serial}`
}
