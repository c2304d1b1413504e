// Reads the two capture formats, pcap and pcapng, a frame at a time, so that a file may be of any size.

/** One captured frame, from its link-layer header on. */
export interface CapturedFrame {
  timeMs: number
  linkType: number
  bytes: Uint8Array
}

/** A file that is not a capture, or is damaged from some point on. */
export class CaptureError extends Error {
  override readonly name: string = 'CaptureError'
}

/** Wireshark's own limit on a block. */
const MAX_RECORD_BYTES = 16 * 1024 * 1024
const MAX_INTERFACES = 4096

/** The first word of a pcap file, and the unit of its fractions of a second in ms. */
const PCAP_UNITS = new Map([
  [0xa1b2c3d4, 1e-3],
  [0xa1b23c4d, 1e-6],
])

const SECTION_BLOCK = 0x0a0d0d0a
const INTERFACE_BLOCK = 1
const OLD_PACKET_BLOCK = 2
const SIMPLE_PACKET_BLOCK = 3
const PACKET_BLOCK = 6
const BYTE_ORDER_MARK = 0x1a2b3c4d
const RESOLUTION_OPTION = 9

interface CaptureInterface {
  linkType: number
  unitMs: number
}

export async function* readFrames(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<CapturedFrame> {
  const source = new ByteSource(chunks[Symbol.asyncIterator]())
  try {
    const start = await source.peek(4)
    if (!start) throw new CaptureError('it is empty')
    if (start.getUint32(0) === SECTION_BLOCK) yield* readPcapng(source)
    else yield* readPcap(source, start)
  } finally {
    await source.close()
  }
}

async function* readPcap(source: ByteSource, start: DataView): AsyncGenerator<CapturedFrame> {
  const little = !PCAP_UNITS.has(start.getUint32(0))
  const unitMs = PCAP_UNITS.get(start.getUint32(0, little))
  if (!unitMs) throw new CaptureError('it is not a pcap or pcapng file; Wireshark can save it as one')
  const linkType = (await source.take(24)).getUint32(20, little) & 0xffff

  while (await source.peek(1)) {
    const header = await source.take(16)
    const timeMs = header.getUint32(0, little) * 1000 + header.getUint32(4, little) * unitMs
    const body = await source.take(header.getUint32(8, little))
    yield { timeMs, linkType, bytes: bytesOf(body, 0, body.byteLength) }
  }
}

async function* readPcapng(source: ByteSource): AsyncGenerator<CapturedFrame> {
  let interfaces: CaptureInterface[] = []
  let little = true
  let timeMs = 0

  while (await source.peek(1)) {
    const head = (await source.peek(12)) ?? source.cutShort()
    const type = head.getUint32(0, little)
    if (type === SECTION_BLOCK) {
      little = head.getUint32(8, true) === BYTE_ORDER_MARK
      interfaces = []
    }
    const length = head.getUint32(4, little)
    if (length < 12 || length % 4 !== 0) source.damaged()
    const block = await source.take(length)
    const end = length - 4

    if (type === INTERFACE_BLOCK) {
      if (end < 16 || interfaces.length >= MAX_INTERFACES) source.damaged()
      interfaces.push({ linkType: block.getUint16(8, little), unitMs: readUnitMs(block, end, little) })
    } else if (type === PACKET_BLOCK || type === OLD_PACKET_BLOCK) {
      if (end < 28) source.damaged()
      const index = type === PACKET_BLOCK ? block.getUint32(8, little) : block.getUint16(8, little)
      const { linkType, unitMs } = interfaces[index] ?? source.damaged()
      timeMs = (block.getUint32(12, little) * 2 ** 32 + block.getUint32(16, little)) * unitMs
      yield { timeMs, linkType, bytes: bytesOf(block, 28, Math.min(end, 28 + block.getUint32(20, little))) }
    } else if (type === SIMPLE_PACKET_BLOCK) {
      if (end < 12) source.damaged()
      const { linkType } = interfaces[0] ?? source.damaged()
      yield { timeMs, linkType, bytes: bytesOf(block, 12, end) }
    }
  }
}

/** The unit of an interface's times: a negative power of ten or of two, by default a microsecond. */
function readUnitMs(block: DataView, end: number, little: boolean): number {
  for (let at = 16; at + 5 <= end; at += 4 + Math.ceil(block.getUint16(at + 2, little) / 4) * 4) {
    if (block.getUint16(at, little) !== RESOLUTION_OPTION) continue
    const resolution = block.getUint8(at + 4)
    return 1000 * (resolution & 0x80 ? 2 : 10) ** -(resolution & 0x7f)
  }
  return 1e-3
}

function bytesOf(view: DataView, start: number, end: number): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset + start, end - start)
}

/** Hands out runs of bytes from chunks that end anywhere. */
class ByteSource {
  private waiting = new Uint8Array(0)
  private position = 0

  constructor(private readonly chunks: AsyncIterator<Uint8Array>) {}

  /** The next bytes, or undefined if there are too few. */
  async peek(count: number): Promise<DataView | undefined> {
    while (this.waiting.length < count) {
      const chunk = await this.chunks.next()
      if (chunk.done) return undefined
      const joined = new Uint8Array(this.waiting.length + chunk.value.length)
      joined.set(this.waiting)
      joined.set(chunk.value, this.waiting.length)
      this.waiting = joined
    }
    return new DataView(this.waiting.buffer, this.waiting.byteOffset, count)
  }

  async take(count: number): Promise<DataView> {
    if (count > MAX_RECORD_BYTES) this.damaged()
    const view = (await this.peek(count)) ?? this.cutShort()
    this.waiting = this.waiting.subarray(count)
    this.position += count
    return view
  }

  damaged(): never {
    throw new CaptureError(`it is damaged near byte ${this.position}`)
  }

  cutShort(): never {
    throw new CaptureError(`it ends in the middle of a record, after byte ${this.position}`)
  }

  async close(): Promise<void> {
    await this.chunks.return?.()
  }
}
