// What an entry of the ledger can ask for, and the state that the entries add up to.
import * as z from 'zod/mini'
import { isJson, type Json } from './json.js'
import { playerIdSchema } from './players.js'
import { quaternion, vector } from './pose-schemas.js'
import { nodeIdSchema } from './signaling.js'

/** For keys, types, names and ids. */
export const MAX_KEY_LENGTH = 256
/** The JSON text of the `data` in one request, in UTF-8. */
export const MAX_DATA_BYTES = 64 * 1024

export const counter = z.int().check(z.nonnegative())
export const key = z.string().check(z.maxLength(MAX_KEY_LENGTH))
const data = z.custom<Json>((value) => isJson(value) && JSON.stringify(value).length <= MAX_DATA_BYTES)
const duration = z.number().check(z.nonnegative())
const orientation = z.optional(quaternion)

const scheduled = { type: key, atMs: z.number(), source: z.optional(key), target: z.optional(key), data }

export const operationSchema = z.discriminatedUnion('op', [
  z.object({ op: z.literal('claim'), key, lifeMs: z.optional(duration), lapses: z.optional(z.boolean()) }),
  /** `grant` is the index of another node's claim that may be released too. */
  z.object({ op: z.literal('release'), key, grant: z.optional(counter) }),
  z.object({ op: z.literal('expire') }),

  z.object({ op: z.literal('transact'), type: key, data }),
  /** `holds`: the sender has the current value of this shared state. Without it, it can only found the state. */
  z.object({ op: z.literal('keep'), name: key, holds: z.boolean() }),
  z.object({ op: z.literal('schedule'), ...scheduled }),

  z.object({ op: z.literal('add'), key, position: vector, orientation, data }),
  z.object({ op: z.literal('remove'), key }),
  z.object({ op: z.literal('place'), key, position: vector, orientation }),
  z.object({ op: z.literal('update'), key, data }),
  z.object({
    op: z.literal('animate'),
    key,
    name: key,
    durationMs: duration,
    to: z.optional(vector),
    orientation,
  }),
  /** Changes nothing: its sender only waits for it. */
  z.object({ op: z.literal('pass') }),

  z.object({ op: z.literal('take'), id: key, epoch: counter, lock: z.boolean() }),
  /** Takes over from an owner that has left, locked or not. */
  z.object({ op: z.literal('adopt'), id: key, epoch: counter }),
  z.object({ op: z.literal('give'), id: key, to: nodeIdSchema }),
  z.object({ op: z.literal('lock'), id: key, lock: z.boolean() }),
  /** Its owner of the time despawned it. That stands whoever owns it by now, and any node that knows may say so. */
  z.object({ op: z.literal('drop'), id: key }),
  /** The owner never got its state. */
  z.object({ op: z.literal('decline'), id: key, epoch: counter }),

  z.object({
    op: z.literal('hit'),
    targetId: key,
    projectileId: z.optional(key),
    point: vector,
    atMs: z.number(),
    drawDelayMs: z.optional(duration),
    data,
  }),

  /** The arbiter's finding on a gap in the views: whether final entries may have been lost in it. */
  z.object({ op: z.literal('gap'), epoch: counter, isLoss: z.boolean() }),
  z.object({ op: z.literal('left'), node: nodeIdSchema }),
  z.object({ op: z.literal('back'), node: nodeIdSchema }),
  z.object({ op: z.literal('forget'), node: nodeIdSchema }),
])
export type Operation = z.infer<typeof operationSchema>
export type OperationOf<Name extends Operation['op']> = Extract<Operation, { op: Name }>

/** Whether a request took effect, or the reason that it did not. */
const resultSchema = z.union([z.boolean(), key])
export type Result = z.infer<typeof resultSchema>

const claimSchema = z.object({
  holder: nodeIdSchema,
  player: z.optional(playerIdSchema),
  /** The index of the entry that granted it. */
  grant: counter,
  untilMs: z.optional(z.number()),
  lapses: z.optional(z.boolean()),
})
export type ClaimRecord = z.infer<typeof claimSchema>

const ownerSchema = z.object({
  /** Empty once the entity is gone. */
  ownerId: z.union([nodeIdSchema, z.literal('')]),
  epoch: counter,
  locked: z.boolean(),
  /** Gets it back if the owner declines it. */
  previousId: z.optional(nodeIdSchema),
  /** Nobody asked for it or gave it: its last owner left. */
  isAdopted: z.optional(z.boolean()),
})
export type OwnerRecord = z.infer<typeof ownerSchema>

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
  from: nodeIdSchema,
  player: z.optional(playerIdSchema),
  orderedAtMs: z.number(),
})
export type ScheduledRecord = z.infer<typeof scheduledSchema>

/** A node's last request to take effect, and the results, up to that one, that it may not have seen. */
const receiptSchema = z.object({ last: counter, results: z.array(resultSchema) })
export type Receipt = z.infer<typeof receiptSchema>

const rows = <Value extends z.ZodMiniType>(value: Value) => z.array(z.tuple([key, value]))

export const tablesSchema = z.object({
  receipts: rows(receiptSchema),
  claims: rows(claimSchema),
  owners: rows(ownerSchema),
  /** Entities that despawned lately, oldest first. */
  dropped: rows(z.literal(true)),
  /** Projectiles that hit lately, oldest first, with what they hit. */
  spent: rows(key),
  objects: rows(objectSchema),
  /** By the index of the entry. */
  schedule: rows(scheduledSchema),
  /** By the name of a shared state: the nodes that hold it. */
  keepers: rows(z.array(nodeIdSchema)),
  /** By the name of a shared state that a restored room has yet to share: its saved value, as JSON text. */
  seeds: rows(z.string()),
  /** The nodes that leave something behind when they go, with the time they left. */
  presence: rows(z.nullable(z.number())),
  /** By the epoch of a recent gap in the views: whether final entries may have been lost in it. */
  gaps: rows(z.boolean()),
})
export type TableRows = z.infer<typeof tablesSchema>
