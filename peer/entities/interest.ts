import type { Interest } from '../../protocol/entity-messages.js'
import type { Visibility } from '../api/options.js'
import { createVector, distance } from '../motion/vector.js'
import type { Handle } from './handle.js'
import { isVector } from './sample-check.js'

/** An entity enters at the radius and leaves at this many radii, so one on the edge does not flicker. */
const EXIT_RADII = 1.15
/** Peers are told of the viewpoint again when it has moved by this share of the radius. */
const VIEWPOINT_STEP = 0.08

/** How one peer should have one entity. Undefined means not at all. */
export type Need = { hidden: boolean; looseness: number } | undefined

const IN_FULL: Need = { hidden: false, looseness: 1 }
/** To judge hits with. */
const FOR_ARBITER: Need = { hidden: true, looseness: 1 }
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
  if (distanceM > radius * (isShown ? EXIT_RADII : 1)) {
    if (isArbiter) return FOR_ARBITER
    return entity.persistent ? FOR_HEIR : undefined
  }
  // The viewpoint may be a step nearer than it was last said to be.
  const looseness = (distanceM - radius * VIEWPOINT_STEP) / fullDetailRadius
  return isArbiter || looseness <= 1 ? IN_FULL : { hidden: false, looseness }
}

/** What to tell peers now: `told` itself, unless the visibility has changed enough. */
export function interestToTell(
  visibility: Visibility | undefined,
  told: Interest | undefined,
): Interest | undefined {
  if (!visibility) return undefined
  const { radius, fullDetailRadius, viewpoint } = visibility
  // The user's vector can turn to NaN at any time, with no call to refuse.
  if (!isVector(viewpoint)) return told
  const isSameShape = told?.radius === radius && told.fullDetailRadius === fullDetailRadius
  if (isSameShape && distance(viewpoint, told.viewpoint) < radius * VIEWPOINT_STEP) return told
  return { viewpoint: createVector(viewpoint), radius, fullDetailRadius }
}
