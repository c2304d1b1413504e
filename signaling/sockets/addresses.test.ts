import { expect, it } from 'vitest'
import { AddressQuotas, TrustedProxies } from './addresses.js'

it.each([
  ['a stranger is not believed', '198.51.100.1', '203.0.113.9', '198.51.100.1'],
  ['a proxy is', '127.0.0.1', '203.0.113.9', '203.0.113.9'],
  ['a proxy on a dual-stack socket is', '::ffff:127.0.0.1', '2001:db8::1', '2001:db8::1'],
  ['what its client claimed is not', '127.0.0.1', '192.0.2.1, 203.0.113.9', '203.0.113.9'],
  ['a chain of proxies is followed', '127.0.0.1', '203.0.113.9, 10.1.2.3', '203.0.113.9'],
  ['a port is dropped', '127.0.0.1', '203.0.113.9:51234, 10.1.2.3:80', '203.0.113.9'],
  ['so are the brackets of IPv6', '127.0.0.1', '[2001:db8::1]:51234', '2001:db8::1'],
  ['a proxy that says nothing is the client', '127.0.0.1', undefined, '127.0.0.1'],
  ['a proxy that says nonsense is the client', '127.0.0.1', '<script>', '127.0.0.1'],
  ['a socket that has closed has no address', undefined, '203.0.113.9', ''],
])('forwarded addresses: %s', (_, remote, forwardedFor, client) => {
  expect(new TrustedProxies(['127.0.0.1', '10.0.0.0/8']).clientAddress(remote, forwardedFor)).toBe(client)
})

it('counts an IPv6 /64 as one address, however it is written', () => {
  const quotas = new AddressQuotas({ connectionsPerAddress: 1, connectsPerAddressPerS: 100 })
  const addresses = [
    '2001:db8::1',
    '2001:0DB8:0:0:ffff::2',
    '2001:db8:0:1::1',
    '::',
    '1:2:3:4:5:6:7:8',
    '::1.2.3.4',
  ]
  const refused = addresses.filter((address) => quotas.acquire(address, 0))
  expect(refused).toEqual(['2001:0DB8:0:0:ffff::2', '::1.2.3.4'])
})

it('limits new connections over 10 s, and stops explaining far past the limit', () => {
  const quotas = new AddressQuotas({ connectionsPerAddress: 100, connectsPerAddressPerS: 2 })
  const visit = (nowMs) => {
    const refusal = quotas.acquire('203.0.113.9', nowMs)
    quotas.release('203.0.113.9')
    return refusal?.code
  }
  expect(Array.from({ length: 21 }, () => visit(0))).toEqual([...Array(20), 'rate-limited'])
  expect(quotas.isSwamped('203.0.113.9', 0)).toBe(false)
  for (let count = 0; count < 100; count++) visit(9999)
  expect([quotas.isSwamped('203.0.113.9', 9999), quotas.isSwamped('203.0.113.8', 9999)]).toEqual([
    true,
    false,
  ])
  expect(visit(10_000)).toBeUndefined()
})
