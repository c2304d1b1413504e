import { type BitReader, BitWriter, powerOfTwo } from './bits.js'
import type { Quat, Vec3 } from './geometry.js'
import { Vector } from './geometry.js'
import { MalformedError } from './malformed.js'
import { type PduChannels, readChannels, writeChannels } from './pdu-channels.js'
import {
  fromRodrigues,
  readChange,
  readVector,
  roundVector,
  toRodrigues,
  upright,
  writeChange,
  writeVector,
} from './pdu-numbers.js'
import {
  HOLD_STEP_MS,
  MAX_PATH_MS,
  MAX_PATH_STEPS,
  type PathPoint,
  type PathSteps,
  type PduPath,
  readPath,
  writePath,
} from './pdu-path.js'
import { MAX_SECTION_HEADER_BITS, readSections, type Section, writeSections } from './sections.js'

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
  /** After this long the prediction eases to a stop. Undefined means never. */
  goodForMs?: number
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
  /** Counts its owner's calls of attach and detach. Each starts a new frame of reference for the pose. */
  readonly frame?: number
  /** What the pose is relative to, if not the world. It is not written: the message that opens a frame names it. */
  parentId?: string
  readonly channels?: PduChannels
}

/** A motion state as every node decodes it: integer room time, rounded values. Never changed once made. */
export interface Pdu extends Readonly<MotionState>, PduPrecision, PduMarks {
  readonly path?: PduPath
}

interface Range {
  readonly least: number
  readonly most: number
}

const POSITION_EXPONENT: Range = { least: -17, most: 4 }
const HORIZON_EXPONENT: Range = { least: -4, most: 4 }
const ANGLE_EXPONENT: Range = { least: -18, most: -2 }
const TELEPORT_BITS = 3
const SECTION = { path: 0, goodFor: 1, frame: 2, channels: 3 } as const
const MAX_SECTION_BITS = 800 * 8
const GOOD_FOR_STEP_MS = 16
const GOOD_FOR_ORDER = 4
const NO_TURN: Vec3 = new Vector(0, 0, 0)

/** The most bits in a component. Values beyond are clamped; no position up to `MAX_COORDINATE_M` is. */
const POSITION_BITS = 48
const RATE_BITS = 37
const ORIENTATION_BITS = 22

const positionStep = (p: PduPrecision): number => powerOfTwo(p.positionExponent)
const velocityStep = (p: PduPrecision): number => powerOfTwo(p.positionExponent - p.horizonExponent)
const accelerationStep = (p: PduPrecision): number =>
  powerOfTwo(p.positionExponent - 2 * p.horizonExponent + 1)
/** A change of one in a Rodrigues parameter turns by up to four radians. */
const orientationStep = (p: PduPrecision): number => powerOfTwo(p.angleExponent - 2)
const spinStep = (p: PduPrecision): number => powerOfTwo(p.angleExponent - p.horizonExponent)

/**
 * What the PDU before this one in its packet was like. Neighbours are much alike, so each of these is written
 * as a change, which is mostly none and takes one bit.
 */
export interface PduContext {
  ageMs: number
  positionExponent: number
  horizonExponent: number
  angleExponent: number
  /** The widths of the position, velocity, acceleration, orientation and angular velocity. */
  readonly widths: number[]
}

/** The context of a packet's first PDU: a usual one at the default thresholds. */
export function createPduContext(): PduContext {
  return { ageMs: 0, positionExponent: -6, horizonExponent: -1, angleExponent: -7, widths: [12, 8, 6, 9, 7] }
}

function fit(exponent: number, { least, most }: Range): number {
  return Math.min(Math.max(Math.floor(exponent), least), most)
}

function readExponent(reader: BitReader, previous: number, range: Range): number {
  const exponent = readChange(reader, previous)
  if (fit(exponent, range) !== exponent) throw new MalformedError(`a PDU has a precision of 2^${exponent}`)
  return exponent
}

function isOriented({ orientation, angularVelocity: spin }: Readonly<MotionState>, path?: PduPath): boolean {
  if (path?.points.some((point) => Math.abs(point.orientation.w) !== 1)) return true
  return Math.abs(orientation.w) !== 1 || spin.x !== 0 || spin.y !== 0 || spin.z !== 0
}

/** Rounds a state to exactly what `readPdu` will return for it. `state.timeMs` must be an integer. */
export function createPdu(
  state: Readonly<MotionState>,
  wanted: PduPrecision,
  marks: PduMarks,
  path?: PduPath,
): Pdu {
  const precision = {
    positionExponent: fit(wanted.positionExponent, POSITION_EXPONENT),
    horizonExponent: fit(wanted.horizonExponent, HORIZON_EXPONENT),
    angleExponent: fit(wanted.angleExponent, ANGLE_EXPONENT),
  }
  const rounded: MotionState = {
    timeMs: state.timeMs,
    predictor: state.predictor,
    position: roundVector(state.position, positionStep(precision), POSITION_BITS),
    velocity: roundVector(state.velocity, velocityStep(precision), RATE_BITS),
    acceleration: roundVector(state.acceleration, accelerationStep(precision), RATE_BITS),
    orientation: roundOrientation(state.orientation, precision),
    goodForMs: state.goodForMs && Math.ceil(state.goodForMs / GOOD_FOR_STEP_MS) * GOOD_FOR_STEP_MS,
    angularVelocity: roundVector(state.angularVelocity, spinStep(precision), RATE_BITS),
  }
  const roundedPath = path && roundPath(path, rounded, precision)
  if (!isOriented(rounded, roundedPath)) precision.angleExponent = ANGLE_EXPONENT.least
  const pdu = assemble(rounded, precision, marks, roundedPath)
  // A path or the channels always fit a packet, but the longest of both would not. The path is the one to spare.
  if (!path?.points.length || !marks.channels || sectionBits(pdu) <= MAX_SECTION_BITS) return pdu
  return createPdu(state, wanted, marks, { ...path, points: [] })
}

function roundOrientation(orientation: Readonly<Quat>, precision: PduPrecision): Quat {
  return fromRodrigues(
    roundVector(toRodrigues(upright(orientation)), orientationStep(precision), ORIENTATION_BITS),
  )
}

/** Leaves out the points that lie too far back, in time or space, to be written. */
function roundPath(path: PduPath, end: MotionState, precision: PduPrecision): PduPath {
  const step = positionStep(precision)
  const points = path.points.map(({ timeMs, position, orientation }) => ({
    timeMs,
    position: roundVector(position, step, POSITION_BITS),
    orientation: roundOrientation(orientation, precision),
  }))
  const isOutOfReach = ({ timeMs, position: { x, y, z } }: PathPoint): boolean =>
    end.timeMs - timeMs > MAX_PATH_MS ||
    Math.max(Math.abs(x - end.position.x), Math.abs(y - end.position.y), Math.abs(z - end.position.z)) >
      MAX_PATH_STEPS * step
  const holdMs = Math.min(Math.ceil(Math.max(path.holdMs, 0) / HOLD_STEP_MS) * HOLD_STEP_MS, MAX_PATH_MS)
  return { holdMs, points: points.slice(points.findLastIndex(isOutOfReach) + 1), endsInJump: path.endsInJump }
}

function pathSteps(precision: PduPrecision, oriented: boolean): PathSteps {
  return { position: positionStep(precision), orientation: oriented ? orientationStep(precision) : 0 }
}

const NO_SECTIONS: readonly Section<BitWriter>[] = []
/** Unlike the rest of a PDU, these do not depend on the packet, so they are written once for all peers. */
const writtenSections = new WeakMap<Pdu, Section<BitWriter>[]>()

function sectionsOf(pdu: Pdu): readonly Section<BitWriter>[] {
  const { path, goodForMs, frame, channels } = pdu
  if (!path && !goodForMs && !frame && !channels) return NO_SECTIONS
  const known = writtenSections.get(pdu)
  if (known) return known
  const sections: Section<BitWriter>[] = []
  const start = (type: number): BitWriter => {
    const bits = new BitWriter()
    sections.push({ type, bits })
    return bits
  }
  if (path) writePath(start(SECTION.path), path, pdu, pathSteps(pdu, isOriented(pdu, path)))
  if (goodForMs) start(SECTION.goodFor).count(goodForMs / GOOD_FOR_STEP_MS - 1, GOOD_FOR_ORDER)
  if (frame) start(SECTION.frame).count(frame - 1)
  if (channels) writeChannels(start(SECTION.channels), channels, pdu.timeMs)
  writtenSections.set(pdu, sections)
  return sections
}

/** At most how many bits a PDU takes beyond one that has no sections. */
export function sectionBits(pdu: Pdu): number {
  return sectionsOf(pdu).reduce((sum, { bits }) => sum + bits.bitCount + MAX_SECTION_HEADER_BITS, 0)
}

/** Every PDU is built here, so that all have one shape and the code that reads them stays fast. */
function assemble(
  state: MotionState,
  precision: PduPrecision,
  marks: PduMarks,
  path: PduPath | undefined,
): Pdu {
  return {
    timeMs: state.timeMs,
    predictor: state.predictor,
    position: state.position,
    velocity: state.velocity,
    acceleration: state.acceleration,
    orientation: state.orientation,
    angularVelocity: state.angularVelocity,
    positionExponent: precision.positionExponent,
    horizonExponent: precision.horizonExponent,
    angleExponent: precision.angleExponent,
    teleports: marks.teleports % TELEPORT_RANGE,
    key: marks.key,
    frame: marks.frame ?? 0,
    parentId: marks.parentId,
    channels: marks.channels,
    goodForMs: state.goodForMs,
    path,
  }
}

/** PDUs that follow one another in a packet share a `context`, in the order in which they are read. */
export function writePdu(
  writer: BitWriter,
  pdu: Pdu,
  packetTimeMs: number,
  context = createPduContext(),
): void {
  const { widths } = context
  const sections = sectionsOf(pdu)
  const marked = pdu.key || pdu.teleports > 0 || sections.length > 0
  const oriented = isOriented(pdu, pdu.path)
  context.ageMs = writeChange(writer, packetTimeMs - pdu.timeMs, context.ageMs)
  writer.count(PDU_PREDICTORS.indexOf(pdu.predictor))
  writer.flag(marked)
  if (marked) {
    writer.flag(pdu.key)
    writer.bits(pdu.teleports, TELEPORT_BITS)
    writeSections(writer, sections)
  }
  context.positionExponent = writeChange(writer, pdu.positionExponent, context.positionExponent)
  context.horizonExponent = writeChange(writer, pdu.horizonExponent, context.horizonExponent)
  writeVector(writer, pdu.position, positionStep(pdu), widths, 0)
  writeVector(writer, pdu.velocity, velocityStep(pdu), widths, 1)
  writeVector(writer, pdu.acceleration, accelerationStep(pdu), widths, 2)
  writer.flag(oriented)
  if (!oriented) return
  context.angleExponent = writeChange(writer, pdu.angleExponent, context.angleExponent)
  writeVector(writer, toRodrigues(pdu.orientation), orientationStep(pdu), widths, 3)
  writeVector(writer, pdu.angularVelocity, spinStep(pdu), widths, 4)
}

/** Throws `MalformedError`. Every number in the result is finite. */
export function readPdu(reader: BitReader, packetTimeMs: number, context = createPduContext()): Pdu {
  const { widths } = context
  context.ageMs = readChange(reader, context.ageMs)
  const predictor = PDU_PREDICTORS[reader.count()]
  if (predictor === undefined) throw new MalformedError('a PDU names an unknown predictor')
  const marked = reader.flag()
  const key = marked && reader.flag()
  const teleports = marked ? reader.bits(TELEPORT_BITS) : 0
  const sections = marked ? readSections(reader) : undefined
  context.positionExponent = readExponent(reader, context.positionExponent, POSITION_EXPONENT)
  context.horizonExponent = readExponent(reader, context.horizonExponent, HORIZON_EXPONENT)
  const position = readVector(reader, positionStep(context), POSITION_BITS, widths, 0)
  const velocity = readVector(reader, velocityStep(context), RATE_BITS, widths, 1)
  const acceleration = readVector(reader, accelerationStep(context), RATE_BITS, widths, 2)
  const oriented = reader.flag()
  if (oriented) context.angleExponent = readExponent(reader, context.angleExponent, ANGLE_EXPONENT)
  const state: MotionState = {
    timeMs: packetTimeMs - context.ageMs,
    predictor,
    position,
    velocity,
    acceleration,
    orientation: fromRodrigues(
      oriented ? readVector(reader, orientationStep(context), ORIENTATION_BITS, widths, 3) : NO_TURN,
    ),
    angularVelocity: oriented ? readVector(reader, spinStep(context), RATE_BITS, widths, 4) : NO_TURN,
    goodForMs: undefined,
  }
  const { positionExponent, horizonExponent } = context
  let path: PduPath | undefined
  let frame = 0
  let channels: PduChannels | undefined
  for (const { type, bits } of sections ?? []) {
    if (type === SECTION.path) path = readPath(bits, state, pathSteps(context, oriented))
    if (type === SECTION.goodFor) state.goodForMs = (bits.count(GOOD_FOR_ORDER) + 1) * GOOD_FOR_STEP_MS
    if (type === SECTION.frame) frame = bits.count() + 1
    if (type === SECTION.channels) channels = readChannels(bits, state.timeMs)
  }
  const marks = { key, teleports, frame, channels }
  const angleExponent = isOriented(state, path) ? context.angleExponent : ANGLE_EXPONENT.least
  return assemble(state, { positionExponent, horizonExponent, angleExponent }, marks, path)
}
