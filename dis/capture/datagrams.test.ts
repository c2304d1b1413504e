import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { captureOf, chunksOf, ipv4, ipv6, pcap, udp } from '../testing/capture-writer.js'
import { resave } from '../testing/tshark.js'
import { readDatagrams } from './datagrams.js'
import { CaptureError } from './frames.js'

const PAYLOAD = Uint8Array.from({ length: 45 }, (_, index) => index + 1)
const TIME_MS = 1_700_000_000_250
const EXPECTED = [{ timeMs: expect.closeTo(TIME_MS, 2), port: 3000, payload: PAYLOAD }]
const UDP = udp(PAYLOAD)

async function read(file, into = []) {
  for await (const datagram of readDatagrams(chunksOf(file, 13))) into.push(datagram)
  return into
}

const framesOf = (...packets) => packets.map((bytes) => ({ timeMs: TIME_MS, bytes }))
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex')
const MACS = '020000000001 020000000002'

describe('a capture is read', () => {
  test.each([
    ['Ethernet, with its checksum kept', 1, [hex(`${MACS} 0800`), ipv4(UDP), hex('deadbeef')]],
    ['two VLAN tags', 1, [hex(`${MACS} 88a8 0005 8100 0006 0800`), ipv4(UDP)]],
    ['IPv6 over Ethernet', 1, [hex(`${MACS} 86dd`), ipv6(UDP)]],
    ['Linux "any"', 113, [hex('0000 0304 0006 0000000000000000 0800'), ipv4(UDP)]],
    ['Linux "any" version 2', 276, [hex('0800 0000 00000001 0304 00 06 0000000000000000'), ipv4(UDP)]],
    ['loopback on macOS or Windows', 0, [hex('02000000'), ipv4(UDP)]],
  ])('from %s', async (_name, linkType, parts) => {
    expect(await read(pcap(framesOf(Buffer.concat(parts)), { linkType }))).toEqual(EXPECTED)
  })

  test.each([{ bigEndian: true }, { nanoseconds: true }])('as %o', async (format) => {
    expect(await read(pcap(framesOf(ipv4(UDP)), format))).toEqual(EXPECTED)
  })

  test('as Wireshark saves pcapng, in either resolution, and with files joined end to end', async () => {
    const [micro, nano] = [false, true].map((nanoseconds) =>
      resave(pcap(framesOf(ipv4(UDP)), { nanoseconds }), 'pcapng'),
    )
    expect(await read(Buffer.concat([micro, nano]))).toEqual([...EXPECTED, ...EXPECTED])
  })

  test('from fragments in any order, among other traffic', async () => {
    const first = ipv4(UDP.subarray(0, 24), { more: true })
    const last = ipv4(UDP.subarray(24), { offset: 24 })
    expect(await read(pcap(framesOf(last, ipv4(UDP, { protocol: 6 }), first)))).toEqual(EXPECTED)

    const fragment = (header, part) => ipv6(Buffer.concat([hex(header), part]), 44)
    const fragments = [
      fragment('1100 0001 00000007', UDP.subarray(0, 24)),
      fragment('1100 0018 00000007', UDP.subarray(24)),
    ]
    expect(await read(pcap(framesOf(...fragments)))).toEqual(EXPECTED)
  })

  test('up to where it was cut off', async () => {
    const before = []
    const file = captureOf(framesOf(PAYLOAD, PAYLOAD))
    await expect(read(file.subarray(0, -5), before)).rejects.toThrow('ends in the middle of a record')
    expect(before).toEqual(EXPECTED)
  })
})

test.each([
  ['it is empty', Buffer.alloc(0)],
  ['it is not a pcap or pcapng file', Buffer.from('No.,Time,Source,Destination')],
  ['it holds no UDP datagram', pcap(framesOf(ipv4(UDP, { protocol: 6 })))],
  ['its link type is 127', pcap(framesOf(ipv4(UDP)), { linkType: 127 })],
])('a file is refused because %s', async (message, file) => {
  await expect(read(file)).rejects.toThrow(message)
})

test('a damaged file gives datagrams or a CaptureError, and nothing else', async () => {
  const whole = captureOf(framesOf(PAYLOAD, PAYLOAD))
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 6 })
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(whole, resave(whole, 'pcapng')), damage, async (file, changes) => {
      const damaged = Buffer.from(file)
      for (const [at, value] of changes) damaged[at % damaged.length] = value
      const outcome = await read(damaged).catch((error) => error)
      expect(Array.isArray(outcome) || outcome instanceof CaptureError).toBe(true)
    }),
    { seed: 1, numRuns: 1000 },
  )
})
