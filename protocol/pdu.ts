import type { BitReader, BitWriter } from './bits.js'
import type { Quat, Vec3 } from './geometry.js'
import { MalformedError } from './malformed.js'
import {
  readOrientation,
  readSigned,
  readVector,
  roundOrientation,
  roundVector,
  writeOrientation,
  writeSigned,
  writeVector,
} from './pdu-numbers.js'

/** The largest coordinate that a PDU holds, in metres. */
export const MAX_COORDINATE_M = 1e9

/** The teleport counter wraps at this. */
export const TELEPORT_RANGE = 8

/** The predictors that a PDU can name, the commonest first. Numbers are the algorithms of IEEE 1278.1. */
export const PDU_PREDICTORS = [
  'decaying-acceleration',
  'constant-turn',
  'second-order',
  'first-order',
  'hold',
  ...([1, 2, 3, 4, 5, 6, 7, 8, 9] as const),
] as const

export type PduPredictor = (typeof PDU_PREDICTORS)[number]

/** An entity's state at one time, and how to extrapolate it. Rates are in world axes. */
export interface MotionState {
  timeMs: number
  predictor: PduPredictor
  position: Vec3
  velocity: Vec3
  acceleration: Vec3
  orientation: Quat
  angularVelocity: Vec3
  /** How fast `decaying-acceleration` lets the acceleration fade, per second. */
  decay: number
  /** How fast the angular velocity fades, per second. */
  spinDecay: number
}

/** How finely a PDU's numbers are rounded. */
export interface PduPrecision {
  /** Positions are multiples of 2^positionExponent metres. */
  readonly positionExponent: number
  /** Rates are fine enough to stay within about a position step for 2^horizonExponent seconds. */
  readonly horizonExponent: number
  /** Orientations are multiples of about 2^angleExponent radians. */
  readonly angleExponent: number
}

/** What a PDU says besides motion. */
export interface PduMarks {
  /** Counts the entity's teleports, modulo `TELEPORT_RANGE`. A flag would be lost with its PDU. */
  readonly teleports: number
  /** A state that must be seen. */
  readonly key: boolean
}

/** A motion state as every node decodes it: integer room time, rounded values. Never changed once made. */
export interface Pdu extends Readonly<MotionState>, PduPrecision, PduMarks {}

const POSITION_EXPONENT = { least: -17, bits: 4 }
const HORIZON_EXPONENT = { least: -3, bits: 3 }
const ANGLE_EXPONENT = { least: -18, bits: 4 }
type Range = typeof POSITION_EXPONENT

/** The decay rates that a PDU can hold, per second. */
export const DECAYS: readonly number[] = [0, 0.5, 1, 2, 3, 5, 8, 16]
const DECAY_BITS = 3
const TELEPORT_BITS = 3
const AGE_ORDER = 3

const POSITION = { maxSteps: 2 ** 47 - 1, widthOrder: 4 }
const RATE = { maxSteps: 2 ** 36 - 1, widthOrder: 3 }

const velocityStep = (p: PduPrecision): number => 2 ** (p.positionExponent - p.horizonExponent)
const accelerationStep = (p: PduPrecision): number => 2 ** (p.positionExponent - 2 * p.horizonExponent + 1)
const spinStep = (p: PduPrecision): number => 2 ** (p.angleExponent - p.horizonExponent)

function fit(exponent: number, range: Range): number {
  return Math.min(Math.max(Math.floor(exponent), range.least), range.least + 2 ** range.bits - 1)
}

function nearestDecay(decay: number): number {
  return DECAYS.reduce((best, next) => (Math.abs(next - decay) < Math.abs(best - decay) ? next : best))
}

function isOriented({ orientation, angularVelocity: spin }: Readonly<MotionState>): boolean {
  return Math.abs(orientation.w) !== 1 || spin.x !== 0 || spin.y !== 0 || spin.z !== 0
}

/** Rounds a state to exactly what `readPdu` will return for it. `state.timeMs` must be an integer. */
export function createPdu(state: Readonly<MotionState>, wanted: PduPrecision, marks: PduMarks): Pdu {
  const precision = {
    positionExponent: fit(wanted.positionExponent, POSITION_EXPONENT),
    horizonExponent: fit(wanted.horizonExponent, HORIZON_EXPONENT),
    angleExponent: fit(wanted.angleExponent, ANGLE_EXPONENT),
  }
  const rounded: MotionState = {
    timeMs: state.timeMs,
    predictor: state.predictor,
    decay: nearestDecay(state.decay),
    position: roundVector(state.position, 2 ** precision.positionExponent, POSITION),
    velocity: roundVector(state.velocity, velocityStep(precision), RATE),
    acceleration: roundVector(state.acceleration, accelerationStep(precision), RATE),
    spinDecay: nearestDecay(state.spinDecay),
    orientation: roundOrientation(state.orientation, 2 ** precision.angleExponent),
    angularVelocity: roundVector(state.angularVelocity, spinStep(precision), RATE),
  }
  if (!isOriented(rounded)) {
    rounded.spinDecay = 0
    precision.angleExponent = ANGLE_EXPONENT.least
  }
  return assemble(rounded, precision, marks)
}

/** Every PDU is built here, so that all have one shape and the code that reads them stays fast. */
function assemble(state: MotionState, precision: PduPrecision, marks: PduMarks): Pdu {
  return {
    timeMs: state.timeMs,
    predictor: state.predictor,
    position: state.position,
    velocity: state.velocity,
    acceleration: state.acceleration,
    orientation: state.orientation,
    angularVelocity: state.angularVelocity,
    decay: state.decay,
    spinDecay: state.spinDecay,
    positionExponent: precision.positionExponent,
    horizonExponent: precision.horizonExponent,
    angleExponent: precision.angleExponent,
    teleports: marks.teleports % TELEPORT_RANGE,
    key: marks.key,
  }
}

export function writePdu(writer: BitWriter, pdu: Pdu, packetTimeMs: number): void {
  writeSigned(writer, packetTimeMs - pdu.timeMs, AGE_ORDER)
  writer.count(PDU_PREDICTORS.indexOf(pdu.predictor))
  writer.flag(pdu.key)
  writer.bits(pdu.teleports, TELEPORT_BITS)
  writer.bits(pdu.positionExponent - POSITION_EXPONENT.least, POSITION_EXPONENT.bits)
  writer.bits(pdu.horizonExponent - HORIZON_EXPONENT.least, HORIZON_EXPONENT.bits)
  writer.bits(DECAYS.indexOf(pdu.decay), DECAY_BITS)
  writeVector(writer, pdu.position, 2 ** pdu.positionExponent, POSITION)
  writeVector(writer, pdu.velocity, velocityStep(pdu), RATE)
  writeVector(writer, pdu.acceleration, accelerationStep(pdu), RATE)
  writer.flag(isOriented(pdu))
  if (!isOriented(pdu)) return
  writer.bits(pdu.angleExponent - ANGLE_EXPONENT.least, ANGLE_EXPONENT.bits)
  writer.bits(DECAYS.indexOf(pdu.spinDecay), DECAY_BITS)
  writeOrientation(writer, pdu.orientation, 2 ** pdu.angleExponent)
  writeVector(writer, pdu.angularVelocity, spinStep(pdu), RATE)
}

/** Throws `MalformedError`. Every number in the result is finite. */
export function readPdu(reader: BitReader, packetTimeMs: number): Pdu {
  const timeMs = packetTimeMs - readSigned(reader, AGE_ORDER)
  const predictor = PDU_PREDICTORS[reader.count()]
  if (predictor === undefined) throw new MalformedError('a PDU names an unknown predictor')
  const key = reader.flag()
  const teleports = reader.bits(TELEPORT_BITS)
  const precision = {
    positionExponent: reader.bits(POSITION_EXPONENT.bits) + POSITION_EXPONENT.least,
    horizonExponent: reader.bits(HORIZON_EXPONENT.bits) + HORIZON_EXPONENT.least,
    angleExponent: ANGLE_EXPONENT.least,
  }
  const state: MotionState = {
    timeMs,
    predictor,
    decay: DECAYS[reader.bits(DECAY_BITS)] ?? 0,
    position: readVector(reader, 2 ** precision.positionExponent, POSITION),
    velocity: readVector(reader, velocityStep(precision), RATE),
    acceleration: readVector(reader, accelerationStep(precision), RATE),
    spinDecay: 0,
    orientation: { x: 0, y: 0, z: 0, w: 1 },
    angularVelocity: { x: 0, y: 0, z: 0 },
  }
  if (reader.flag()) {
    precision.angleExponent += reader.bits(ANGLE_EXPONENT.bits)
    state.spinDecay = DECAYS[reader.bits(DECAY_BITS)] ?? 0
    state.orientation = readOrientation(reader, 2 ** precision.angleExponent)
    state.angularVelocity = readVector(reader, spinStep(precision), RATE)
  }
  return assemble(state, precision, { teleports, key })
}
