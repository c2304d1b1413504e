import { isZero } from '../../peer/motion/vector.js'
import type { EntityStatePdu } from '../entity-state.js'

// The default heartbeats of IEEE 1278.1-2012, where they are named HBT_ESPDU_* and HBT_STATIONARY. Before DIS 7 all were 5 s.
const USUAL_HEARTBEAT_MS = 5000
const SLOW_PLATFORM_HEARTBEAT_MS = 55_000
const STATIONARY_HEARTBEAT_MS = 60_000
/** So one heartbeat may be lost, and the next be late. */
const HEARTBEATS_IN_A_TIMEOUT = 2.4

const PLATFORM = 1
/** Land, surface and subsurface. */
const SLOW_DOMAINS = [1, 3, 4]
/** Life forms, environmental entities and cultural features, which may report as seldom as what stands still. */
const SLOW_KINDS = [3, 4, 5]

export const SHORTEST_TIMEOUT_MS = USUAL_HEARTBEAT_MS * HEARTBEATS_IN_A_TIMEOUT
export const LONGEST_TIMEOUT_MS = STATIONARY_HEARTBEAT_MS * HEARTBEATS_IN_A_TIMEOUT

/** How long the standard has a receiver keep an entity after this PDU. */
export function standardTimeoutMs({
  protocolVersion,
  entityType,
  velocity,
  algorithm,
}: EntityStatePdu): number {
  if (protocolVersion < 7) return SHORTEST_TIMEOUT_MS
  if (algorithm === 1 || isZero(velocity) || SLOW_KINDS.includes(entityType.kind)) return LONGEST_TIMEOUT_MS
  const isSlowPlatform = entityType.kind === PLATFORM && SLOW_DOMAINS.includes(entityType.domain)
  return isSlowPlatform ? SLOW_PLATFORM_HEARTBEAT_MS * HEARTBEATS_IN_A_TIMEOUT : SHORTEST_TIMEOUT_MS
}
