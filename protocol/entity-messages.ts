import * as z from 'zod/mini'
import { BitReader, BitWriter } from './bits.js'
import { isJson, type Json } from './json.js'
import {
  MAX_ENTITIES_PER_NODE,
  MAX_ENTITY_ID_LENGTH,
  MAX_KEEP_MS,
  MAX_KIND_LENGTH,
  MAX_PINNED_PARENTS,
} from './limits.js'
import { MalformedError } from './malformed.js'
import { type Pdu, readPdu, writePdu } from './pdu.js'
import { channelNamesSchema, channelStepSchema, channelValuesSchema } from './pdu-channels.js'
import { playerIdSchema } from './players.js'
import { quaternion, vector } from './pose-schemas.js'
import { nodeIdSchema } from './signaling.js'
import { decodeJson, encodeText } from './text.js'

const TIME_ORDER = 20

const counter = z.int().check(z.nonnegative())
const metres = z.number().check(z.positive())
const flag = z.optional(z.literal(true))
const fields = z.custom<Record<string, Json>>(
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value) && isJson(value),
)
/** All of the fields as they were before the owner's schema transformed them, if it did. */
const given = z.optional(fields)
/** An entity's number on one link. Slots count up from 0, so one that is lower and unknown is dead. */
const slot = counter

/** The room time at which it happened, for a node that draws the entity in the past. */
const atMs = z.optional(z.number())
/** A name that this release does not know is taken for no name. */
const preset = z.optional(z.string().check(z.maxLength(MAX_KIND_LENGTH)))

/** An entity's id, or `#` and a world object's key. */
const parentId = z.string().check(z.maxLength(MAX_ENTITY_ID_LENGTH + 1))

const interestSchema = z.object({
  viewpoint: z.object({ x: z.number(), y: z.number(), z: z.number() }),
  radius: metres,
  fullDetailRadius: z.optional(metres),
})
export type Interest = z.infer<typeof interestSchema>

const entityId = z.string().check(z.maxLength(MAX_ENTITY_ID_LENGTH))

/** All that an owner has set on an entity. */
const writesSchema = z.object({
  fields,
  given,
  channels: z.optional(channelValuesSchema),
  parent: z.optional(parentId),
  /** In the parent's frame, of an entity that this owner has attached or detached. It counts only if the parent is news. */
  pose: z.optional(z.object({ position: vector, orientation: quaternion })),
})
export type Writes = z.infer<typeof writesSchema>

/** Characters of JSON in the `keys` of one entity's stamps. */
export const MAX_STAMPS_LENGTH = 4096

/** How recent each of an entity's writes is. They are sent only by an owner that lacks an earlier owner's release. */
const stampsSchema = z.object({
  /** By `f` and a field's name, `c` and a channel's name, or `p` for the parent. */
  keys: z
    .record(z.string(), counter)
    .check(z.refine((keys) => JSON.stringify(keys).length <= MAX_STAMPS_LENGTH)),
  /** Of every other key, whether it has a value or not. */
  rest: counter,
})
export type Stamps = z.infer<typeof stampsSchema>

/** What the owner in an epoch had set when it let go of an entity. */
const releaseSchema = z.object({
  id: entityId,
  epoch: counter,
  writes: writesSchema,
  /** That owner, if it let go by leaving and knew of no next one. Others pass such a release on, even as they leave. */
  leaverId: z.optional(nodeIdSchema),
  stamps: z.optional(stampsSchema),
})
export type Release = z.infer<typeof releaseSchema>

/** What a leaver cannot be sure that its links have delivered. An id that starts with a dot is one of its own. */
const lastWordsSchema = z.object({
  /** Despawns that belong in the ledger, and are not in it yet. */
  unrecorded: z.array(entityId),
  /** Its other recent despawns. */
  despawned: z.array(entityId),
  releases: z.array(releaseSchema),
})
export type LastWords = z.infer<typeof lastWordsSchema>

export function decodeLastWords(text: string): LastWords {
  const parsed = lastWordsSchema.safeParse(decodeJson(encodeText(text)))
  if (!parsed.success) throw new MalformedError("a leaver's last words do not fit their schema")
  return parsed.data
}

/**
 * An entity whose node has left waits for that node's player. The wait is sent as the time that is left of it,
 * because a node that has just woken may have the wrong room time.
 */
const waitingSchema = z.object({ ownerId: nodeIdSchema, playerId: playerIdSchema, leftMs: z.number() })

const entityMessageSchema = z.discriminatedUnion('type', [
  /** First on every link, and as the viewpoint moves. No `within` means the whole world. */
  z.object({ type: z.literal('interest'), within: z.optional(interestSchema) }),
  /** What the sender's own entities are attached to. It needs these wherever they are. */
  z.object({ type: z.literal('pin'), ids: z.array(parentId).check(z.maxLength(MAX_PINNED_PARENTS)) }),
  /** The only message that creates a replica. With a PDU. */
  z.object({
    type: z.literal('announce'),
    slot,
    /** The entity's id is `<sender>.<serial>`, and the serial is the slot unless given. */
    serial: z.optional(counter),
    /** For an entity that the ledger gave to the sender. */
    taken: z.optional(z.object({ id: entityId, epoch: counter, stamps: z.optional(stampsSchema) })),
    kind: z.optional(z.string().check(z.maxLength(MAX_KIND_LENGTH))),
    fields: z.optional(fields),
    given,
    preset,
    parent: z.optional(parentId),
    names: z.optional(channelNamesSchema),
    /** All the channels that step, as of the last step. */
    step: z.optional(channelStepSchema),
    persistent: flag,
    untransferable: flag,
    keepForMs: z.optional(z.number().check(z.nonnegative(), z.maximum(MAX_KEEP_MS))),
    /** The sender only keeps it for its player. */
    waiting: z.optional(waitingSchema),
    /** It existed before, outside the receiver's radius. */
    entering: flag,
    /** To be held and not shown. */
    hidden: flag,
  }),
  /** Ends the first announcements on a link: whatever else the receiver held of the sender is gone. */
  z.object({
    type: z.literal('complete'),
    /** The entities that the sender knows to be waiting for the receiver's player, or about to. */
    kept: z.optional(z.array(entityId).check(z.maxLength(MAX_ENTITIES_PER_NODE))),
  }),
  z.object({
    type: z.literal('fields'),
    slot,
    atMs,
    fields,
    deleted: z.optional(z.array(z.string())),
    given,
  }),
  /** With a PDU that must not be lost: a key state, or the last one in a frame. */
  z.object({ type: z.literal('key'), slot }),
  /** With the first PDU in a new frame, which is the world's if there is no parent. */
  z.object({ type: z.literal('frame'), slot, parent: z.optional(parentId) }),
  z.object({ type: z.literal('names'), slot, names: channelNamesSchema }),
  /** With the PDU of that moment. */
  z.object({ type: z.literal('step'), slot, step: channelStepSchema }),
  /** With a PDU. */
  z.object({ type: z.literal('show'), slot }),
  z.object({ type: z.literal('hide'), slot }),
  z.object({ type: z.literal('preset'), slot, preset }),
  /** This and `handover` bring the last PDU, if the receiver may not have it. */
  z.object({ type: z.literal('despawn'), slot, atMs }),
  /** It left the receiver's radius. */
  z.object({ type: z.literal('exit'), slot }),
  /** It has another owner, who will announce it. */
  z.object({ type: z.literal('handover'), slot }),
  /** To the new owner, which waits for it. It is sent again, to whoever owns the entity, until `applied` answers it. */
  z.object({ type: z.literal('release'), release: releaseSchema }),
  z.object({ type: z.literal('applied'), id: entityId, epoch: counter }),
])
export type EntityMessage = z.infer<typeof entityMessageSchema>

export const DEFAULT_KIND = 'entity'

const TYPE_ORDER = 3
const TYPES = entityMessageSchema.def.options.map(({ shape }) => shape.type.def.values[0])

/** What most messages have, in a few bits. Then the rest as JSON text, and the PDU if there is one. */
export function encodeEntityMessage(message: EntityMessage, pdu?: Pdu): Uint8Array {
  const writer = new BitWriter()
  const { type, slot, atMs, ...rest }: EntityMessage & { slot?: number; atMs?: number } = message
  writer.count(TYPES.indexOf(type), TYPE_ORDER)
  writer.count(slot === undefined ? 0 : slot + 1)
  writer.count(atMs === undefined ? 0 : Math.max(0, Math.round(atMs)) + 1, TIME_ORDER)
  writer.block(encodeText(JSON.stringify(rest)))
  if (pdu) {
    const baseMs = Math.max(0, pdu.timeMs)
    writer.count(baseMs, TIME_ORDER)
    writePdu(writer, pdu, baseMs)
  }
  return writer.finish()
}

export function decodeEntityMessage(bytes: unknown): { message: EntityMessage; pdu: Pdu | undefined } {
  if (!(bytes instanceof Uint8Array)) throw new MalformedError('an entity message is not binary')
  const reader = new BitReader(bytes)
  const type = TYPES[reader.count(TYPE_ORDER)]
  const [slot, atMs] = [reader.count(), reader.count(TIME_ORDER)].map((count) =>
    count ? count - 1 : undefined,
  )
  const rest = decodeJson(reader.block()) as object
  const parsed = entityMessageSchema.safeParse({ ...rest, type, slot, atMs })
  if (!parsed.success) throw new MalformedError('an entity message does not fit its schema')
  const pdu = reader.bitsLeft > 0 ? readPdu(reader, reader.count(TIME_ORDER)) : undefined
  return { message: parsed.data, pdu }
}
