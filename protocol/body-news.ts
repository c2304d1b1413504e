import { BitReader, BitWriter } from './bits.js'
import type { Quat, Vec3 } from './geometry.js'
import { MalformedError } from './malformed.js'
import { decodeText, encodeText } from './text.js'

/** Who last touched a shared body, and the state from which it flies, if it does. Times are room time. */
export interface BodyNews {
  entityId: string
  /** When it was last touched, which ranks this news against other. */
  touchMs: number
  /** A player. Empty if nobody has touched it since it was placed. */
  touchedBy: string
  timeMs: number
  /** It did not get here by moving. */
  isJump: boolean
  launch: Launch | undefined
}

/** All that an engine needs to roll a body forward as its sender's does. */
export interface Launch {
  position: Vec3
  velocity: Vec3
  orientation: Quat
  angularVelocity: Vec3
  /** What the game applies in every step, such as thrust. */
  force: Vec3
  stepS: number
}

/** These bound the work of rolling forward. */
export const SHORTEST_STEP_S = 1 / 256
export const LONGEST_STEP_S = 1 / 4
/** Well short of what overflows when Rapier squares it. */
export const MAX_LAUNCH_VALUE = 1e9

const TIME_UNITS_PER_MS = 8
const TIME_ORDER = 24

const float = new DataView(new ArrayBuffer(4))

export function encodeBodyNews({
  entityId,
  touchMs,
  touchedBy,
  timeMs,
  isJump,
  launch,
}: BodyNews): Uint8Array {
  const writer = new BitWriter()
  for (const text of [entityId, touchedBy]) writer.block(encodeText(text))
  for (const ms of [touchMs, timeMs]) writer.count(ms * TIME_UNITS_PER_MS, TIME_ORDER)
  writer.flag(isJump)
  writer.flag(launch !== undefined)
  for (const value of launch ? numbersOf(launch) : []) {
    float.setFloat32(0, value)
    writer.flag(value !== 0)
    if (value !== 0) for (const at of [0, 2]) writer.bits(float.getUint16(at), 16)
  }
  return writer.finish()
}

export function decodeBodyNews(bytes: Uint8Array): BodyNews {
  const reader = new BitReader(bytes)
  const text = (): string => decodeText(reader.block())
  const time = (): number => reader.count(TIME_ORDER) / TIME_UNITS_PER_MS
  const news = { entityId: text(), touchedBy: text(), touchMs: time(), timeMs: time(), isJump: reader.flag() }
  if (news.touchMs > news.timeMs) throw new MalformedError('a body was touched after its state')
  return { ...news, launch: reader.flag() ? readLaunch(reader) : undefined }
}

/** The nearest time that the wire holds. */
export function roundNewsTime(roomMs: number): number {
  return Math.max(0, Math.round(roomMs * TIME_UNITS_PER_MS) / TIME_UNITS_PER_MS)
}

/** Whether `news` replaces `other`: the later touch does, and after one touch the later state. */
export function outranks(news: BodyNews, other: BodyNews): boolean {
  if (news.touchMs !== other.touchMs) return news.touchMs > other.touchMs
  return news.touchedBy === other.touchedBy ? news.timeMs >= other.timeMs : news.touchedBy > other.touchedBy
}

export function isLaunchable(launch: Launch): boolean {
  const { x, y, z, w } = launch.orientation
  return (
    numbersOf(launch).every((value) => Math.abs(value) <= MAX_LAUNCH_VALUE) &&
    Math.abs(Math.hypot(x, y, z, w) - 1) < 0.01 &&
    launch.stepS >= SHORTEST_STEP_S &&
    launch.stepS <= LONGEST_STEP_S
  )
}

function numbersOf({ position, velocity, orientation, angularVelocity, force, stepS }: Launch): number[] {
  const vectors = [position, velocity, angularVelocity, force, orientation]
  return [...vectors.flatMap(({ x, y, z }) => [x, y, z]), orientation.w, stepS]
}

function readLaunch(reader: BitReader): Launch {
  const number = (): number => {
    if (!reader.flag()) return 0
    for (const at of [0, 2]) float.setUint16(at, reader.bits(16))
    return float.getFloat32(0)
  }
  const vector = (): Vec3 => ({ x: number(), y: number(), z: number() })
  const launch = {
    position: vector(),
    velocity: vector(),
    angularVelocity: vector(),
    force: vector(),
    orientation: { ...vector(), w: number() },
    stepS: number(),
  }
  if (!isLaunchable(launch)) throw new MalformedError('a body’s state is out of range')
  return launch
}
