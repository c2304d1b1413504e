import * as z from 'zod/mini'
import { BitReader, BitWriter } from './bits.js'
import { compress, expand } from './compress.js'
import { entityIdSchema, fieldsSchema, parentIdSchema, stampsSchema, traits } from './entity-state.js'
import { MAX_PINNED_PARENTS, MAX_STREAM_MESSAGE_BYTES } from './limits.js'
import { MalformedError } from './malformed.js'
import { type Pdu, readPdu, writePdu } from './pdu.js'
import { channelNamesSchema, channelStepSchema } from './pdu-channels.js'
import { decodeJson, encodeText } from './text.js'

const TIME_ORDER = 20

const counter = z.int().check(z.nonnegative())
const metres = z.number().check(z.positive())
const flag = z.optional(z.literal(true))
const fields = fieldsSchema
/** All of the fields as they were before the owner's schema transformed them, if it did. */
const given = z.optional(fields)
/** An entity's number on one link. Slots count up from 0, so one that is lower and unknown is dead. */
const slot = counter

/** The room time at which it happened, for a node that draws the entity in the past. */
const atMs = z.optional(z.number())
const parentId = parentIdSchema
/** The number of the last hit that the owner has handled. */
const mark = z.optional(counter.check(z.maximum(2 ** 51)))

/** Those that hold strings or booleans. */
const channels = z.optional(channelStepSchema)

const interestSchema = z.object({
  viewpoint: z.object({ x: z.number(), y: z.number(), z: z.number() }),
  radius: metres,
  fullDetailRadius: z.optional(metres),
})
export type Interest = z.infer<typeof interestSchema>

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
    taken: z.optional(
      z.object({
        id: entityIdSchema,
        epoch: counter.check(z.maximum(2 ** 50)),
        stamps: z.optional(stampsSchema),
      }),
    ),
    ...traits,
    fields: z.optional(fields),
    given,
    /** When those last changed. */
    atMs,
    mark,
    parent: z.optional(parentId),
    names: z.optional(channelNamesSchema),
    channels,
    /** What is left of a projectile's life. */
    lifeMs: z.optional(z.number()),
    /** It existed before, outside the receiver's radius. */
    entering: flag,
    /** To be held and not shown. */
    hidden: flag,
  }),
  /** Ends the first announcements on a link: whatever else the receiver held of the sender is gone. */
  z.object({ type: z.literal('complete') }),
  /** With `channels`, it has the PDU of the moment at which those were set. */
  z.object({
    type: z.literal('fields'),
    slot,
    atMs,
    fields,
    deleted: z.optional(z.array(z.string())),
    given,
    mark,
    channels,
  }),
  /** With a PDU that must not be lost: a key state, or the last one in a frame. */
  z.object({ type: z.literal('key'), slot }),
  /** With the first PDU in a new frame, which is the world's if there is no parent. */
  z.object({ type: z.literal('frame'), slot, parent: z.optional(parentId) }),
  z.object({ type: z.literal('names'), slot, names: channelNamesSchema }),
  /** With a PDU. */
  z.object({ type: z.literal('show'), slot }),
  z.object({ type: z.literal('hide'), slot }),
  z.object({ type: z.literal('preset'), slot, preset: traits.preset }),
  /** This and `handover` bring the last PDU, if the receiver may not have it. */
  z.object({ type: z.literal('despawn'), slot, atMs }),
  /** It left the receiver's radius. */
  z.object({ type: z.literal('exit'), slot }),
  /** It has another owner, who will announce it. */
  z.object({ type: z.literal('handover'), slot }),
])
export type EntityMessage = z.infer<typeof entityMessageSchema>

export const DEFAULT_KIND = 'entity'

const TYPE_ORDER = 3
const TYPES = entityMessageSchema.def.options.map(({ shape }) => shape.type.def.values[0])

/** What most messages have, in a few bits. Then the rest as compressed JSON, and the PDU if there is one. */
export function encodeEntityMessage(message: EntityMessage, pdu?: Pdu): Uint8Array {
  const writer = new BitWriter()
  const { type, slot, atMs, ...rest }: EntityMessage & { slot?: number; atMs?: number } = message
  writer.count(TYPES.indexOf(type), TYPE_ORDER)
  writer.count(slot === undefined ? 0 : slot + 1)
  writer.count(atMs === undefined ? 0 : Math.max(0, Math.round(atMs)) + 1, TIME_ORDER)
  writer.block(compress(encodeText(JSON.stringify(rest))))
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
  const rest = decodeJson(expand(reader.block(), MAX_STREAM_MESSAGE_BYTES)) as object
  const parsed = entityMessageSchema.safeParse({ ...rest, type, slot, atMs })
  if (!parsed.success) throw new MalformedError('an entity message does not fit its schema')
  const pdu = reader.bitsLeft > 0 ? readPdu(reader, reader.count(TIME_ORDER)) : undefined
  return { message: parsed.data, pdu }
}
