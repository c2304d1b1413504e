import { BitReader, BitWriter } from './bits.js'
import type { Body } from './body.js'
import { MAX_PACKET_BYTES } from './limits.js'
import { MalformedError } from './malformed.js'
import { readSections, type Section, writeSections } from './sections.js'

/** Every packet starts with the protocol that gave packets their layout. Later ones only add sections to it. */
const LAYOUT_VERSION = 2
const VERSION_BITS = 3
const GENERATION_BITS = 2
const SEQUENCE_BITS = 12
const TIME_BITS = 16
/** Exp-Golomb orders: about the logarithm of a usual value. */
const HELD_ORDER = 6
const TIME_ORDER = 20
const OFFSET_ORDER = 8
const INCARNATION_ORDER = 41

export const GENERATION_RANGE = 2 ** GENERATION_BITS
export const SEQUENCE_RANGE = 2 ** SEQUENCE_BITS
export const TIME_RANGE_MS = 2 ** TIME_BITS
export const MAX_ACK_SPAN = 255
/** The header of a stream packet takes less than the difference. */
export const MAX_STREAM_CHUNK_BYTES = MAX_PACKET_BYTES - 30

/** Which of the other side's state packets have arrived. */
export interface Ack {
  /** The newest one. */
  sequence: number
  /** How long ago it arrived, which makes every acknowledgement a clock sample. */
  heldMs: number
  /** Whether each of the packets before it arrived, newest first. */
  earlier: boolean[]
}

/** Sent until the link is open, and again after the sender's clock steps. */
export interface Hello {
  generation: number
  /** The packet's time, whole. */
  sentAtMs: number
  /** The incarnation whose room time the sender keeps; undefined while it does not know the time. */
  timeline: number | undefined
}

/** A user's unreliable message. */
export interface Datagram extends Body {
  /** Its bytes are a `TimedBody`. */
  isWrapped: boolean
}

/** The start of a packet on the state lane. PDUs fill the rest. Wrapping numbers are read as their low bits. */
export interface StateHeader {
  generation: number
  sequence: number
  sentAtMs: number
  ack: Ack | undefined
  /** Asks for an answer at once. With nothing else in it, the packet is a ping. */
  wantsAck: boolean
  /** The sender hears nothing on the WebRTC connection, and asks for the relay. */
  wantsRelay: boolean
  goodbye: boolean
  hello: Hello | undefined
  /** How many bytes of the other side's stream have arrived. */
  streamAck: number | undefined
  /** A few bytes that rode along for the entities, of which only the newest count. */
  note: Uint8Array | undefined
  datagrams: Datagram[]
  /** Protocol 2 defines none, and steps over all. */
  sections?: Section<BitWriter>[]
}

/** A packet on the reliable lane: a piece of the sender's stream of messages. */
export interface StreamPacket {
  generation: number
  offset: number
  streamAck: number
  bytes: Uint8Array
}

export type Packet =
  ({ lane: 'reliable' } & StreamPacket) | ({ lane: 'state'; pdus: BitReader } & StateHeader)

/** The number nearest to `near` whose remainder by `range` is `low`. */
export function unwrap(low: number, range: number, near: number): number {
  return low + Math.round((near - low) / range) * range
}

export function encodeStreamPacket(packet: StreamPacket): Uint8Array {
  const writer = startPacket(packet.generation, true)
  writer.count(packet.offset, OFFSET_ORDER)
  writer.count(packet.streamAck, OFFSET_ORDER)
  writer.bytes(packet.bytes)
  return writer.finish()
}

/** Returns the writer, for the PDUs. */
export function startStatePacket(header: StateHeader): BitWriter {
  const { ack, hello, streamAck, note, datagrams } = header
  const hasFlags = header.wantsAck || header.wantsRelay || header.goodbye
  const hasExtras =
    hasFlags || (hello ?? streamAck ?? note ?? datagrams[0] ?? header.sections?.[0]) !== undefined
  const writer = startPacket(header.generation, false)
  writer.flag(ack !== undefined)
  writer.flag(hasExtras)
  writer.bits(header.sequence % SEQUENCE_RANGE, SEQUENCE_BITS)
  writer.bits(header.sentAtMs % TIME_RANGE_MS, TIME_BITS)
  if (ack) writeAck(writer, ack)
  if (!hasExtras) return writer

  writer.flag(header.wantsAck)
  writer.flag(header.wantsRelay)
  writer.flag(header.goodbye)
  writer.flag(hello !== undefined)
  if (hello) writeHello(writer, hello)
  writer.flag(streamAck !== undefined)
  if (streamAck !== undefined) writer.count(streamAck, OFFSET_ORDER)
  writer.flag(note !== undefined)
  if (note) writer.block(note)
  for (const datagram of datagrams) {
    writer.flag(true)
    writer.flag(datagram.isWrapped)
    writer.flag(datagram.isJson)
    writer.block(datagram.bytes)
  }
  writer.flag(false)
  writeSections(writer, header.sections ?? [])
  return writer
}

export function decodePacket(bytes: Uint8Array): Packet {
  if (bytes.length > MAX_PACKET_BYTES)
    throw new MalformedError(`a packet of ${bytes.length} bytes is too large`)
  const reader = new BitReader(bytes)
  const version = reader.bits(VERSION_BITS)
  if (version !== LAYOUT_VERSION) throw new MalformedError(`a packet has the layout ${version}`)
  const generation = reader.bits(GENERATION_BITS)
  if (!reader.flag()) return readStatePacket(reader, generation)

  const offset = reader.count(OFFSET_ORDER)
  const streamAck = reader.count(OFFSET_ORDER)
  return { lane: 'reliable', generation, offset, streamAck, bytes: reader.bytes(reader.bitsLeft >> 3) }
}

/** Padding is under a byte and a PDU is longer, so no count is needed. */
export function hasMorePdus(reader: BitReader): boolean {
  return reader.bitsLeft >= 8
}

export function encodeGoodbye(generation: number): Uint8Array {
  const nothing = { ack: undefined, hello: undefined, streamAck: undefined, note: undefined, datagrams: [] }
  const flags = { wantsAck: false, wantsRelay: false, goodbye: true }
  return startStatePacket({ generation, sequence: 0, sentAtMs: 0, ...flags, ...nothing }).finish()
}

function startPacket(generation: number, reliable: boolean): BitWriter {
  const writer = new BitWriter()
  writer.bits(LAYOUT_VERSION, VERSION_BITS)
  writer.bits(generation % GENERATION_RANGE, GENERATION_BITS)
  writer.flag(reliable)
  return writer
}

function readStatePacket(reader: BitReader, generation: number): Packet {
  const hasAck = reader.flag()
  const hasExtras = reader.flag()
  const packet: Packet = {
    lane: 'state',
    generation,
    sequence: reader.bits(SEQUENCE_BITS),
    sentAtMs: reader.bits(TIME_BITS),
    ack: hasAck ? readAck(reader) : undefined,
    wantsAck: hasExtras && reader.flag(),
    wantsRelay: hasExtras && reader.flag(),
    goodbye: hasExtras && reader.flag(),
    hello: hasExtras && reader.flag() ? readHello(reader) : undefined,
    streamAck: hasExtras && reader.flag() ? reader.count(OFFSET_ORDER) : undefined,
    note: hasExtras && reader.flag() ? reader.block() : undefined,
    datagrams: [],
    pdus: reader,
  }
  while (hasExtras && reader.flag())
    packet.datagrams.push({ isWrapped: reader.flag(), isJson: reader.flag(), bytes: reader.block() })
  if (hasExtras) readSections(reader)
  return packet
}

function writeAck(writer: BitWriter, ack: Ack): void {
  writer.bits(ack.sequence % SEQUENCE_RANGE, SEQUENCE_BITS)
  writer.count(ack.heldMs, HELD_ORDER)
  writer.count(ack.earlier.length, 1)
  const hasGaps = ack.earlier.includes(false)
  writer.flag(hasGaps)
  if (hasGaps) for (const arrived of ack.earlier) writer.flag(arrived)
}

function readAck(reader: BitReader): Ack {
  const sequence = reader.bits(SEQUENCE_BITS)
  const heldMs = reader.count(HELD_ORDER)
  const span = reader.count(1)
  if (span > MAX_ACK_SPAN) throw new MalformedError(`an acknowledgement of ${span} packets is too long`)
  const hasGaps = reader.flag()
  const earlier: boolean[] = []
  while (earlier.length < span) earlier.push(hasGaps ? reader.flag() : true)
  return { sequence, heldMs, earlier }
}

function writeHello(writer: BitWriter, hello: Hello): void {
  writer.count(hello.generation)
  writer.count(hello.sentAtMs, TIME_ORDER)
  writer.flag(hello.timeline !== undefined)
  if (hello.timeline !== undefined) writer.count(hello.timeline, INCARNATION_ORDER)
}

function readHello(reader: BitReader): Hello {
  const generation = reader.count()
  const sentAtMs = reader.count(TIME_ORDER)
  const timeline = reader.flag() ? reader.count(INCARNATION_ORDER) : undefined
  return { generation, sentAtMs, timeline }
}
