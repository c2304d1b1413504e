import type { Kinds } from '../api/kinds.js'
import type { Messages, Transactions } from '../api/messages.js'
import type { Room } from '../api/room.js'
import { headlessEnvironment } from './headless-environment.js'
import { join } from './join.js'
import type { JoinOptions } from './join-options.js'

/**
 * Joins a room as a headless node, over real WebRTC; `url` is required. Rejects with a `ReckonError` if an
 * option is wrong, the server refuses or cannot be reached, or node-datachannel is not installed. The node
 * keeps the process alive until `room.leave()`.
 */
export async function joinRoom<
  K extends Kinds = Kinds,
  M extends Messages = Messages,
  T extends Transactions = Transactions,
>(options: JoinOptions<K, M, T> = {}): Promise<Room<K, M, T>> {
  return join(await headlessEnvironment(), options)
}
