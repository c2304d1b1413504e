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
}

/** Without a w beside them, these are Euler angles. */
const MAYBE_EULER = /^(rot|rotation|r)[xyzw]$/

const HEIGHT = /^(height|alt|altitude|elevation)$/

/** Whether a column's name says that it points up. */
export function isHeight(name = ''): boolean {
  return HEIGHT.test(readHeading(name).key)
}

/** Whether a line names at least two axes of a position. */
export function namesAPosition(names: string[], options: ReadOptions): boolean {
  return (['x', 'y', 'z'] as const).filter((role) => candidates(names, role, options).length > 0).length >= 2
}

/** Says which column plays which role. Throws where that is in doubt. */
export function findColumns(table: Table, options: ReadOptions): Columns {
  const { names } = table
  const refuse = (cause: string): Error => fileError(table.file.name, table.headerLine, cause)
  const columns: Columns = {}
  for (const role of COLUMN_ROLES) {
    const named = candidates(names, role, options)
    const [first, second] = named.length > 0 ? named : heights(names, role, options)
    const chosen = options.columns?.[role]
    if (chosen && first === undefined) throw refuse(`no column is named ${quote(chosen)}`)
    if (first === undefined || (role === 'frame' && columns.time !== undefined)) continue
    if (second !== undefined) {
      const both = `${quote(names[first] ?? '')} and ${quote(names[second] ?? '')} could both be ${role}`
      throw refuse(`${both}; rename one, or choose with --columns ${role}=NAME`)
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
  if (columns.x === undefined) throw refuse('no column is x; name it with --columns x=NAME')
  return columns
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

/** A height stands in for the axis that is missing. Beside a width, it is the size of a box. */
function heights(names: string[], role: ColumnRole, options: ReadOptions): number[] {
  if (role !== 'y' && role !== 'z') return []
  const hasWidth = columnsNamed(names, [/^width$/]).length > 0
  const found = candidates(names, role, options, [HEIGHT])
  return found.filter((column) => !hasWidth || readHeading(names[column] ?? '').key !== 'height')
}

function candidates(
  names: string[],
  role: ColumnRole,
  { columns = {} }: ReadOptions,
  patterns = NAMES[role],
): number[] {
  const isNamed = (name: string, chosen: string): boolean =>
    chosen !== '' && name.toLowerCase() === chosen.trim().toLowerCase()
  const chosen = columns[role]
  if (chosen !== undefined) return names.flatMap((name, index) => (isNamed(name, chosen) ? [index] : []))
  const taken = Object.values(columns)
  const free = names.map((name) => (taken.some((other) => isNamed(name, other)) ? '' : name))
  return columnsNamed(free, patterns)
}

function positionNames(axis: string): RegExp[] {
  return [new RegExp(`^(${POSITION}${axis}|${axis}(pos|position|coord|coordinate))$`)]
}

function orientationNames(part: string): RegExp[] {
  return [new RegExp(`^(${ORIENTATION}${part}|${part}quat)$`), new RegExp(`^(rot|rotation|r)${part}$`)]
}
