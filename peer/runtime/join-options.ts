import { ReckonError } from '../api/error.js'
import type { Kinds } from '../api/kinds.js'
import type { RoomOptions } from '../api/options.js'

/** What `joinRoom` takes. */
export interface JoinOptions<K extends Kinds = Kinds> extends RoomOptions<K> {
  /** The server, with any path that a proxy puts it under. Default: the page's own server. */
  url?: string | URL
  /** Gives up joining. It has no effect once `joinRoom` has resolved: call `room.leave()` then. */
  signal?: AbortSignal
  /** STUN and TURN servers to use in place of those that the server names. */
  iceServers?: readonly { urls: string | string[]; username?: string; credential?: string }[]
  /** `'relay'` connects through TURN only, which hides this node's address from its peers. Default `'all'`. */
  iceTransportPolicy?: 'all' | 'relay'
}

/** Checks the options that the core never sees, `url` aside. */
export function checkJoinOptions({ signal, iceServers, iceTransportPolicy }: JoinOptions): void {
  if (signal !== undefined && typeof signal?.addEventListener !== 'function') {
    refuse(`signal must be an AbortSignal, got ${signal}`)
  }
  if (![undefined, 'all', 'relay'].includes(iceTransportPolicy)) {
    refuse(`iceTransportPolicy must be 'all' or 'relay', got ${iceTransportPolicy}`)
  }
  if (iceServers === undefined) return
  if (!Array.isArray(iceServers)) refuse("iceServers must be a list, such as [{ urls: 'stun:host:3478' }]")
  for (const server of iceServers) {
    for (const url of [server?.urls].flat()) {
      if (!/^(stun|turn)s?:./.test(url)) refuse(`iceServers' urls must begin stun: or turn:, got ${url}`)
      if (url.startsWith('turn') && !(server.username && server.credential)) {
        refuse(`the TURN server ${url} in iceServers needs a username and a credential`)
      }
    }
  }
}

function refuse(message: string): never {
  throw new ReckonError('invalid-argument', message)
}
