// Reliable messages travel as numbered pieces, in the same packets as everything else. Each topic is a stream.
import type { BitReader, BitWriter } from './bits.js'
import { MalformedError } from './malformed.js'

/** It leaves room for the longest packet header, and for its own. */
export const MAX_PIECE_BYTES = 1000
export const MAX_PIECE_HEADER_BYTES = 20
/** A message can wait for earlier ones of the topics below this. */
export const FOLLOWED_TOPICS = 3
const MAX_TOPIC = 127
const SERIAL_ORDER = 6
const LENGTH_ORDER = 10

/** What the first piece of a message says of the whole. */
export interface MessageHead {
  isJson: boolean
  length: number
  /** By topic: how many more of its messages this one waits for than the last on this stream did. */
  follows: readonly number[]
}

export interface Piece {
  topic: number
  /** Counts the pieces of one topic. */
  serial: number
  head: MessageHead | undefined
  bytes: Uint8Array
}

export function writePieces(writer: BitWriter, pieces: readonly Piece[]): void {
  let last: Piece | undefined
  for (const piece of pieces) {
    const { topic, serial, head, bytes } = piece
    const isNext = last?.topic === topic && last.serial + 1 === serial
    writer.flag(true)
    if (last) writer.flag(isNext)
    if (!isNext) {
      writer.count(topic)
      writer.count(serial, SERIAL_ORDER)
    }
    writer.flag(head !== undefined)
    if (head) {
      writer.flag(head.isJson)
      for (let each = 0; each < FOLLOWED_TOPICS; each++) writer.count(head.follows[each] ?? 0)
      writer.flag(head.length > bytes.length)
      if (head.length > bytes.length) writer.count(head.length, LENGTH_ORDER)
    }
    writer.block(bytes)
    last = piece
  }
  writer.flag(false)
}

export function readPieces(reader: BitReader): Piece[] {
  const pieces: Piece[] = []
  while (reader.flag()) {
    const last = pieces.at(-1)
    const [topic, serial] =
      last && reader.flag() ? [last.topic, last.serial + 1] : [reader.count(), reader.count(SERIAL_ORDER)]
    if (topic > MAX_TOPIC) throw new MalformedError(`there is no topic ${topic}`)
    const start = reader.flag() && {
      isJson: reader.flag(),
      follows: Array.from({ length: FOLLOWED_TOPICS }, () => reader.count()),
      length: reader.flag() ? reader.count(LENGTH_ORDER) : undefined,
    }
    const bytes = reader.block()
    const head = start ? { ...start, length: start.length ?? bytes.length } : undefined
    pieces.push({ topic, serial, head, bytes })
  }
  return pieces
}
