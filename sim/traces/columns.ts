import { fileError, quote } from './file-error.js'
import { readHeading } from './headings.js'
import type { Table } from './table.js'
import { COLUMN_ROLES, type ColumnRole, type ReadOptions } from './trace.js'

/** Each role's place in a row. */
export type Columns = Partial<Record<ColumnRole, number>>

const POSITION = '(field|pose)*(p|t|pos|position|loc|location|translation|trans|coord|world|prsr)?'
const ORIENTATION = '(field|pose)*(q|quat|quaternion|orientation|ori|qrs)'

/** The usual names of a time column, the likeliest first. */
export const TIME_NAMES: RegExp[] = [
  /^(t|time)$/,
  /^(timestamp|stamp|ts|datetime|(unix|epoch|utc|iso)(time|timestamp)?|(time|timestamp)(unix|epoch|utc|iso))$/,
  /^((elapsed|sim|game|rel|relative)(time)?|timeelapsed|seconds|secs?|ms|millis|milliseconds)$/,
]

/** Where two columns fit one role, the earlier pattern wins; two that fit the same pattern are ambiguous. */
const NAMES: Record<ColumnRole, RegExp[]> = {
  time: TIME_NAMES,
  frame: [/^(frame|tick)(id|no|number|index)?$/, /^step$/],
  id: [
    /^(entity|object|obj|track|agent|player|vehicle|body|actor|ped|pedestrian)id$/,
    /^id$/,
    /^(entity|object|agent|player|vehicle|body|actor)(name)?$/,
    /^name$/,
  ],
  x: positionNames('x'),
  y: positionNames('y'),
  z: positionNames('z'),
  qx: orientationNames('x'),
  qy: orientationNames('y'),
  qz: orientationNames('z'),
  qw: orientationNames('w'),
  lat: [/^(lat|latitude)(deg|degrees)?$/],
  lon: [/^(lon|long|lng|longitude)(deg|degrees)?$/],
}

/** As in `gps_time` or `header.stamp`. Such a column may also be a lap time, so it is the last resort. */
const DECORATED_TIME = /^time|(time|stamp)$/
const DATE = /^date|(?<!up)date$/
const MAX_COMMON_WORDS = 8
const SHARED_ROLES: readonly ColumnRole[] = ['time', 'frame', 'id']

/** Without a w beside them, these are Euler angles. */
const MAYBE_EULER = /^(rot|rotation|r)[xyzw]$/

const HEIGHT = /^(height|alt|altitude|ele|elevation)$/
/** A flight log has several heights. These come first, in this order. */
const HEIGHTS_ON_EARTH = [
  /^(height|alt|altitude|elevation)(a?msl|asl|above(mean)?sealevel)$/,
  /^(gps|gnss)(height|alt|altitude)$|^(height|alt|altitude)(gps|gnss)$/,
]
/** Beside a word for height, these make it something else. */
const NOT_A_HEIGHT =
  /^(acc|accuracy|err|error|std|sigma|max|min|rate|speed|gain|loss|change|target|selected|home|ground|geoid|ref|mode|type)$/

/** Whether a column's name says that it points up. */
export function isHeight(name = ''): boolean {
  return HEIGHT.test(readHeading(name).key)
}

/** The column that holds the day for a column of times: `UTC Date` for `UTC Time`, or else the only date. */
export function dateColumnFor(names: string[], time: number): number | undefined {
  const keys = names.map((name) => readHeading(name).key)
  const dates = columnsNamed(names, [DATE]).filter((column) => column !== time)
  const twin = dates.find((column) => keys[column] === keys[time]?.replace('time', 'date'))
  return twin ?? (dates.length === 1 ? dates[0] : undefined)
}

/** Whether a line names at least two axes of a position. */
export function namesAPosition(names: string[], options: ReadOptions): boolean {
  const { lat, lon } = options.columns ?? {}
  const roles: ColumnRole[] = lat || lon ? ['lat', 'lon'] : ['x', 'y', 'z']
  return roles.filter((role) => candidates(names, role, options).length > 0).length >= 2
}

/** Says which column plays which role, besides those of a `pose` that is known already. Throws where that is in doubt. */
export function findColumns(table: Table, options: ReadOptions, pose?: Columns): Columns {
  const { names } = table
  const refuse = (cause: string): Error => fileError(table.file.name, table.headerLine || undefined, cause)
  const columns: Columns = { ...pose }
  for (const role of COLUMN_ROLES) {
    const chosen = options.columns?.[role]
    const isWanted = pose
      ? SHARED_ROLES.includes(role) || (role === 'z' && pose.lat !== undefined && pose.z === undefined)
      : (role !== 'lat' && role !== 'lon') || options.columns?.lat || options.columns?.lon
    if (!isWanted && !chosen) continue
    const named = candidates(names, role, options)
    const isOnEarth = Boolean(pose?.lat !== undefined || options.columns?.lat)
    const [first, second] = named.length > 0 ? named : standIns(names, role, options, isOnEarth)
    if (chosen && first === undefined) throw refuse(`no column is named ${quote(chosen)}`)
    if (first === undefined || (role === 'frame' && columns.time !== undefined)) continue
    if (second !== undefined) {
      const both = `${quote(names[first] ?? '')} and ${quote(names[second] ?? '')} could both be ${role}`
      throw refuse(`${both}; choose by name or by place, as in --columns ${role}=${first + 1}`)
    }
    columns[role] = first
  }

  const parts = ['qx', 'qy', 'qz', 'qw'] as const
  const isEuler = columns.qw === undefined && MAYBE_EULER.test(readHeading(names[columns.qx ?? -1] ?? '').key)
  if (isEuler) for (const part of parts) delete columns[part]
  const missing = parts.filter((part) => columns[part] === undefined)
  if (missing.length > 0 && missing.length < parts.length) {
    throw refuse(`the orientation lacks ${missing.join(' and ')}; it needs all of qx, qy, qz and qw, or none`)
  }
  // Degrees that are chosen as x and y are degrees all the same.
  for (const role of ['lat', 'lon'] as const) {
    const isRole = (column = -1): boolean =>
      readHeading(names[column] ?? '').words.some((word) => NAMES[role].some((name) => name.test(word)))
    columns[role] ??= [columns.x, columns.y, columns.z].find(isRole)
  }
  const { x, y, z, lat, lon, ...others } = columns
  if (lat !== undefined && lon !== undefined) {
    // Where the degrees were chosen as x and z, the height is y.
    const height = z === lat || z === lon ? y : z
    return { ...others, lat, lon, z: height === lat || height === lon ? undefined : height }
  }
  if (x === undefined && !pose) throw refuse('no column is x; name it with --columns x=NAME')
  return { ...others, x, y, z }
}

/** The columns that fit the first of the patterns that any column fits. */
export function columnsNamed(names: string[], patterns: RegExp[]): number[] {
  const keys = names.map((name) => readHeading(name).key)
  for (const pattern of patterns) {
    const found = keys.flatMap((key, index) => (pattern.test(key) ? [index] : []))
    if (found.length > 0) return found
  }
  return []
}

/** For a role that no column is plainly named for. A height is the missing axis; beside a width, it is the size of a box. */
function standIns(names: string[], role: ColumnRole, options: ReadOptions, isOnEarth: boolean): number[] {
  if (options.columns?.[role] !== undefined) return []
  const words = names.map((name) => readHeading(name).words)
  const like = (patterns: RegExp[], among = names): number[] => candidates(among, role, options, patterns)
  const withWords = (fit: (words: string[]) => boolean): string[] =>
    names.map((name, column) => (fit(words[column] ?? []) ? name : ''))
  const tries: number[][] = []

  if (SHARED_ROLES.includes(role)) {
    // Some exporters put one word in every name, as in `id_unity,x_unity`.
    const isCommon = (word: string): boolean =>
      words.every((each) => each.length === 0 || each.includes(word))
    const common = words[0]?.slice(0, MAX_COMMON_WORDS).filter(isCommon) ?? []
    const bare = words.map((each) => each.filter((word) => !common.includes(word)).join(' '))
    tries.push(like(NAMES[role], bare))
  }
  if (role === 'time') {
    const hasT = withWords((each) => each.includes('t') && !each.some((word) => /^[xyzw]$/.test(word)))
    tries.push(like([DECORATED_TIME]), like([/./], hasT), like([DATE]))
    if (options.rate !== undefined) return []
  }
  if (role === 'y' || role === 'z') {
    const hasWidth = columnsNamed(names, [/^width$/]).length > 0
    tries.push(
      like(
        [HEIGHT],
        withWords((each) => !hasWidth || each.join('') !== 'height'),
      ),
    )
  }
  if (role === 'z' && isOnEarth) {
    const heights = withWords(
      (each) =>
        each.length > 1 &&
        each.some((word) => HEIGHT.test(word)) &&
        !each.some((word) => NOT_A_HEIGHT.test(word)),
    )
    tries.push(like(HEIGHTS_ON_EARTH), like([/./], heights))
  }
  return tries.find((found) => found.length > 0) ?? []
}

function candidates(
  names: string[],
  role: ColumnRole,
  { columns = {} }: ReadOptions,
  patterns = NAMES[role],
): number[] {
  const chosen = columns[role]
  if (chosen !== undefined) return chosenColumns(names, chosen)
  const taken = Object.values(columns).flatMap((other) => chosenColumns(names, other))
  const free = names.map((name, index) => (taken.includes(index) ? '' : name))
  return columnsNamed(free, patterns)
}

/** By name, or else by place, counted from 1. */
function chosenColumns(names: string[], chosen = ''): number[] {
  const wanted = chosen.trim().toLowerCase()
  if (wanted === '') return []
  // A file that is not Unicode has lost its accented letters.
  const spellings = [wanted, wanted.replace(/[^ -~]/g, '\uFFFD')]
  const named = names.flatMap((name, index) => (spellings.includes(name.toLowerCase()) ? [index] : []))
  const place = /^[1-9]\d*$/.test(wanted) ? Number(wanted) : Infinity
  return named.length === 0 && place <= names.length ? [place - 1] : named
}

function positionNames(axis: string): RegExp[] {
  return [new RegExp(`^(${POSITION}${axis}|${axis}(pos|position|coord|coordinate))$`)]
}

function orientationNames(part: string): RegExp[] {
  return [new RegExp(`^(${ORIENTATION}${part}|${part}quat)$`), new RegExp(`^(rot|rotation|r)${part}$`)]
}
