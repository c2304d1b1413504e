// The three messages that every act causes are packed by the bit. The rest are JSON. Any that is long is compressed.

import { TICK_MS } from './acts.js'
import { BitReader, BitWriter } from './bits.js'
import { compress, expand } from './compress.js'
import { type Entry, type LedgerMessage, ledgerMessageSchema, type Request } from './ledger.js'
import { MalformedError } from './malformed.js'
import { decodeJson, decodeText, encodeText } from './text.js'
import { ALL_OPERATIONS, type Operation } from './world.js'

const PACKED_TYPES = ['submit', 'append', 'ack']
const AS_JSON = PACKED_TYPES.length
const TYPE_BITS = 2
const OPERATION_BITS = 5
/** Exp-Golomb orders: about the logarithm of a usual value. */
const INDEX_ORDER = 8
const TIME_ORDER = 18
const DELAY_ORDER = 7

/** An operation's values go in the order of its schema, without their names. */
const LAYOUTS = ALL_OPERATIONS.map(({ shape }) => ({
  op: shape.op.def.values[0] as string,
  names: Object.keys(shape).slice(1),
}))

export function encodeLedgerMessage(message: LedgerMessage): Uint8Array {
  const writer = new BitWriter()
  const type = PACKED_TYPES.indexOf(message.type)
  writer.bits(type < 0 ? AS_JSON : type, TYPE_BITS)
  if (message.type === 'submit') {
    writer.count(message.session)
    writeList(writer, message.requests, (request, last) => writeRequest(writer, request, last))
  } else if (message.type === 'append') {
    const { session, after, final, entries, quorum, invite } = message
    writer.count(session)
    writer.count(after, INDEX_ORDER)
    writeSigned(writer, final - after, 0)
    writeRare(writer, (quorum || invite !== undefined) && { quorum, invite })
    writeList(writer, entries, (entry, last) => writeEntry(writer, entry, last))
  } else if (message.type === 'ack') {
    writer.count(message.session)
    for (const value of [message.epoch, message.index, message.lagMs ?? 0]) writer.count(value, INDEX_ORDER)
    writer.flag(message.isArbiterSlow ?? false)
  } else writeJson(writer, message)
  return compress(writer.finish())
}

export function decodeLedgerMessage(bytes: unknown): LedgerMessage {
  if (!(bytes instanceof Uint8Array)) throw new MalformedError('a ledger message is not binary')
  const parsed = ledgerMessageSchema.safeParse(readMessage(new BitReader(expand(bytes))))
  if (!parsed.success) throw new MalformedError('not a ledger message')
  return parsed.data
}

function readMessage(reader: BitReader): unknown {
  const type = PACKED_TYPES[reader.bits(TYPE_BITS)]
  if (type === undefined) return decodeJson(reader.block())
  const session = reader.count()
  if (type === 'submit')
    return { type, session, requests: readList<Request>(reader, (last) => readRequest(reader, last)) }
  if (type === 'ack') {
    const [epoch, index, lagMs] = [0, 1, 2].map(() => reader.count(INDEX_ORDER))
    return {
      type,
      session,
      epoch,
      index,
      lagMs: lagMs || undefined,
      isArbiterSlow: reader.flag() || undefined,
    }
  }
  const after = reader.count(INDEX_ORDER)
  const final = after + readSigned(reader, 0)
  const rare = readRare(reader)
  return {
    ...rare,
    type,
    session,
    after,
    final,
    entries: readList<Entry>(reader, (last) => readEntry(reader, last)),
  }
}

function writeRequest(
  writer: BitWriter,
  { serial, askedMs, operation }: Request,
  last: Request | undefined,
): void {
  writer.count(serial, INDEX_ORDER)
  writeSigned(writer, askedMs - (last?.askedMs ?? 0), last ? DELAY_ORDER : TIME_ORDER)
  const index = LAYOUTS.findIndex(({ op }) => op === operation.op)
  const values = LAYOUTS[index]?.names.map((name) => (operation as Record<string, unknown>)[name]) ?? []
  writer.bits(index, OPERATION_BITS)
  for (const value of values) writer.flag(value !== undefined)
  const text = JSON.stringify(values.filter((value) => value !== undefined))
  writer.block(encodeText(text.slice(1, -1)))
}

function readRequest(reader: BitReader, last: Request | undefined): Request {
  const serial = reader.count(INDEX_ORDER)
  const askedMs = (last?.askedMs ?? 0) + readSigned(reader, last ? DELAY_ORDER : TIME_ORDER)
  const { op, names = [] } = LAYOUTS[reader.bits(OPERATION_BITS)] ?? {}
  const given = names.filter(() => reader.flag())
  const values = decodeJson(encodeText(`[${decodeText(reader.block())}]`)) as unknown[]
  const operation = {
    op,
    ...Object.fromEntries(given.map((name, index) => [name, values[index]])),
  } as Operation
  return { serial, askedMs, operation }
}

/** What it shares with the entry before it takes a bit. */
function writeEntry(writer: BitWriter, entry: Entry, last: Entry | undefined): void {
  const { from, player, epoch, askedMs, atMs, tick, refusal } = entry
  const hasNewAuthor = from !== last?.from || player !== last.player
  writer.flag(hasNewAuthor)
  if (hasNewAuthor) for (const text of [from, player ?? '']) writer.block(encodeText(text))
  writeSigned(writer, epoch - (last?.epoch ?? 0), 0)
  writeRequest(writer, entry, last)
  writeSigned(writer, atMs - askedMs, DELAY_ORDER)
  writeSigned(writer, tick - Math.floor(atMs / TICK_MS), 2)
  writeRare(writer, refusal !== undefined && { refusal })
}

function readEntry(reader: BitReader, last: Entry | undefined): Entry {
  const [from = '', player] = reader.flag()
    ? [0, 1].map(() => decodeText(reader.block()))
    : [last?.from, last?.player]
  const epoch = (last?.epoch ?? 0) + readSigned(reader, 0)
  const request = readRequest(reader, last)
  const atMs = request.askedMs + readSigned(reader, DELAY_ORDER)
  const tick = Math.floor(atMs / TICK_MS) + readSigned(reader, 2)
  return { ...readRare(reader), ...request, from, player: player || undefined, epoch, atMs, tick }
}

function writeList<Item>(
  writer: BitWriter,
  items: Item[],
  write: (item: Item, last: Item | undefined) => void,
): void {
  writer.count(items.length)
  for (const [index, item] of items.entries()) write(item, items[index - 1])
}

function readList<Item>(reader: BitReader, read: (last: Item | undefined) => Item): Item[] {
  const items: Item[] = []
  for (let left = reader.count(); left > 0; left--) items.push(read(items.at(-1)))
  return items
}

function writeSigned(writer: BitWriter, value: number, order: number): void {
  writer.flag(value < 0)
  writer.count(Math.abs(value), order)
}

function readSigned(reader: BitReader, order: number): number {
  return reader.flag() ? -reader.count(order) : reader.count(order)
}

function writeRare(writer: BitWriter, properties: object | false): void {
  writer.flag(properties !== false)
  if (properties) writeJson(writer, properties)
}

function readRare(reader: BitReader): object {
  return reader.flag() ? Object(decodeJson(reader.block())) : {}
}

function writeJson(writer: BitWriter, value: unknown): void {
  writer.block(encodeText(JSON.stringify(value)))
}
