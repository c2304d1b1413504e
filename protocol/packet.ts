import { BitReader, BitWriter } from './bits.js'
import { MAX_PACKET_BYTES } from './limits.js'
import { MalformedError } from './malformed.js'
import { type Piece, readPieces, writePieces } from './piece.js'

/** Every packet starts with the protocol that gave packets their layout. */
const LAYOUT_VERSION = 3
const VERSION_BITS = 3
const GENERATION_BITS = 2
/** So many that an acknowledgement which sat in a stalled relay cannot pass for that of a later packet. */
const SEQUENCE_BITS = 15
const TIME_BITS = 16
/** Exp-Golomb orders: about the logarithm of a usual value. */
const HELD_ORDER = 6
const TIME_ORDER = 20
const INCARNATION_ORDER = 41

export const GENERATION_RANGE = 2 ** GENERATION_BITS
export const SEQUENCE_RANGE = 2 ** SEQUENCE_BITS
export const TIME_RANGE_MS = 2 ** TIME_BITS
export const MAX_ACK_SPAN = 255

/** Which of the other side's packets have arrived. */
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
  /** Where its clock's last step ended, if the whole room takes that step; otherwise 0. */
  shiftedToMs: number
}

/** The start of a packet. Pieces follow, and PDUs fill the rest. Wrapping numbers are read as their low bits. */
export interface Header {
  generation: number
  sequence: number
  sentAtMs: number
  ack: Ack | undefined
  /** The sender hears nothing on the WebRTC connection, and asks for the relay. */
  wantsRelay: boolean
  hello: Hello | undefined
  /** A few bytes that rode along for the entities, of which only the newest count. */
  note: Uint8Array | undefined
  /** Users' unreliable messages. */
  datagrams: Uint8Array[]
}

export interface Packet extends Header {
  pieces: Piece[]
  /** Asks for an answer at once. With nothing else in it, the packet is a ping. */
  wantsAck: boolean
  pdus: BitReader
}

/** The number nearest to `near` whose remainder by `range` is `low`. */
export function unwrap(low: number, range: number, near: number): number {
  return low + Math.round((near - low) / range) * range
}

/** Returns the writer, for `endHeader`. */
export function startPacket(header: Header): BitWriter {
  const { ack, hello, note, datagrams } = header
  const hasExtras = header.wantsRelay || (hello ?? note ?? datagrams[0]) !== undefined
  const writer = new BitWriter()
  writer.bits(LAYOUT_VERSION, VERSION_BITS)
  writer.bits(header.generation % GENERATION_RANGE, GENERATION_BITS)
  writer.flag(ack !== undefined)
  writer.flag(hasExtras)
  writer.bits(header.sequence % SEQUENCE_RANGE, SEQUENCE_BITS)
  writer.bits(header.sentAtMs % TIME_RANGE_MS, TIME_BITS)
  if (ack) writeAck(writer, ack)
  if (hasExtras) {
    writer.flag(header.wantsRelay)
    writer.flag(hello !== undefined)
    if (hello) writeHello(writer, hello)
    writer.flag(note !== undefined)
    if (note) writer.block(note)
    for (const datagram of datagrams) {
      writer.flag(true)
      writer.block(datagram)
    }
    writer.flag(false)
  }
  return writer
}

/** The bytes that are left for pieces. Two are kept for padding and flags. */
export function roomAfter(header: BitWriter): number {
  return MAX_PACKET_BYTES - (header.bitCount >> 3) - 2
}

/** After this the writer takes PDUs. */
export function endHeader(writer: BitWriter, pieces: readonly Piece[], wantsAck: boolean): BitWriter {
  writePieces(writer, pieces)
  writer.flag(wantsAck)
  return writer
}

export function decodePacket(bytes: Uint8Array): Packet {
  if (bytes.length > MAX_PACKET_BYTES)
    throw new MalformedError(`a packet of ${bytes.length} bytes is too large`)
  const reader = new BitReader(bytes)
  const version = reader.bits(VERSION_BITS)
  if (version !== LAYOUT_VERSION) throw new MalformedError(`a packet has the layout ${version}`)
  const generation = reader.bits(GENERATION_BITS)
  const hasAck = reader.flag()
  const hasExtras = reader.flag()
  return {
    generation,
    sequence: reader.bits(SEQUENCE_BITS),
    sentAtMs: reader.bits(TIME_BITS),
    ack: hasAck ? readAck(reader) : undefined,
    wantsRelay: hasExtras && reader.flag(),
    hello: hasExtras && reader.flag() ? readHello(reader) : undefined,
    note: hasExtras && reader.flag() ? reader.block() : undefined,
    datagrams: hasExtras ? readDatagrams(reader) : [],
    pieces: readPieces(reader),
    wantsAck: reader.flag(),
    pdus: reader,
  }
}

/** Padding is under a byte and a PDU is longer, so no count is needed. */
export function hasMorePdus(reader: BitReader): boolean {
  return reader.bitsLeft >= 8
}

function readDatagrams(reader: BitReader): Uint8Array[] {
  const datagrams: Uint8Array[] = []
  while (reader.flag()) datagrams.push(reader.block())
  return datagrams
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
  writer.count(hello.shiftedToMs)
}

function readHello(reader: BitReader): Hello {
  const generation = reader.count()
  const sentAtMs = reader.count(TIME_ORDER)
  const timeline = reader.flag() ? reader.count(INCARNATION_ORDER) : undefined
  return { generation, sentAtMs, timeline, shiftedToMs: reader.count() }
}
