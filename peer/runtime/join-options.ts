import { isIceUrl } from '../../protocol/ice-url.js'
import { checkObject, invalid, oneOf } from '../api/check.js'
import type { Kinds } from '../api/kinds.js'
import type { Messages, Transactions } from '../api/messages.js'
import type { RoomOptions } from '../api/options.js'

/** What `joinRoom` takes. */
export interface JoinOptions<
  K extends Kinds = Kinds,
  M extends Messages = Messages,
  T extends Transactions = Transactions,
> extends Omit<RoomOptions<K, M, T>, 'token'> {
  /** Handed to the server's `authorize` hook. A function is asked anew at each connection, so its token may rotate. */
  token?: string | (() => string | undefined | Promise<string | undefined>)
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
export function checkJoinOptions(options: JoinOptions): void {
  checkObject('the options of joinRoom', options as unknown)
  const { signal, iceServers = [], iceTransportPolicy = 'all' } = options
  if (signal !== undefined && typeof signal?.addEventListener !== 'function') {
    throw invalid('signal', 'an AbortSignal', signal)
  }
  oneOf(['all', 'relay'])('iceTransportPolicy', iceTransportPolicy)
  if (!Array.isArray(iceServers))
    throw invalid('iceServers', "a list, such as [{ urls: 'stun:host' }]", iceServers)
  for (const server of iceServers) {
    for (const url of [server?.urls].flat()) {
      if (!isIceUrl(url)) {
        throw invalid(
          'each of the urls in iceServers',
          'a stun: or turn: address such as stun:host:3478',
          url,
        )
      }
      if (url.startsWith('turn') && !(server.username && server.credential)) {
        throw invalid('a TURN server in iceServers', 'given a username and a credential', url)
      }
    }
  }
}
