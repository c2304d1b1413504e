import type { Interest } from '../../protocol/entity-messages.js'
import { distance } from '../motion/vector.js'
import type { Handle } from './handle.js'
import { VIEWPOINT_SLACK } from './viewpoint.js'

/** An entity enters at the radius and leaves at this many radii, so one on the edge does not flicker. */
const EXIT_RADII = 1.15

/** How one peer should have one entity. Undefined means not at all. */
export type Need = { hidden: boolean; looseness: number } | undefined

const IN_FULL: Need = { hidden: false, looseness: 1 }
/** Any node may become the arbiter and have to inherit it: heartbeats and rest poses are enough for that. */
const FOR_HEIR: Need = { hidden: true, looseness: Number.MAX_VALUE }

export function needOf(
  entity: Handle,
  interest: Interest | undefined,
  isShown: boolean,
  isArbiter: boolean,
): Need {
  if (!interest) return IN_FULL
  const { radius, viewpoint, fullDetailRadius = Infinity } = interest
  const distanceM = distance(entity.position, viewpoint)
  const hidden = distanceM > radius * (isShown ? EXIT_RADII : 1)
  if (hidden && !isArbiter) return entity.persistent ? FOR_HEIR : undefined
  // The arbiter judges hits on all it does not show, and has those as precisely as what is at its edge.
  const nearestM = Math.min(radius, distanceM - radius * VIEWPOINT_SLACK)
  return { hidden, looseness: Math.max(1, nearestM / fullDetailRadius) }
}
