import { ReckonError } from '../peer/api/error.js'
import type { Vec3 } from '../protocol/geometry.js'
import {
  AT,
  type DisEntityType,
  ENTITY_STATE_TYPE,
  type EntityStatePdu,
  FIXED_BYTES,
  MARKING_BYTES,
  NEWEST_VERSION,
  OLDEST_VERSION,
  OTHER_PARAMETER_BYTES,
  RECORD_BYTES,
} from './entity-state.js'
import { requireInteger } from './validation.js'

/** Writes one PDU. A value that does not fit its field throws. What was decoded gives the same bytes, with a length of 0 filled in. */
export function encodeEntityState(pdu: EntityStatePdu): Uint8Array {
  requireInteger('protocolVersion', pdu.protocolVersion, OLDEST_VERSION, NEWEST_VERSION)
  const recordsEnd = FIXED_BYTES + RECORD_BYTES * pdu.variableRecords.length
  const length = recordsEnd + (pdu.stray?.afterRecords.length ?? 0)
  const writer = new FieldWriter(length)

  writer.unsigned(AT.protocolVersion, 1, 'protocolVersion', pdu.protocolVersion)
  writer.unsigned(AT.exerciseId, 1, 'exerciseId', pdu.exerciseId)
  writer.unsigned(AT.pduType, 1, 'the PDU type', ENTITY_STATE_TYPE)
  writer.unsigned(AT.protocolFamily, 1, 'protocolFamily', pdu.protocolFamily)
  writer.unsigned(AT.timestamp, 4, 'timestamp', pdu.timestamp)
  writer.unsigned(AT.length, 2, 'the length', length)
  writer.unsigned(AT.status, 1, 'status', pdu.status)
  writer.unsigned(AT.headerPadding, 1, 'stray.headerPadding', pdu.stray?.headerPadding ?? 0)

  writer.unsigned(AT.entityId, 2, 'entityId.site', pdu.entityId.site)
  writer.unsigned(AT.entityId + 2, 2, 'entityId.application', pdu.entityId.application)
  writer.unsigned(AT.entityId + 4, 2, 'entityId.entity', pdu.entityId.entity)
  writer.unsigned(AT.forceId, 1, 'forceId', pdu.forceId)
  writer.unsigned(AT.recordCount, 1, 'variableRecords.length', pdu.variableRecords.length)
  writer.type(AT.entityType, 'entityType', pdu.entityType)
  writer.type(AT.alternativeType, 'alternativeType', pdu.alternativeType)

  writer.vector(AT.velocity, 4, 'velocity', pdu.velocity)
  writer.vector(AT.location, 8, 'location', pdu.location)
  writer.float(AT.orientation, 4, 'orientation.psi', pdu.orientation.psi)
  writer.float(AT.orientation + 4, 4, 'orientation.theta', pdu.orientation.theta)
  writer.float(AT.orientation + 8, 4, 'orientation.phi', pdu.orientation.phi)
  writer.unsigned(AT.appearance, 4, 'appearance', pdu.appearance)

  writer.unsigned(AT.algorithm, 1, 'algorithm', pdu.algorithm)
  writer.block(AT.otherParameters, OTHER_PARAMETER_BYTES, 'otherParameters', pdu.otherParameters)
  writer.vector(AT.acceleration, 4, 'acceleration', pdu.acceleration)
  writer.vector(AT.angularVelocity, 4, 'angularVelocity', pdu.angularVelocity)

  writer.unsigned(AT.markingCharset, 1, 'markingCharset', pdu.markingCharset)
  writer.bytes.set(markingBytes(pdu), AT.marking)
  writer.unsigned(AT.capabilities, 4, 'capabilities', pdu.capabilities)
  pdu.variableRecords.forEach((record, index) => {
    writer.block(FIXED_BYTES + RECORD_BYTES * index, RECORD_BYTES, `variableRecords[${index}]`, record)
  })
  if (pdu.stray) writer.bytes.set(pdu.stray.afterRecords, recordsEnd)
  return writer.bytes
}

function markingBytes({ marking, stray }: EntityStatePdu): number[] {
  if (marking.length > MARKING_BYTES || /[\u0100-\uffff]/.test(marking)) {
    const message = `marking must be at most ${MARKING_BYTES} one-byte characters, got ${JSON.stringify(marking)}`
    throw new ReckonError('invalid-argument', message)
  }
  const text = `${marking}\0${stray?.afterMarking ?? ''}`.slice(0, MARKING_BYTES)
  return Array.from(text, (character) => character.charCodeAt(0))
}

/** A DataView wraps or rounds what does not fit; this names it instead. */
class FieldWriter {
  readonly bytes: Uint8Array
  private readonly view: DataView

  constructor(length: number) {
    this.bytes = new Uint8Array(length)
    this.view = new DataView(this.bytes.buffer)
  }

  unsigned(at: number, size: 1 | 2 | 4, name: string, value: number): void {
    requireInteger(name, value, 0, 256 ** size - 1)
    if (size === 1) this.view.setUint8(at, value)
    else if (size === 2) this.view.setUint16(at, value)
    else this.view.setUint32(at, value)
  }

  float(at: number, size: 4 | 8, name: string, value: number): void {
    if (!Number.isFinite(size === 4 ? Math.fround(value) : value)) {
      throw new ReckonError(
        'invalid-argument',
        `${name} must be a finite ${size * 8}-bit number, got ${value}`,
      )
    }
    if (size === 4) this.view.setFloat32(at, value)
    else this.view.setFloat64(at, value)
  }

  vector(at: number, size: 4 | 8, name: string, vector: Vec3): void {
    this.float(at, size, `${name}.x`, vector.x)
    this.float(at + size, size, `${name}.y`, vector.y)
    this.float(at + 2 * size, size, `${name}.z`, vector.z)
  }

  type(at: number, name: string, type: DisEntityType): void {
    this.unsigned(at, 1, `${name}.kind`, type.kind)
    this.unsigned(at + 1, 1, `${name}.domain`, type.domain)
    this.unsigned(at + 2, 2, `${name}.country`, type.country)
    this.unsigned(at + 4, 1, `${name}.category`, type.category)
    this.unsigned(at + 5, 1, `${name}.subcategory`, type.subcategory)
    this.unsigned(at + 6, 1, `${name}.specific`, type.specific)
    this.unsigned(at + 7, 1, `${name}.extra`, type.extra)
  }

  block(at: number, size: number, name: string, block: readonly number[]): void {
    if (block.length !== size) {
      throw new ReckonError('invalid-argument', `${name} must be ${size} bytes, got ${block.length}`)
    }
    for (const [index, byte] of block.entries()) this.unsigned(at + index, 1, `each byte of ${name}`, byte)
  }
}
