import { type JoinOptions, joinRoom, type LinkState, type Room } from 'reckon-mesh/node'
import { onCleanUp } from './cleanup.js'
import { until } from './wait.js'

/** Joins a room from this process, and leaves it at `cleanUp`. */
export async function joinHeadless(options: JoinOptions): Promise<Room> {
  const room = await joinRoom(options)
  onCleanUp(() => room.leave())
  return room
}

export function countLinks(room: Room, link: LinkState): number {
  return [...room.peers.values()].filter((peer) => peer.link === link).length
}

/** Waits until every room has a direct link to each of the others. */
export async function untilMeshed(rooms: readonly Room[], timeoutMs?: number): Promise<void> {
  const meshed = (): boolean => rooms.every((room) => countLinks(room, 'direct') === rooms.length - 1)
  await until(`${rooms.length} nodes to link directly`, meshed, timeoutMs)
}
