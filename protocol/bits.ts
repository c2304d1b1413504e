import { MalformedError } from './malformed.js'

/** The widest run that is moved with 32-bit arithmetic; wider ones are split. */
const WORD_BITS = 24
const WORD_RANGE = 2 ** WORD_BITS
const MAX_COUNT_BITS = 52
const BLOCK_ORDER = 4
/** V8 keeps arrays up to the first size on its heap, which is cheap. A packet that outgrows it grows once. */
const FIRST_BYTES = 64
const GROWN_BYTES = 1280

const LEAST_EXPONENT = -32
const POWERS_OF_TWO = Float64Array.from({ length: 96 }, (_, index) => 2 ** (index + LEAST_EXPONENT))

/** A table, because `**` costs as much as the rest of a vector's encoding. */
export function powerOfTwo(exponent: number): number {
  return POWERS_OF_TWO[exponent - LEAST_EXPONENT] ?? 2 ** exponent
}

/** The number of bits that hold a non-negative integer: 0 for 0, 3 for 5. */
export function bitLength(value: number): number {
  return value < 2 ** 32 ? 32 - Math.clz32(value) : 32 + bitLength(Math.floor(value / 2 ** 32))
}

/** Writes values of any width, most significant bit first. */
export class BitWriter {
  private buffer = new Uint8Array(FIRST_BYTES)
  private position = 0

  get bitCount(): number {
    return this.position
  }

  /** Writes a non-negative integer below 2^width, of up to 53 significant bits. */
  bits(value: number, width: number): void {
    if (width > WORD_BITS) {
      this.bits(Math.floor(value / WORD_RANGE), width - WORD_BITS)
      this.bits(value % WORD_RANGE, WORD_BITS)
      return
    }
    // With the bits already in its first byte, a run always fits one 32-bit word.
    this.reserve(32)
    const { buffer, position } = this
    const index = position >> 3
    const word = (value & ((1 << width) - 1)) << (32 - width - (position & 7))
    buffer[index] = (buffer[index] ?? 0) | (word >>> 24)
    buffer[index + 1] = word >>> 16
    buffer[index + 2] = word >>> 8
    buffer[index + 3] = word
    this.position = position + width
  }

  flag(value: boolean): void {
    this.bits(value ? 1 : 0, 1)
  }

  /** Writes a non-negative integer as an Exp-Golomb code: values below 2^order take order + 1 bits. */
  count(value: number, order = 0): void {
    const shifted = value + powerOfTwo(order)
    // After as many zeros as it has bits beyond the least.
    this.bits(shifted, 2 * bitLength(shifted) - order - 1)
  }

  /** Another writer's bits, with no padding. */
  append(other: BitWriter): void {
    for (let done = 0; done < other.position; done += 8) {
      const width = Math.min(8, other.position - done)
      this.bits((other.buffer[done >> 3] ?? 0) >> (8 - width), width)
    }
  }

  /** Pads to a whole byte, then copies. */
  bytes(bytes: Uint8Array): void {
    this.position = (this.position + 7) & ~7
    this.reserve(bytes.length * 8)
    this.buffer.set(bytes, this.position >> 3)
    this.position += bytes.length * 8
  }

  /** Bytes after their length. */
  block(bytes: Uint8Array): void {
    this.count(bytes.length, BLOCK_ORDER)
    this.bytes(bytes)
  }

  /** A copy of what was written, padded with zeros to a whole byte. */
  finish(): Uint8Array {
    return this.buffer.slice(0, (this.position + 7) >> 3)
  }

  private reserve(width: number): void {
    const needed = (this.position + width + 7) >> 3
    if (needed <= this.buffer.length) return
    const grown = new Uint8Array(Math.max(needed * 2, GROWN_BYTES))
    grown.set(this.buffer)
    this.buffer = grown
  }
}

/** Reads what `BitWriter` wrote. Reading past the end throws `MalformedError`. */
export class BitReader {
  constructor(
    private readonly buffer: Uint8Array,
    private position = 0,
    private readonly end = buffer.length * 8,
  ) {}

  get bitsLeft(): number {
    return this.end - this.position
  }

  bits(width: number): number {
    if (width > WORD_BITS) return this.bits(width - WORD_BITS) * WORD_RANGE + this.bits(WORD_BITS)
    this.require(width)
    let value = 0
    let left = width
    while (left > 0) {
      const available = 8 - (this.position & 7)
      const taken = Math.min(available, left)
      const byte = this.buffer[this.position >> 3] ?? 0
      value = (value << taken) | ((byte >> (available - taken)) & ((1 << taken) - 1))
      this.position += taken
      left -= taken
    }
    return value
  }

  flag(): boolean {
    return this.bits(1) === 1
  }

  count(order = 0): number {
    let width = order
    while (!this.flag()) {
      width += 1
      if (width > MAX_COUNT_BITS) throw new MalformedError('a number is too long')
    }
    return powerOfTwo(width) + this.bits(width) - powerOfTwo(order)
  }

  /** Steps over some bits, and returns a reader of those alone. */
  slice(width: number): BitReader {
    this.require(width)
    this.position += width
    return new BitReader(this.buffer, this.position - width, this.position)
  }

  /** Skips to a whole byte, then returns a view, not a copy. */
  bytes(length: number): Uint8Array {
    this.position = (this.position + 7) & ~7
    this.require(length * 8)
    const start = this.position >> 3
    this.position += length * 8
    return this.buffer.subarray(start, start + length)
  }

  block(): Uint8Array {
    return this.bytes(this.count(BLOCK_ORDER))
  }

  private require(width: number): void {
    if (width > this.bitsLeft) throw new MalformedError('the data ends early')
  }
}
