import type { Channels } from '../../peer/api/entity.js'
import type { Preset } from '../../peer/api/motion.js'
import type { RecordedSettings } from '../../peer/api/recording.js'

/** The changes of one channel. The scale is `scale.x`, `scale.y` and `scale.z`. */
export interface TraceChannel {
  name: string
  threshold?: number
  /** Seconds since the entity's first sample, rising. */
  afterS: number[]
  values: Channels[string][]
}

/** One entity's true motion, from its spawn to its despawn. The arrays are flat: x, y, z (and w) in turn. */
export interface TraceEntity {
  /** From the file, so never treat it as markup. An entity that leaves and returns appears twice. */
  id: string
  /** Seconds, rising. */
  timesS: number[]
  /** Metres, y up. */
  positions: number[]
  /** Without these, velocity is the slope of the path. */
  velocities?: number[]
  orientations?: number[]
  /** The indices of the samples that are reached by a teleport. */
  teleports?: number[]
  /** True if its owner passed no velocity, so that a faithful replay passes none either. */
  positionsOnly?: boolean
  /** The preset that it was recorded with. */
  preset?: Preset
  channels?: TraceChannel[]
  /**
   * If it was ever attached, the motion that its owner had to send, which is what a replay measures: each stretch in its
   * parent's frame, moved to start where the one before ends. `reframes` are the indices at which the frame changes.
   */
  sent?: Pick<TraceEntity, 'positions' | 'velocities' | 'orientations'> & { reframes: number[] }
}

/**
 * One point of a recording's curve that was measured. A replay knows only the motion. Whatever else the node sent (fields,
 * the ledger, key states, the browser's acknowledgements) is the difference between this point and a replay of it.
 */
export interface TraceAnchor {
  /** Wire bytes to one peer, without telemetry. */
  bytesPerS: number
  /** About how far another stretch as long may differ, since a game's traffic comes in bursts: two standard errors. */
  spreadBytesPerS: number
  /** Those in force then. The threshold is in metres. */
  settings: Omit<RecordedSettings, 'timeMs'>
  /** The seconds of the trace in which they were sent. */
  spanS: [from: number, to: number]
}

/** Motion read from a file. It starts at 0 s. */
export interface Trace {
  /** The file's name. */
  name: string
  /** `csv` stands for any plain list of positions; `variant` says which, if it is not a table. */
  format: 'recording' | 'csv' | 'tum' | 'euroc' | 'kitti'
  variant?: 'gpx'
  entities: TraceEntity[]
  durationS: number
  /** Of the room that was recorded, if it was not 1. The entities are in metres all the same. */
  unitsPerMetre?: number
  /** Of a recording whose node had a peer for a few seconds. */
  anchor?: TraceAnchor
  /** What the reader assumed or left out, in words for a user. */
  assumptions: string[]
}

/** A unit that a file's positions may have. */
export type LengthUnit = 'm' | 'cm' | 'mm' | 'km' | 'in' | 'ft' | 'yd'

/** A unit that a file's times may have. */
export type TimeUnit = 's' | 'ms' | 'us' | 'ns' | 'min' | 'h' | 'd'

/** The direction that is up in a file: `-y` where y points down. */
export type UpAxis = 'y' | 'z' | 'x' | '-y' | '-z' | '-x'

/** What a column of a table may hold. */
export type ColumnRole = 'time' | 'frame' | 'id' | 'x' | 'y' | 'z' | 'qx' | 'qy' | 'qz' | 'qw' | 'lat' | 'lon'

export const METRES_PER_UNIT: Record<LengthUnit, number> = {
  m: 1,
  cm: 0.01,
  mm: 0.001,
  km: 1000,
  in: 0.0254,
  ft: 0.3048,
  yd: 0.9144,
}
export const SECONDS_PER_UNIT: Record<TimeUnit, number> = {
  s: 1,
  ms: 1e-3,
  us: 1e-6,
  ns: 1e-9,
  min: 60,
  h: 3600,
  d: 86_400,
}
export const UP_AXES: readonly UpAxis[] = ['y', 'z', 'x', '-y', '-z', '-x']
export const COLUMN_ROLES: readonly ColumnRole[] = [
  'time',
  'frame',
  'id',
  'x',
  'y',
  'z',
  'qx',
  'qy',
  'qz',
  'qw',
  'lat',
  'lon',
]

/** What a file does not say for itself. Each has a flag of the same name in `reckon replay` and `tune`. */
export interface ReadOptions {
  /** Of positions. Default: what the header says, or else metres. */
  units?: LengthUnit
  /** Default: what the header says or the size of an epoch time shows, or else seconds. */
  timeUnit?: TimeUnit
  /** The file's up axis. Default: the format's own, and y for CSV. */
  up?: UpAxis
  /** Rows or frames a second, for a file without times. */
  rate?: number
  /** Header names by role, such as `{ id: 'car_no' }`, or places counted from `'1'`. An empty name means that there is no such column. */
  columns?: Partial<Record<ColumnRole, string>>
  /** Needed only where every number could be read both ways, like 1,234. */
  decimal?: 'point' | 'comma'
}
