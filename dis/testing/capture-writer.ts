// Builds captures of our own, layer by layer.

export function udp(payload: Uint8Array, port = 3000): Buffer {
  const header = Buffer.alloc(8)
  header.writeUInt16BE(port, 0)
  header.writeUInt16BE(port, 2)
  header.writeUInt16BE(8 + payload.length, 4)
  return Buffer.concat([header, payload])
}

export function ipv4(body: Uint8Array, { offset = 0, more = false, protocol = 17 } = {}): Buffer {
  const header = Buffer.from([0x45, 0, 0, 0, 0, 7, 0, 0, 64, protocol, 0, 0, 127, 0, 0, 1, 127, 0, 0, 1])
  header.writeUInt16BE(20 + body.length, 2)
  header.writeUInt16BE((more ? 0x2000 : 0) | (offset / 8), 6)
  return Buffer.concat([header, body])
}

export function ipv6(body: Uint8Array, protocol = 17): Buffer {
  const header = Buffer.alloc(40)
  header.set([0x60, 0, 0, 0, body.length >> 8, body.length & 0xff, protocol, 64])
  header[23] = 1
  header[39] = 1
  return Buffer.concat([header, body])
}

export interface Frame {
  timeMs: number
  bytes: Uint8Array
}

/** A pcap file, by default of raw IP. */
export function pcap(
  frames: Frame[],
  { linkType = 101, bigEndian = false, nanoseconds = false } = {},
): Buffer {
  const words = (...values: number[]): Buffer => {
    const bytes = Buffer.from(Uint32Array.from(values).buffer)
    return bigEndian ? bytes.swap32() : bytes
  }
  const version = bigEndian ? 0x0002_0004 : 0x0004_0002
  const records = frames.flatMap(({ timeMs, bytes }) => {
    const fraction = Math.round((timeMs % 1000) * (nanoseconds ? 1e6 : 1e3))
    return [words(Math.floor(timeMs / 1000), fraction, bytes.length, bytes.length), bytes]
  })
  return Buffer.concat([
    words(nanoseconds ? 0xa1b23c4d : 0xa1b2c3d4, version, 0, 0, 262_144, linkType),
    ...records,
  ])
}

export function captureOf(datagrams: Frame[]): Buffer {
  return pcap(datagrams.map(({ timeMs, bytes }) => ({ timeMs, bytes: ipv4(udp(bytes)) })))
}

export async function* chunksOf(bytes: Uint8Array, size = 4096): AsyncGenerator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size)
}
