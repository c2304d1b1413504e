// The messages of the ledger. All are JSON on the reliable lane.
import * as z from 'zod/mini'
import { counter, key, operationSchema, tablesSchema } from './ledger-operations.js'
import { MalformedError } from './malformed.js'
import { playerIdSchema } from './players.js'
import { nodeIdSchema } from './signaling.js'

export const TICK_MS = 100
/** A node sends no more requests than this before the first of them is final. */
export const MAX_OPEN_REQUESTS = 256
/** The JSON text of one shared state, in UTF-8. */
export const MAX_STATE_BYTES = 1024 * 1024

const requestSchema = z.object({
  /** Counts the sender's requests from 1, which makes a retry harmless. */
  serial: counter,
  /** How many of its earlier requests had not settled. */
  open: counter.check(z.maximum(MAX_OPEN_REQUESTS)),
  operation: operationSchema,
})
export type Request = z.infer<typeof requestSchema>

/** The arbiter's own entries have serial 0. */
const entrySchema = z.extend(requestSchema, {
  from: nodeIdSchema,
  /** The sender's player, if that has an id of its own. */
  player: z.optional(playerIdSchema),
  epoch: counter,
  /** The room time at which it was ordered. */
  atMs: z.number(),
  tick: z.int(),
  /** Why the arbiter turned the request down. Such an entry changes nothing. */
  refusal: z.optional(key),
})
export type Entry = z.infer<typeof entrySchema>

/** An epoch, and the index of its first entry. */
const epochStartSchema = z.tuple([counter, counter])
export type EpochStart = z.infer<typeof epochStartSchema>

/** Where a log ends: the epoch and the index of its last entry, final or not. */
const tipSchema = z.tuple([counter, counter])
export type Tip = z.infer<typeof tipSchema>

export const snapshotSchema = z.object({
  index: counter,
  /** Of that entry. */
  tick: z.int(),
  epochStarts: z.array(epochStartSchema),
  tables: tablesSchema,
  /** Transactions up to `index` that ran since the receiver joined, by index. */
  missed: z.array(z.tuple([counter, entrySchema])),
})
export type Snapshot = z.infer<typeof snapshotSchema>

/** An index alone would not name an entry: after a loss, other entries take the same indexes. */
const entryIdSchema = z.object({ epoch: counter, index: counter })
export type EntryId = z.infer<typeof entryIdSchema>

/** A shared state as JSON text, as of an entry. */
const heldStateSchema = z.extend(entryIdSchema, {
  name: key,
  text: z.string().check(z.maxLength(MAX_STATE_BYTES)),
})
export type HeldState = z.infer<typeof heldStateSchema>

/** A leaver's last word, by which a successor can tell whether it holds all that the leaver did. */
const farewellSchema = z.object({
  incarnation: counter,
  /** Of the leaver's last view. */
  epoch: counter,
  /** No entry of the leaver's log past this one can have been final. */
  tip: tipSchema,
  /** The leaver had shared states that a successor may need, and they do not come with this. */
  omitsStates: z.boolean(),
})
export type Farewell = z.infer<typeof farewellSchema>

/** What is final, the entries that follow it, and the leaver's shared states. */
const ledgerCopySchema = z.object({
  snapshot: snapshotSchema,
  entries: z.array(entrySchema),
  states: z.array(heldStateSchema),
})
export type LedgerCopy = z.infer<typeof ledgerCopySchema>

/** The text of a hand-off. */
const handoffSchema = z.object({
  from: nodeIdSchema,
  farewell: farewellSchema,
  copy: z.optional(ledgerCopySchema),
})
export type Handoff = z.infer<typeof handoffSchema>

/** A session is one follower's stream from one arbiter. Messages of an earlier session are void. */
const session = counter

export const ledgerMessageSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('hello'),
    session,
    incarnation: counter,
    epoch: counter,
    final: counter,
    /** The epoch of entry `final`. Left out by a node that has never followed this ledger. */
    finalEpoch: z.optional(counter),
    /** Left out with `finalEpoch`. */
    tip: z.optional(tipSchema),
    joinedTick: z.int(),
  }),
  z.object({
    type: z.literal('submit'),
    session,
    requests: z.array(requestSchema).check(z.maxLength(MAX_OPEN_REQUESTS)),
  }),
  /** In the view `epoch`, the sender's log equals the arbiter's up to `index`. */
  z.object({
    type: z.literal('ack'),
    session,
    epoch: counter,
    index: counter,
    /** The longest that an entry took from being ordered to being final here, since the last `ack`. */
    lagMs: z.optional(z.number()),
    /** The sender reaches the other voters far more quickly than it does the arbiter. */
    isArbiterSlow: z.optional(z.literal(true)),
  }),
  /** A piece of a `Snapshot` as JSON text. */
  z.object({ type: z.literal('snapshot'), session, text: z.string(), done: z.boolean() }),
  z.object({
    type: z.literal('append'),
    session,
    after: counter,
    entries: z.array(entrySchema),
    final: counter,
    /** For the rest of this epoch nothing is final without the receiver, so it may ask for a vote. */
    invite: z.optional(counter),
  }),
  /** To every peer, since the server may be out of reach. */
  z.object({ type: z.literal('farewell'), farewell: farewellSchema }),

  /** Asks a keeper for a shared state, as of this index or later. Only one whose log has the `final` entry answers. */
  z.object({ type: z.literal('want'), name: key, index: counter, final: entryIdSchema }),
  z.extend(heldStateSchema, { type: z.literal('state') }),
  z.extend(entryIdSchema, { type: z.literal('checksum'), name: key, checksum: counter }),
])
export type LedgerMessage = z.infer<typeof ledgerMessageSchema>
export type MessageOf<Type extends LedgerMessage['type']> = Extract<LedgerMessage, { type: Type }>

export function decodeLedgerMessage(message: unknown): LedgerMessage {
  const parsed = ledgerMessageSchema.safeParse(message)
  if (!parsed.success) throw new MalformedError('not a ledger message')
  return parsed.data
}

export function decodeJsonText(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    throw new MalformedError('not JSON')
  }
}

export function decodeHandoff(text: string): Handoff {
  const parsed = handoffSchema.safeParse(decodeJsonText(text))
  if (!parsed.success) throw new MalformedError('not a hand-off of the ledger')
  for (const state of parsed.data.copy?.states ?? []) decodeJsonText(state.text)
  return parsed.data
}

export function decodeSnapshot(text: string): Snapshot {
  const parsed = snapshotSchema.safeParse(decodeJsonText(text))
  if (!parsed.success) throw new MalformedError('not a snapshot of the ledger')
  return parsed.data
}
