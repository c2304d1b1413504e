import type { Vec3 } from '../protocol/geometry.js'

/** Names an entity within an exercise. Site and application together name its simulation. */
export interface DisEntityId {
  site: number
  application: number
  entity: number
}

/** What an entity is, in the numbers of SISO-REF-010. */
export interface DisEntityType {
  kind: number
  domain: number
  country: number
  category: number
  subcategory: number
  specific: number
  extra: number
}

/** Z-Y-X Euler angles in radians, from Earth-centred axes to forward, right and down. */
export interface DisOrientation {
  psi: number
  theta: number
  phi: number
}

/** An IEEE 1278.1 Entity State PDU, with every value as it is on the wire. */
export interface EntityStatePdu {
  /** 5, 6 or 7. */
  protocolVersion: number
  exerciseId: number
  protocolFamily: number
  /** All 32 bits: see `timestampToSeconds`. */
  timestamp: number
  /** Padding before DIS 7. */
  status: number
  entityId: DisEntityId
  /** 0 other, 1 friendly, 2 opposing, 3 neutral. */
  forceId: number
  entityType: DisEntityType
  alternativeType: DisEntityType
  /** Earth-centred axes; body axes under algorithms 6 to 9. */
  velocity: Vec3
  /** Metres from the Earth's centre (WGS 84). */
  location: Vec3
  orientation: DisOrientation
  appearance: number
  /** The dead-reckoning algorithm: 1 to 9, or 0 for "other". */
  algorithm: number
  /** The 15 bytes of other dead-reckoning parameters. */
  otherParameters: number[]
  /** In the same axes as `velocity`. */
  acceleration: Vec3
  /** Radians a second about body axes. */
  angularVelocity: Vec3
  /** 1 is ASCII. */
  markingCharset: number
  /** Up to 11 characters, one for each byte before the first zero. */
  marking: string
  capabilities: number
  /** Articulated parts and the like, 16 bytes each. */
  variableRecords: number[][]
  /** Bytes that should be zero or absent and were not, kept so that the PDU is written back as it came. */
  stray?: { headerPadding: number; afterMarking: string; afterRecords: number[] }
}

/** An Entity State Update PDU: what changes often, for an entity that an Entity State PDU has described. */
export type EntityStateUpdate = Pick<
  EntityStatePdu,
  | 'exerciseId'
  | 'timestamp'
  | 'entityId'
  | 'velocity'
  | 'location'
  | 'orientation'
  | 'appearance'
  | 'variableRecords'
>

export const ENTITY_STATE_TYPE = 1
export const UPDATE_TYPE = 67
export const UPDATE_FIXED_BYTES = 72
export const HEADER_BYTES = 12
export const FIXED_BYTES = 144
export const RECORD_BYTES = 16
export const MARKING_BYTES = 11
export const OTHER_PARAMETER_BYTES = 15
export const OLDEST_VERSION = 5
export const NEWEST_VERSION = 7

/** Where each field starts. Everything is big-endian. */
export const AT = {
  protocolVersion: 0,
  exerciseId: 1,
  pduType: 2,
  protocolFamily: 3,
  timestamp: 4,
  length: 8,
  status: 10,
  headerPadding: 11,
  entityId: 12,
  forceId: 18,
  recordCount: 19,
  entityType: 20,
  alternativeType: 28,
  velocity: 36,
  location: 48,
  orientation: 72,
  appearance: 84,
  algorithm: 88,
  otherParameters: 89,
  acceleration: 104,
  angularVelocity: 116,
  markingCharset: 128,
  marking: 129,
  capabilities: 140,
} as const

/** The same for an Entity State Update PDU, which is laid out alike up to its count of records. */
export const UPDATE_AT = { velocity: 20, location: 32, orientation: 56, appearance: 68 } as const

/** The appearance bit by which a simulation says that an entity is gone. */
export const DEACTIVATED = 1 << 23
/** The appearance bit of an entity that is paused, and is not to be reckoned whatever its rates. */
export const FROZEN = 1 << 21

/** A DIS 7 PDU of exercise 1 with the given values, and zeros elsewhere. */
export function createEntityState(values: Partial<EntityStatePdu> = {}): EntityStatePdu {
  const otherType = { kind: 0, domain: 0, country: 0, category: 0, subcategory: 0, specific: 0, extra: 0 }
  return {
    protocolVersion: NEWEST_VERSION,
    exerciseId: 1,
    protocolFamily: 1,
    timestamp: 0,
    status: 0,
    entityId: { site: 1, application: 1, entity: 1 },
    forceId: 0,
    entityType: otherType,
    alternativeType: { ...(values.entityType ?? otherType) },
    velocity: { x: 0, y: 0, z: 0 },
    location: { x: 0, y: 0, z: 0 },
    orientation: { psi: 0, theta: 0, phi: 0 },
    appearance: 0,
    algorithm: 4,
    otherParameters: new Array(OTHER_PARAMETER_BYTES).fill(0),
    acceleration: { x: 0, y: 0, z: 0 },
    angularVelocity: { x: 0, y: 0, z: 0 },
    markingCharset: 1,
    marking: '',
    capabilities: 0,
    variableRecords: [],
    ...values,
  }
}
