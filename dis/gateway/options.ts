import {
  type Check,
  checkFunction,
  checkObject,
  checkProperties,
  invalid,
  positive,
} from '../../peer/api/check.js'
import type { SkipReason } from '../decode.js'
import { NEWEST_VERSION, OLDEST_VERSION } from '../entity-state.js'
import { type Geodetic, RADIANS_PER_DEGREE } from '../geodesy.js'
import { parseEntityType } from '../notation.js'
import { requireInteger, requireWithin } from '../validation.js'
import { SHORTEST_TIMEOUT_MS } from './timeouts.js'

/** The kind of the room's entities that stand for DIS entities. They are never sent out again. */
export const DIS_KIND = 'dis'

/** Site, application and entity numbers above this mean "all" or "ask for one". */
export const MAX_ID_NUMBER = 65_533

/** The range of `speed`. */
export const SLOWEST = 0.01
export const FASTEST = 100

/** What a gateway works by. */
export interface GatewaySettings {
  /** PDUs of other exercises are skipped. Default 1. */
  exerciseId: number
  /** How many DIS entities the room may hold. Default 1000. */
  maxEntities: number
  /**
   * A DIS entity that is not heard of for this long is removed. Unless it is given, it is 12000, and DIS 7 entities that
   * may report less often stay for up to 144 s.
   */
  timeoutMs: number
  /** How much faster than real time the received traffic runs, as in a replay. Default 1. */
  speed: number
  /** With `application`, this gateway's DIS address. PDUs that bear it are taken for echoes. Default 1. */
  site: number
  /** Default: derived from the node's id, so that two gateways differ. */
  application: number
  /** The DIS version to send. Default 7. */
  protocolVersion: number
  /** The position error that triggers a DIS PDU, in metres. Default 1. */
  threshold: number
  /** The orientation error that triggers a DIS PDU, in radians. Default 3°. */
  angleThreshold: number
  /** The longest time between an entity's DIS PDUs. Default 5000. */
  heartbeatMs: number
  /** The type sent for entities with no `entityType` field. Default `'1:1:0:0:0:0:0'`, a land platform. */
  entityType: string
}

/** What `createGateway` takes. */
export interface GatewayOptions extends Partial<GatewaySettings> {
  /** Where the room's origin is on Earth. Default: at the first DIS entity; nothing is sent until then. */
  origin?: Geodetic
  /** Sends one datagram. Without it, the gateway only receives. */
  send?: (datagram: Uint8Array) => void
  /** Hears of each PDU that is skipped. `detail` is the exercise or entity concerned, where known. */
  onSkip?: (reason: GatewaySkipReason, detail: string | undefined) => void
}

/** Why a gateway left a PDU out. `stale` is one that a newer PDU overtook. With `too-many-parts` the rest of it was applied. */
export type GatewaySkipReason =
  SkipReason | 'other-exercise' | 'echo' | 'stale' | 'too-many-entities' | 'too-many-parts'

function whole(least: number, most: number): Check {
  return (name, value) => requireInteger(name, value as number, least, most)
}

const CHECKS: Readonly<Record<keyof GatewayOptions, Check>> = {
  exerciseId: whole(0, 255),
  maxEntities: whole(1, MAX_ID_NUMBER),
  timeoutMs: positive('milliseconds'),
  speed: (name, value) => requireWithin(name, value as number, SLOWEST, FASTEST),
  site: whole(1, MAX_ID_NUMBER),
  application: whole(1, MAX_ID_NUMBER),
  protocolVersion: whole(OLDEST_VERSION, NEWEST_VERSION),
  threshold: positive('metres'),
  angleThreshold: positive('radians'),
  heartbeatMs: positive('milliseconds'),
  entityType: (name, value) => {
    if (!parseEntityType(String(value))) throw invalid(name, 'seven numbers such as 1:2:225:1:3:0:0', value)
  },
  origin: checkObject,
  send: checkFunction,
  onSkip: checkFunction,
}

export function resolveSettings(options: GatewayOptions, nodeId: string): GatewaySettings {
  checkProperties('the options', options, CHECKS)
  return {
    exerciseId: options.exerciseId ?? 1,
    maxEntities: options.maxEntities ?? 1000,
    timeoutMs: options.timeoutMs ?? SHORTEST_TIMEOUT_MS,
    speed: options.speed ?? 1,
    site: options.site ?? 1,
    application: options.application ?? applicationOf(nodeId),
    protocolVersion: options.protocolVersion ?? NEWEST_VERSION,
    threshold: options.threshold ?? 1,
    angleThreshold: options.angleThreshold ?? 3 * RADIANS_PER_DEGREE,
    heartbeatMs: options.heartbeatMs ?? 5000,
    entityType: options.entityType ?? '1:1:0:0:0:0:0',
  }
}

/** From the upper half of the range, which numbers that people assign seldom reach. */
function applicationOf(nodeId: string): number {
  const span = 32_749
  let hash = 0
  for (const character of nodeId) hash = (hash * 131 + character.charCodeAt(0)) % span
  return MAX_ID_NUMBER - hash
}
