import { invalid } from '../peer/api/check.js'
import type { Vec3 } from '../protocol/geometry.js'
import {
  AT,
  type DisEntityType,
  ENTITY_STATE_TYPE,
  type EntityStatePdu,
  FIXED_BYTES,
  HEADER_BYTES,
  MARKING_BYTES,
  NEWEST_VERSION,
  OLDEST_VERSION,
  OTHER_PARAMETER_BYTES,
  RECORD_BYTES,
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
  const bytes = bytesOf(datagram)
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength)
  const pdus: EntityStatePdu[] = []
  let start = 0
  do {
    const fault = framingFault(view, start)
    if (fault) {
      onSkip?.(fault)
      break
    }
    const length = view.getUint16(start + AT.length)
    const result = readPdu(bytes, view, start, length)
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
  const length = view.getUint16(start + AT.length)
  if (version === 0 || version > NEWEST_VERSION || length < HEADER_BYTES) return 'nonsensical'
  return start + length > view.byteLength ? 'truncated' : undefined
}

function skipPadding(datagram: Uint8Array, end: number): number {
  let next = end
  while (next % BUNDLE_ALIGNMENT !== 0 && datagram[next] === 0) next += 1
  return next
}

function readPdu(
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
  if (!isFinitePdu(pdu)) return 'not-finite'
  for (let offset = FIXED_BYTES; offset < recordsEnd; offset += RECORD_BYTES) {
    pdu.variableRecords.push(readBytes(datagram, start + offset, RECORD_BYTES))
  }

  const headerPadding = view.getUint8(start + AT.headerPadding)
  const afterMarking = readAfterMarking(datagram, start + AT.marking, pdu.marking.length)
  if (headerPadding !== 0 || afterMarking !== '' || length > recordsEnd) {
    const afterRecords = readBytes(datagram, start + recordsEnd, length - recordsEnd)
    pdu.stray = { headerPadding, afterMarking, afterRecords }
  }
  return pdu
}

function readFixedPart(datagram: Uint8Array, view: DataView, start: number): EntityStatePdu {
  return {
    protocolVersion: view.getUint8(start + AT.protocolVersion),
    exerciseId: view.getUint8(start + AT.exerciseId),
    protocolFamily: view.getUint8(start + AT.protocolFamily),
    timestamp: view.getUint32(start + AT.timestamp),
    status: view.getUint8(start + AT.status),
    entityId: {
      site: view.getUint16(start + AT.entityId),
      application: view.getUint16(start + AT.entityId + 2),
      entity: view.getUint16(start + AT.entityId + 4),
    },
    forceId: view.getUint8(start + AT.forceId),
    entityType: readType(view, start + AT.entityType),
    alternativeType: readType(view, start + AT.alternativeType),
    velocity: readVector(view, start + AT.velocity),
    location: {
      x: view.getFloat64(start + AT.location),
      y: view.getFloat64(start + AT.location + 8),
      z: view.getFloat64(start + AT.location + 16),
    },
    orientation: {
      psi: view.getFloat32(start + AT.orientation),
      theta: view.getFloat32(start + AT.orientation + 4),
      phi: view.getFloat32(start + AT.orientation + 8),
    },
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

function isFinitePdu(pdu: EntityStatePdu): boolean {
  const { psi, theta, phi } = pdu.orientation
  return (
    Number.isFinite(psi + theta + phi) &&
    isFiniteVector(pdu.location) &&
    isFiniteVector(pdu.velocity) &&
    isFiniteVector(pdu.acceleration) &&
    isFiniteVector(pdu.angularVelocity)
  )
}

function isFiniteVector({ x, y, z }: Vec3): boolean {
  return Number.isFinite(x) && Number.isFinite(y) && Number.isFinite(z)
}
