import { invalid } from '../peer/api/check.js'
import type { Vec3 } from '../protocol/geometry.js'
import {
  AT,
  type DisEntityId,
  type DisEntityType,
  type DisOrientation,
  ENTITY_STATE_TYPE,
  type EntityStatePdu,
  type EntityStateUpdate,
  FIXED_BYTES,
  HEADER_BYTES,
  MARKING_BYTES,
  NEWEST_VERSION,
  OLDEST_VERSION,
  OTHER_PARAMETER_BYTES,
  RECORD_BYTES,
  UPDATE_AT,
  UPDATE_FIXED_BYTES,
  UPDATE_TYPE,
} from './entity-state.js'

/** Why part of a datagram gave no Entity State PDU. Only `other-type` is normal. */
export type SkipReason = 'other-type' | 'other-version' | 'truncated' | 'nonsensical' | 'not-finite'

/** DIS 7 starts each PDU of a bundle on a multiple of this. Not every sender does. */
const BUNDLE_ALIGNMENT = 8

/**
 * Reads every Entity State PDU of DIS 5, 6 or 7 in a datagram. Whatever the bytes are, it does not throw:
 * `onSkip` hears of each part that is left out. The PDUs share no memory with the datagram.
 */
export function decodeEntityStates(
  datagram: ArrayBufferLike | ArrayBufferView,
  onSkip?: (reason: SkipReason) => void,
): EntityStatePdu[] {
  return decodeBundle(datagram, readState, onSkip)
}

/** The same, with the Entity State Update PDUs in their places among them. */
export function decodeStatesAndUpdates(
  datagram: Uint8Array,
  onSkip?: (reason: SkipReason) => void,
): (EntityStatePdu | EntityStateUpdate)[] {
  const read: Reader<EntityStatePdu | EntityStateUpdate> = (bytes, view, start, length) =>
    (bytes[start + AT.pduType] === UPDATE_TYPE ? readUpdate : readState)(bytes, view, start, length)
  return decodeBundle(datagram, read, onSkip)
}

type Reader<Pdu> = (datagram: Uint8Array, view: DataView, start: number, length: number) => Pdu | SkipReason

function decodeBundle<Pdu extends object>(
  datagram: ArrayBufferLike | ArrayBufferView,
  read: Reader<Pdu>,
  onSkip: ((reason: SkipReason) => void) | undefined,
): Pdu[] {
  const bytes = bytesOf(datagram)
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength)
  const pdus: Pdu[] = []
  let start = 0
  do {
    const fault = framingFault(view, start)
    if (fault) {
      onSkip?.(fault)
      break
    }
    const length = lengthOf(view, start)
    const result = read(bytes, view, start, length)
    if (typeof result === 'string') onSkip?.(result)
    else pdus.push(result)
    start = skipPadding(bytes, start + length)
  } while (start < bytes.length)
  return pdus
}

function bytesOf(datagram: ArrayBufferLike | ArrayBufferView): Uint8Array {
  if (datagram instanceof Uint8Array) return datagram
  if (ArrayBuffer.isView(datagram))
    return new Uint8Array(datagram.buffer, datagram.byteOffset, datagram.byteLength)
  // By its tag, since it may come from another realm, and not every page has SharedArrayBuffer.
  if (/ArrayBuffer]$/.test(Object.prototype.toString.call(datagram))) return new Uint8Array(datagram)
  throw invalid('datagram', 'an ArrayBuffer, or a view of one such as a Uint8Array', datagram)
}

/** After one of these, there is no telling where the next PDU starts. */
function framingFault(view: DataView, start: number): SkipReason | undefined {
  if (view.byteLength - start < HEADER_BYTES) return 'truncated'
  const version = view.getUint8(start + AT.protocolVersion)
  const length = lengthOf(view, start)
  if (version === 0 || version > NEWEST_VERSION || length < HEADER_BYTES) return 'nonsensical'
  return start + length > view.byteLength ? 'truncated' : undefined
}

/** open-dis for JavaScript leaves the length at 0 unless its user fills it in. The PDU's own layout then gives it. */
function lengthOf(view: DataView, start: number): number {
  const stated = view.getUint16(start + AT.length)
  if (stated > 0) return stated
  const rest = view.byteLength - start
  const type = view.getUint8(start + AT.pduType)
  if ((type !== ENTITY_STATE_TYPE && type !== UPDATE_TYPE) || rest <= AT.recordCount) return rest
  const fixedBytes = type === UPDATE_TYPE ? UPDATE_FIXED_BYTES : FIXED_BYTES
  return fixedBytes + RECORD_BYTES * view.getUint8(start + AT.recordCount)
}

function skipPadding(datagram: Uint8Array, end: number): number {
  let next = end
  while (next % BUNDLE_ALIGNMENT !== 0 && datagram[next] === 0) next += 1
  return next
}

function readState(
  datagram: Uint8Array,
  view: DataView,
  start: number,
  length: number,
): EntityStatePdu | SkipReason {
  if (view.getUint8(start + AT.pduType) !== ENTITY_STATE_TYPE) return 'other-type'
  if (view.getUint8(start + AT.protocolVersion) < OLDEST_VERSION) return 'other-version'
  if (length < FIXED_BYTES) return 'truncated'
  const recordsEnd = FIXED_BYTES + RECORD_BYTES * view.getUint8(start + AT.recordCount)
  if (length < recordsEnd) return 'truncated'

  const pdu = readFixedPart(datagram, view, start)
  const hasFiniteRates = isFiniteVector(pdu.acceleration) && isFiniteVector(pdu.angularVelocity)
  if (!isFiniteUpdate(pdu) || !hasFiniteRates) return 'not-finite'
  pdu.variableRecords = readRecords(datagram, start + FIXED_BYTES, start + recordsEnd)

  const headerPadding = view.getUint8(start + AT.headerPadding)
  const afterMarking = readAfterMarking(datagram, start + AT.marking, pdu.marking.length)
  if (headerPadding !== 0 || afterMarking !== '' || length > recordsEnd) {
    const afterRecords = readBytes(datagram, start + recordsEnd, length - recordsEnd)
    pdu.stray = { headerPadding, afterMarking, afterRecords }
  }
  return pdu
}

function readUpdate(
  datagram: Uint8Array,
  view: DataView,
  start: number,
  length: number,
): EntityStateUpdate | SkipReason {
  if (view.getUint8(start + AT.protocolVersion) < OLDEST_VERSION) return 'other-version'
  if (length < UPDATE_FIXED_BYTES) return 'truncated'
  const recordsEnd = UPDATE_FIXED_BYTES + RECORD_BYTES * view.getUint8(start + AT.recordCount)
  if (length < recordsEnd) return 'truncated'
  const update = {
    exerciseId: view.getUint8(start + AT.exerciseId),
    timestamp: view.getUint32(start + AT.timestamp),
    entityId: readEntityId(view, start + AT.entityId),
    velocity: readVector(view, start + UPDATE_AT.velocity),
    location: readLocation(view, start + UPDATE_AT.location),
    orientation: readOrientation(view, start + UPDATE_AT.orientation),
    appearance: view.getUint32(start + UPDATE_AT.appearance),
    variableRecords: readRecords(datagram, start + UPDATE_FIXED_BYTES, start + recordsEnd),
  }
  return isFiniteUpdate(update) ? update : 'not-finite'
}

function readFixedPart(datagram: Uint8Array, view: DataView, start: number): EntityStatePdu {
  return {
    protocolVersion: view.getUint8(start + AT.protocolVersion),
    exerciseId: view.getUint8(start + AT.exerciseId),
    protocolFamily: view.getUint8(start + AT.protocolFamily),
    timestamp: view.getUint32(start + AT.timestamp),
    status: view.getUint8(start + AT.status),
    entityId: readEntityId(view, start + AT.entityId),
    forceId: view.getUint8(start + AT.forceId),
    entityType: readType(view, start + AT.entityType),
    alternativeType: readType(view, start + AT.alternativeType),
    velocity: readVector(view, start + AT.velocity),
    location: readLocation(view, start + AT.location),
    orientation: readOrientation(view, start + AT.orientation),
    appearance: view.getUint32(start + AT.appearance),
    algorithm: view.getUint8(start + AT.algorithm),
    otherParameters: readBytes(datagram, start + AT.otherParameters, OTHER_PARAMETER_BYTES),
    acceleration: readVector(view, start + AT.acceleration),
    angularVelocity: readVector(view, start + AT.angularVelocity),
    markingCharset: view.getUint8(start + AT.markingCharset),
    marking: readMarking(datagram, start + AT.marking),
    capabilities: view.getUint32(start + AT.capabilities),
    variableRecords: [],
  }
}

function readEntityId(view: DataView, at: number): DisEntityId {
  return { site: view.getUint16(at), application: view.getUint16(at + 2), entity: view.getUint16(at + 4) }
}

function readLocation(view: DataView, at: number): Vec3 {
  return { x: view.getFloat64(at), y: view.getFloat64(at + 8), z: view.getFloat64(at + 16) }
}

function readOrientation(view: DataView, at: number): DisOrientation {
  return { psi: view.getFloat32(at), theta: view.getFloat32(at + 4), phi: view.getFloat32(at + 8) }
}

function readRecords(datagram: Uint8Array, from: number, to: number): number[][] {
  const records: number[][] = []
  for (let at = from; at < to; at += RECORD_BYTES) records.push(readBytes(datagram, at, RECORD_BYTES))
  return records
}

function readType(view: DataView, at: number): DisEntityType {
  return {
    kind: view.getUint8(at),
    domain: view.getUint8(at + 1),
    country: view.getUint16(at + 2),
    category: view.getUint8(at + 4),
    subcategory: view.getUint8(at + 5),
    specific: view.getUint8(at + 6),
    extra: view.getUint8(at + 7),
  }
}

function readVector(view: DataView, at: number): Vec3 {
  return { x: view.getFloat32(at), y: view.getFloat32(at + 4), z: view.getFloat32(at + 8) }
}

// A plain array, since a small typed one takes several times as long to make.
function readBytes(datagram: Uint8Array, at: number, count: number): number[] {
  const bytes = new Array<number>(count)
  for (let index = 0; index < count; index++) bytes[index] = datagram[at + index] ?? 0
  return bytes
}

function readMarking(datagram: Uint8Array, at: number): string {
  let marking = ''
  for (let index = 0; index < MARKING_BYTES; index++) {
    const code = datagram[at + index] ?? 0
    if (code === 0) break
    marking += String.fromCharCode(code)
  }
  return marking
}

/** Senders that reuse a buffer leave old text behind the marking's terminating zero. */
function readAfterMarking(datagram: Uint8Array, at: number, markingLength: number): string {
  const first = markingLength + 1
  let end = MARKING_BYTES
  while (end > first && datagram[at + end - 1] === 0) end -= 1
  return end > first ? String.fromCharCode(...readBytes(datagram, at + first, end - first)) : ''
}

function isFiniteUpdate({
  orientation: { psi, theta, phi },
  location,
  velocity,
}: EntityStateUpdate): boolean {
  return Number.isFinite(psi + theta + phi) && isFiniteVector(location) && isFiniteVector(velocity)
}

function isFiniteVector({ x, y, z }: Vec3): boolean {
  return Number.isFinite(x) && Number.isFinite(y) && Number.isFinite(z)
}
