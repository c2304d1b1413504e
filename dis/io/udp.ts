import { createSocket, type Socket } from 'node:dgram'
import { lookup } from 'node:dns/promises'
import { EventEmitter, once } from 'node:events'
import { BlockList, isIPv4 } from 'node:net'
import { networkInterfaces } from 'node:os'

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

/** Emits `message` and `error`, as a socket does. */
export interface UdpListener extends EventEmitter {
  port: number
  close(): void
}

interface Resolved {
  address: string
  type: 'udp4' | 'udp6'
  /** The wildcard address of its family. */
  any: string
}

export interface UdpSender {
  send(datagram: Uint8Array): void
  /** Resolves once what was handed to `send` has left. */
  close(): Promise<void>
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`
}

/** Listens on an address of this machine, or joins a multicast group. */
export async function listenUdp(
  { host, port }: Address,
  multicast: MulticastOptions = {},
): Promise<UdpListener> {
  const resolved = await resolve(host)
  const { address, type, any } = resolved
  const isGroup = GROUP.test(address)
  const sockets: Socket[] = []
  const listener: UdpListener = Object.assign(new EventEmitter(), {
    port,
    close() {
      for (const socket of sockets.splice(0)) socket.close()
    },
  })
  try {
    for (const { local, senders } of bindingsFor(resolved, multicast.interface)) {
      // Simulators on one machine share the port on which broadcasts and groups arrive.
      const socket = createSocket({ type, reuseAddr: isGroup || address === any })
      sockets.push(socket)
      await once(socket.bind(listener.port, local), 'listening')
      listener.port = socket.address().port
      if (isGroup) socket.addMembership(address, multicast.interface)
      enlargeBuffer(socket)
      socket.on('error', (error) => listener.emit('error', error))
      socket.on('message', (datagram, from) => {
        if (senders?.check(from.address) !== false) listener.emit('message', datagram, from)
      })
    }
  } catch (cause) {
    listener.close()
    throw new Error(`cannot listen on UDP ${formatAddress({ host, port })}: ${explain(cause)}`, { cause })
  }
  return listener
}

/**
 * A socket on the wildcard address hears every network, so that is used only if no interface was chosen. On Windows an
 * interface's own address hears its groups and broadcasts too. Elsewhere each of those needs a socket bound to it.
 */
function bindingsFor(
  { address, any }: Resolved,
  chosen: string | undefined,
): { local: string; senders?: BlockList }[] {
  const isGroup = GROUP.test(address)
  if (!isGroup && address !== any) return [{ local: address }]
  if (process.platform === 'win32') return [{ local: chosen && isIPv4(chosen) ? chosen : any }]
  if (isGroup && any === '0.0.0.0') return [{ local: address }]
  if (!chosen) return [{ local: any }]
  if (isGroup) return [{ local: address + (chosen.match(/%.*/)?.[0] ?? '') }]

  const own = Object.values(networkInterfaces())
    .flat()
    .find((each) => each?.address === chosen)
  if (!own) throw new Error("give --interface one of this machine's IP addresses")
  if (own.family === 'IPv6') return [{ local: chosen }]
  const mask = own.netmask.split('.').map(Number)
  const broadcast = chosen
    .split('.')
    .map((part, index) => Number(part) | (255 - (mask[index] ?? 255)))
    .join('.')
  const senders = new BlockList()
  senders.addSubnet(chosen, Number(own.cidr?.split('/')[1] ?? 32))
  const ofNetwork = [...new Set([chosen, broadcast])].map((local) => ({ local }))
  // This broadcast address belongs to every network, and only Linux lets a socket be bound to it.
  return process.platform === 'linux' ? [...ofNetwork, { local: '255.255.255.255', senders }] : ofNetwork
}

function enlargeBuffer(socket: Socket): void {
  try {
    socket.setRecvBufferSize(RECEIVE_BUFFER_BYTES)
  } catch {
    // Where the system refuses, its default serves.
  }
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
  const chosen = type === 'udp4' && isIPv4(multicast.interface ?? '') ? multicast.interface : undefined
  try {
    await once(socket.bind(0, isLoopback ? address : (chosen ?? any)), 'listening')
    // Only a permission: a subnet's broadcast address cannot be told from any other.
    if (type === 'udp4' && !isLoopback) socket.setBroadcast(true)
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

async function resolve(host: string): Promise<Resolved> {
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
  if (code === 'EADDRNOTAVAIL') return 'that is not an address of this machine; change --host or --interface'
  if (code === 'EACCES') return 'permission denied; choose a --port above 1023'
  return message
}
