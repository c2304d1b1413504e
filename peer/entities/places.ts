import type { NodeId } from '../../protocol/signaling.js'
import type { RoomSettings } from '../api/options.js'
import { distance } from '../motion/vector.js'
import type { Entities } from './entities.js'

/** A node is where its viewpoint is, or else where its first entity is. Undefined if either node has neither. */
export function distanceBetweenPlayers(
  { owned, sender, receiver, all }: Entities,
  { visibility }: RoomSettings,
  peerId: NodeId,
): number | undefined {
  const [ownId] = owned.keys()
  const [announcement] = receiver.peers.get(peerId)?.byId.values() ?? []
  const here = visibility?.viewpoint ?? all.get(ownId ?? '')?.worldPose().position
  const there =
    sender.peers.get(peerId)?.peerViewpoint.interest?.viewpoint ?? announcement?.entity?.worldPose().position
  const apart = here && there && distance(here, there)
  return Number.isFinite(apart) ? apart : undefined
}
