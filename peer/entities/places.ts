import type { NodeId } from '../../protocol/signaling.js'
import type { RoomSettings } from '../api/options.js'
import { distance } from '../motion/vector.js'
import type { Entities } from './entities.js'

/**
 * This node is where its viewpoint is, or else its first entity. A peer is wherever the nearer of the two is.
 * Undefined if either node has neither.
 */
export function distanceBetweenPlayers(
  { owned, sender, receiver, all }: Entities,
  { visibility }: RoomSettings,
  peerId: NodeId,
): number | undefined {
  const [ownId] = owned.keys()
  const here = visibility?.viewpoint ?? all.get(ownId ?? '')?.worldPose().position
  const [announcement] = receiver.peers.get(peerId)?.byId.values() ?? []
  const viewpoint = sender.peers.get(peerId)?.peerViewpoint.interest?.viewpoint
  const places = [viewpoint, announcement?.entity?.worldPose().position]
  const apart = Math.min(...places.map((there) => (here && there ? distance(here, there) : Infinity)))
  return Number.isFinite(apart) ? apart : undefined
}
