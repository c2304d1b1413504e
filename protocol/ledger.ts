// The messages of the ledger. `ledger-codec.ts` has their bytes.
import * as z from 'zod/mini'
import { counter, flag, key, time } from './acts.js'
import { MAX_MEMBERS, nodeIdSchema } from './signaling.js'
import { actSchema, copySchema, operationSchema, worldSchema } from './world.js'

/** A node sends no more requests than this before the first of them is final. */
export const MAX_OPEN_REQUESTS = 256

const requestSchema = z.object({
  serial: counter.check(z.positive()),
  askedMs: time,
  operation: operationSchema,
})
export type Request = z.infer<typeof requestSchema>

const entrySchema = z.extend(actSchema, {
  epoch: counter,
  /** Why the arbiter turned the request down. Such an entry changes nothing. */
  refusal: z.optional(key),
})
export type Entry = z.infer<typeof entrySchema>

/** An epoch and an index: of the first entry of that epoch, or of the last of a log. */
const markSchema = z.tuple([counter, counter])
export type EpochStart = z.infer<typeof markSchema>
export type Tip = z.infer<typeof markSchema>

/** The world as of a final entry. */
const snapshotSchema = z.object({
  index: counter,
  tick: z.int(),
  epochStarts: z.array(markSchema),
  world: worldSchema,
})
export type Snapshot = z.infer<typeof snapshotSchema>

/** All that a leaver says. Serials make a repeat of it harmless. */
export const goodbyeSchema = z.object({
  /** Its open requests, and the entries that it held and did not know to be final. */
  acts: z.array(actSchema),
  /** Its world, in case it was the last to hold one. */
  world: z.optional(worldSchema),
  /** In place of a world that could not come, so that a successor can tell what it lacks. */
  receipts: z.optional(worldSchema.shape.receipts),
})
export type Goodbye = z.infer<typeof goodbyeSchema>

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
    tip: z.optional(markSchema),
    prefersArbiter: flag,
  }),
  /** With session 0 it goes to the other members, which only predict it. */
  z.object({
    type: z.literal('submit'),
    session,
    requests: z.array(requestSchema).check(z.maxLength(MAX_OPEN_REQUESTS)),
  }),
  z.object({
    type: z.literal('append'),
    session,
    after: counter,
    entries: z.array(entrySchema),
    final: counter,
    /** Sent when it changes: in this epoch, an entry is final once these nodes hold it. */
    quorum: z.optional(
      z.object({ epoch: counter, nodes: z.array(nodeIdSchema).check(z.maxLength(MAX_MEMBERS)) }),
    ),
    /** For the rest of this epoch nothing is final without the receiver, so it may ask for a vote. */
    invite: z.optional(counter),
  }),
  /** In the view `epoch`, the sender's log equals the arbiter's up to `index`. With session 0 it goes to a node that waits. */
  z.object({
    type: z.literal('ack'),
    session,
    epoch: counter,
    index: counter,
    /** The longest that an entry took from being ordered to being final here, since the last `ack`. */
    lagMs: z.optional(counter),
    /** The sender reaches the other voters far more quickly than it does the arbiter. */
    isArbiterSlow: flag,
  }),
  /** `met` answers a `copy`, and says whether that stood. */
  z.object({ type: z.literal('snapshot'), session, snapshot: snapshotSchema, met: z.optional(z.boolean()) }),
  /** The arbiter is busy, and a joiner is to `fetch` its snapshot from this member. */
  z.object({ type: z.literal('refer'), session, node: nodeIdSchema }),
  z.object({ type: z.literal('fetch'), session, incarnation: counter }),
  /** In answer to a snapshot that lacks something which the sender holds. */
  z.object({ type: z.literal('copy'), session, copy: copySchema }),
  /** To an entity's owner in that epoch, which answers by releasing it, or with `deny`. */
  z.object({ type: z.literal('ask'), id: key, epoch: counter, lock: flag }),
  z.object({ type: z.literal('deny'), id: key }),
  /** From a node that is saving: the receiver sends it its entities' newest values, and then `refreshed`. */
  z.object({ type: z.enum(['refresh', 'refreshed']), round: counter }),
  /** By the links too, since the server may be out of reach. */
  z.object({ type: z.literal('goodbye'), goodbye: goodbyeSchema }),
])
export type LedgerMessage = z.infer<typeof ledgerMessageSchema>
export type MessageOf<Type extends LedgerMessage['type']> = LedgerMessage & { type: Type }
