import { MAX_MEMBERS } from '../protocol/signaling.js'
import { DEFAULT_MAX_ROOM_SIZE } from './rooms/state.js'

/** What a server allows. Each is a whole number, and a client that passes one is told which. */
export interface Limits {
  /** Players' nodes in a room. Default 32, at most 256. */
  roomSize: number
  /** Rooms, on all servers that share a Redis. Default 10,000. */
  rooms: number
  /** Open sockets from one IPv4 address or IPv6 /64. Default 256. */
  connectionsPerAddress: number
  /** New sockets a second from one address, averaged over 10 s. Default 100. */
  connectsPerAddressPerS: number
  /** Messages a second from one node, in bursts of two seconds' worth. Default 4,000. */
  messagesPerS: number
  /** Bytes a second relayed for one node, in bursts of two seconds' worth. A packet counts as 250 at least. Default 4,000,000. */
  relayBytesPerS: number
  /** The same for all of a room's nodes on one server. Default 50,000,000. */
  relayBytesPerRoomPerS?: number
  /** Spectators in a room, beside its players, up to 256 in all. Default: none, but for 100 that `authorize` makes. */
  spectators?: number
  /** Pages of the lobby a second for one address, averaged over 10 s. Default 5. */
  listsPerAddressPerS?: number
  /** Quick matches a second for one address, averaged over 10 s. Default 10. */
  matchesPerAddressPerS?: number
  /** Bytes of leavers' goodbyes held for one address, of which half may come at once. Default 32,000,000. */
  goodbyeBytesPerAddress?: number
}

/**
 * A node that relays 60 full packets a second to each of 31 peers uses half of its rates. A room of 256 that relays
 * 1.5 packets a second between every two nodes uses half of its own.
 */
export const DEFAULT_LIMITS: Readonly<Required<Limits>> = {
  roomSize: DEFAULT_MAX_ROOM_SIZE,
  rooms: 10_000,
  connectionsPerAddress: 256,
  connectsPerAddressPerS: 100,
  messagesPerS: 4000,
  relayBytesPerS: 4_000_000,
  relayBytesPerRoomPerS: 50_000_000,
  spectators: 0,
  listsPerAddressPerS: 5,
  matchesPerAddressPerS: 10,
  goodbyeBytesPerAddress: 32_000_000,
}

export function resolveLimits(given: Partial<Limits> = {}): Required<Limits> {
  const limits = { ...DEFAULT_LIMITS }
  for (const [name, value] of Object.entries(given)) {
    if (!Object.hasOwn(limits, name)) {
      throw new TypeError(`there is no limit "${name}": use one of ${Object.keys(limits).join(', ')}`)
    }
    if (value === undefined) continue
    const min = name === 'spectators' ? 0 : 1
    const max = name === 'roomSize' || name === 'spectators' ? MAX_MEMBERS : Number.MAX_SAFE_INTEGER
    if (!Number.isInteger(value) || value < min || value > max) {
      const range = max === MAX_MEMBERS ? `from ${min} to ${max}` : 'above 0'
      throw new RangeError(`limits.${name} must be a whole number ${range}, got ${value}`)
    }
    limits[name as keyof Limits] = value
  }
  return limits
}
