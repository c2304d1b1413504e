import { once } from 'node:events'
import { expect, onTestFinished, test } from 'vitest'
import { listenUdp, openUdpSender } from './udp.js'

const GROUP = '239.1.2.3'

test('a multicast group is joined and sent to on the chosen interface', async () => {
  const multicast = { interface: '127.0.0.1', ttl: 0 }
  const socket = await listenUdp({ host: GROUP, port: 0 }, multicast)
  onTestFinished(() => socket.close())
  const sender = await openUdpSender(
    { host: GROUP, port: socket.address().port },
    expect.unreachable,
    multicast,
  )
  onTestFinished(() => sender.close())
  sender.send(Uint8Array.of(7))
  const [datagram, from] = await once(socket, 'message')
  expect([[...datagram], from.address]).toEqual([[7], '127.0.0.1'])
})

test('an interface that is no address is refused by name', async () => {
  const [group, multicast] = [{ host: GROUP, port: 0 }, { interface: 'eth0' }]
  await expect(listenUdp(group, multicast)).rejects.toThrow('give --interface one of')
  await expect(openUdpSender(group, expect.unreachable, multicast)).rejects.toThrow('give --interface one of')
})
