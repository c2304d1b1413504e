import type { Kinds } from '../api/kinds.js'
import type { Messages, Transactions } from '../api/messages.js'
import type { Room } from '../api/room.js'
import { createPlainTimer } from './alarm.js'
import { createFrameClock } from './frame-time.js'
import { join } from './join.js'
import type { JoinOptions } from './join-options.js'
import SimplePeer from './simple-peer.js'
import { createWorkerTimer } from './worker-timer.js'

/**
 * Joins a room as a new node, and resolves once the room clock is known. Rejects with a `ReckonError` if an
 * option is wrong, or the server refuses or cannot be reached. The node leaves when the page closes.
 */
export function joinRoom<
  K extends Kinds = Kinds,
  M extends Messages = Messages,
  T extends Transactions = Transactions,
>(options: JoinOptions<K, M, T> = {}): Promise<Room<K, M, T>> {
  const environment = {
    pageUrl: globalThis.document?.baseURI ?? globalThis.location?.href,
    webRtc: globalThis.RTCPeerConnection && {
      SimplePeer,
      RTCPeerConnection,
      RTCSessionDescription,
      RTCIceCandidate,
    },
    countsWireBytes: /Chrome\//.test(globalThis.navigator?.userAgent),
    timers: [createPlainTimer(), createWorkerTimer()],
    frameTime: createFrameClock(),
  }
  return join(environment, options)
}
