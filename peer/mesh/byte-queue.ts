const SMALL_BYTES = 1024

/** Bytes that are added at the end and dropped from the front. */
export class ByteQueue {
  private buffer = new Uint8Array(0)
  private start = 0
  private end = 0

  get length(): number {
    return this.end - this.start
  }

  push(bytes: Uint8Array): void {
    if (this.end + bytes.length > this.buffer.length) {
      const grown = new Uint8Array(Math.max(SMALL_BYTES, 2 * this.length + bytes.length))
      grown.set(this.peek(0, this.length))
      this.buffer = grown
      this.end = this.length
      this.start = 0
    }
    this.buffer.set(bytes, this.end)
    this.end += bytes.length
  }

  /** A view that later calls never overwrite. */
  peek(offset: number, length: number): Uint8Array {
    return this.buffer.subarray(this.start + offset, this.start + offset + length)
  }

  drop(length: number): void {
    this.start += length
    if (this.length > 0 || this.buffer.length <= SMALL_BYTES) return
    // One large message should not cost its memory for the rest of the link's life.
    this.buffer = new Uint8Array(0)
    this.start = 0
    this.end = 0
  }
}
