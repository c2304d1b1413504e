import { createSocket, type Socket } from 'node:dgram'
import { lookup } from 'node:dns/promises'
import { once } from 'node:events'

/** Enough for a heartbeat of some thousands of entities that arrives at once. */
const RECEIVE_BUFFER_BYTES = 4 * 1024 * 1024
const GROUP = /^(22[4-9]\.|23\d\.|ff..:)/i

export interface Address {
  host: string
  port: number
}

export interface MulticastOptions {
  /** This machine's address on the network to use, or `::%name` for IPv6. Default: the system's choice. */
  interface?: string
  /** How many hops a datagram may make. Default 1, which is the local network. */
  ttl?: number
}

export interface UdpSender {
  send(datagram: Uint8Array): void
  /** Resolves once what was handed to `send` has left. */
  close(): Promise<void>
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`
}

/** Binds a socket to an address of this machine, or joins a multicast group. */
export async function listenUdp({ host, port }: Address, multicast: MulticastOptions = {}): Promise<Socket> {
  const { address, type, any } = await resolve(host)
  const isGroup = GROUP.test(address)
  // Simulators on one machine share the port on which broadcasts and groups arrive.
  const socket = createSocket({ type, reuseAddr: isGroup || address === any })
  try {
    await once(socket.bind(port, isGroup ? any : address), 'listening')
    if (isGroup) socket.addMembership(address, multicast.interface)
  } catch (cause) {
    socket.close()
    throw new Error(`cannot listen on UDP ${formatAddress({ host, port })}: ${explain(cause)}`, { cause })
  }
  try {
    socket.setRecvBufferSize(RECEIVE_BUFFER_BYTES)
  } catch {
    // Where the system refuses, its default serves.
  }
  return socket
}

/** Sends to one address, from a socket that reads nothing. */
export async function openUdpSender(
  target: Address,
  onError: (error: Error) => void,
  multicast: MulticastOptions = {},
): Promise<UdpSender> {
  const { address, type, any } = await resolve(target.host)
  const isLoopback = address.startsWith('127.') || address === '::1'
  const socket = createSocket(type)
  await once(socket.bind(0, isLoopback ? address : any), 'listening')
  // Only a permission: a subnet's broadcast address cannot be told from any other.
  if (type === 'udp4' && !isLoopback) socket.setBroadcast(true)
  try {
    if (multicast.interface && GROUP.test(address)) socket.setMulticastInterface(multicast.interface)
    if (multicast.ttl !== undefined) socket.setMulticastTTL(multicast.ttl)
  } catch (cause) {
    socket.close()
    throw new Error(`cannot send to UDP ${formatAddress(target)}: ${explain(cause)}`, { cause })
  }
  socket.on('error', onError)

  let lastSent = Promise.resolve()
  return {
    send(datagram) {
      lastSent = new Promise((sent) => {
        socket.send(datagram, target.port, address, (error) => {
          if (error) onError(error)
          sent()
        })
      })
    },
    async close() {
      await lastSent
      socket.close()
    },
  }
}

async function resolve(host: string): Promise<{ address: string; type: 'udp4' | 'udp6'; any: string }> {
  const found = await lookup(host, { all: true }).catch(() => [])
  // DIS is nearly always IPv4, and `localhost` may name both.
  const { address, family } = found.find((candidate) => candidate.family === 4) ?? found[0] ?? {}
  if (!address) throw new Error(`cannot find the host ${host}: check its name, or give its IP address`)
  return family === 6 ? { address, type: 'udp6', any: '::' } : { address, type: 'udp4', any: '0.0.0.0' }
}

function explain(error: unknown): string {
  const { code, syscall, message } = error as NodeJS.ErrnoException
  if (syscall === 'addMembership' || syscall === 'setMulticastInterface')
    return `no such interface for multicast (${code}); give --interface one of this machine's IP addresses`
  if (code === 'EADDRINUSE') return 'the port is in use; choose another with --port'
  if (code === 'EADDRNOTAVAIL') return 'that is not an address of this machine; change --host'
  if (code === 'EACCES') return 'permission denied; choose a --port above 1023'
  return message
}
