import { type CapturedFrame, CaptureError, readFrames } from './frames.js'
import { Reassembly } from './reassembly.js'

/** One UDP datagram of a capture, without its addresses: nothing is ever sent to them. */
export interface CapturedDatagram {
  timeMs: number
  /** The destination port. */
  port: number
  payload: Uint8Array
}

/** By link type: the length of its header, and where that names the protocol, if it does. */
const LINK_HEADERS = new Map<number, { bytes: number; etherTypeAt?: number }>([
  [1, { bytes: 14, etherTypeAt: 12 }], // Ethernet
  [113, { bytes: 16, etherTypeAt: 14 }], // Linux "any" interface
  [276, { bytes: 20, etherTypeAt: 0 }], // Linux "any" interface, version 2
  [0, { bytes: 4 }], // loopback on macOS, BSD and Windows
  [108, { bytes: 4 }], // loopback on OpenBSD
  [12, { bytes: 0 }], // raw IP, under each of its numbers
  [14, { bytes: 0 }],
  [101, { bytes: 0 }],
  [228, { bytes: 0 }],
  [229, { bytes: 0 }],
])

const VLAN_ETHER_TYPES = [0x8100, 0x88a8, 0x9100]
const IP_ETHER_TYPES = [0x0800, 0x86dd]
const UDP = 17
const UDP_HEADER_BYTES = 8
const IPV6_HEADER_BYTES = 40
const IPV6_FRAGMENT = 44
const IPV6_OPTION_HEADERS = [0, 43, 60]

/** The UDP datagrams of a pcap or pcapng file, over IPv4 or IPv6, with fragments put together. */
export async function* readDatagrams(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<CapturedDatagram> {
  const reassembly = new Reassembly()
  let unknownLinkType: number | undefined
  let found = false
  for await (const frame of readFrames(chunks)) {
    if (!LINK_HEADERS.has(frame.linkType)) unknownLinkType = frame.linkType
    const packet = ipPacketOf(frame)
    const udp = packet && udpOf(packet, reassembly)
    if (!udp || udp.length < UDP_HEADER_BYTES) continue
    found = true
    yield { timeMs: frame.timeMs, port: word(udp, 2), payload: udp.subarray(UDP_HEADER_BYTES, word(udp, 4)) }
  }
  if (found) return
  if (unknownLinkType === undefined) throw new CaptureError('it holds no UDP datagram')
  throw new CaptureError(
    `its link type is ${unknownLinkType}; Ethernet, loopback, "any" and raw IP can be read`,
  )
}

function ipPacketOf({ linkType, bytes }: CapturedFrame): Uint8Array | undefined {
  const header = LINK_HEADERS.get(linkType)
  if (!header) return undefined
  let start = header.bytes
  if (header.etherTypeAt === undefined) return bytes.subarray(start)
  let etherType = word(bytes, header.etherTypeAt)
  for (; VLAN_ETHER_TYPES.includes(etherType); start += 4) etherType = word(bytes, start + 2)
  return IP_ETHER_TYPES.includes(etherType) ? bytes.subarray(start) : undefined
}

function udpOf(packet: Uint8Array, reassembly: Reassembly): Uint8Array | undefined {
  const version = byte(packet, 0) >> 4
  if (version === 4) return udpOfIpv4(packet, reassembly)
  return version === 6 ? udpOfIpv6(packet, reassembly) : undefined
}

function udpOfIpv4(packet: Uint8Array, reassembly: Reassembly): Uint8Array | undefined {
  if (byte(packet, 9) !== UDP) return undefined
  // A length of 0 is left for the network card to fill in.
  const body = packet.subarray((byte(packet, 0) & 0xf) * 4, word(packet, 2) || packet.length)
  const offset = (word(packet, 6) & 0x1fff) * 8
  const more = (word(packet, 6) & 0x2000) !== 0
  if (offset === 0 && !more) return body
  return reassembly.add(`${word(packet, 4)} ${packet.subarray(12, 20)}`, offset, body, more)
}

function udpOfIpv6(packet: Uint8Array, reassembly: Reassembly): Uint8Array | undefined {
  let protocol = byte(packet, 6)
  let body = packet.subarray(IPV6_HEADER_BYTES, IPV6_HEADER_BYTES + word(packet, 4))
  while (IPV6_OPTION_HEADERS.includes(protocol) && body.length > 0) {
    protocol = byte(body, 0)
    body = body.subarray((byte(body, 1) + 1) * 8)
  }
  if (protocol === UDP) return body
  if (protocol !== IPV6_FRAGMENT || byte(body, 0) !== UDP) return undefined
  const key = `${body.subarray(4, 8)} ${packet.subarray(8, IPV6_HEADER_BYTES)}`
  return reassembly.add(key, word(body, 2) & 0xfff8, body.subarray(8), (word(body, 2) & 1) === 1)
}

// Past the end these read zero, which leads to no datagram.
function byte(bytes: Uint8Array, at: number): number {
  return bytes[at] ?? 0
}

function word(bytes: Uint8Array, at: number): number {
  return byte(bytes, at) * 256 + byte(bytes, at + 1)
}
