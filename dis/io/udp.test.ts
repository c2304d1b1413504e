import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { expect, onTestFinished, test } from 'vitest'
import { listenUdp, openUdpSender } from './udp.js'

const GROUP = '239.1.2.3'

test('a multicast group is joined and sent to on the chosen interface', async () => {
  const multicast = { interface: '127.0.0.1', ttl: 0 }
  const socket = await listenUdp({ host: GROUP, port: 0 }, multicast)
  onTestFinished(() => socket.close())
  const sender = await openUdpSender({ host: GROUP, port: socket.port }, expect.unreachable, multicast)
  onTestFinished(() => sender.close())
  sender.send(Uint8Array.of(7))
  const [datagram, from] = await once(socket, 'message')
  expect([[...datagram], from.address]).toEqual([[7], '127.0.0.1'])
})

test.each([
  [GROUP, GROUP],
  ['0.0.0.0', '127.0.0.1'],
])('listening on %s of one interface hears nothing that is sent to another address', async (host, heard) => {
  const multicast = { interface: '127.0.0.1', ttl: 0 }
  const listener = await listenUdp({ host, port: 0 }, multicast)
  onTestFinished(() => listener.close())
  const first = once(listener, 'message')
  for (const [index, target] of ['127.0.0.2', heard].entries()) {
    const sender = await openUdpSender({ host: target, port: listener.port }, expect.unreachable, multicast)
    sender.send(Uint8Array.of(index))
    await sender.close()
  }
  expect([...(await first)[0]]).toEqual([1])
})

test("a chosen interface still hears its network's broadcasts", async () => {
  const listener = await listenUdp({ host: '0.0.0.0', port: 0 }, { interface: '127.0.0.1' })
  onTestFinished(() => listener.close())
  const sender = createSocket('udp4')
  onTestFinished(() => sender.close())
  await once(sender.bind(0, '127.0.0.1'), 'listening')
  sender.setBroadcast(true)
  sender.send(Uint8Array.of(7), listener.port, '127.255.255.255')
  expect([...(await once(listener, 'message'))[0]]).toEqual([7])
})

test('an interface that is no address is refused by name', async () => {
  const [group, multicast] = [{ host: GROUP, port: 0 }, { interface: 'eth0' }]
  await expect(listenUdp(group, multicast)).rejects.toThrow('give --interface one of')
  await expect(openUdpSender(group, expect.unreachable, multicast)).rejects.toThrow('give --interface one of')
})
