import { type Columns, findColumns, namesAPosition } from './columns.js'
import { fileError, quote } from './file-error.js'
import { readHeading } from './headings.js'
import type { Table } from './table.js'
import type { ColumnRole, ReadOptions } from './trace.js'

// Most tables have one position in a row, under the plain names that columns.ts knows. Exporters also decorate those names
// (`field.pose.position.x`, `GPS Latitude`), give each entity columns of its own (`ball_x`, `x2`), or spread a name over
// several rows (OptiTrack Motive, Vicon). Here each name is taken apart into an axis and a label, and the columns with one
// label form a set.

/** The columns of one pose. `id` is empty where a row holds only one. */
export interface ColumnSet {
  id: string
  columns: Columns
}

const AXES: [word: RegExp, role: ColumnRole][] = [
  [/^[pt]?x$/, 'x'],
  [/^[pt]?y$/, 'y'],
  [/^[pt]?z$/, 'z'],
  [/^qx$/, 'qx'],
  [/^qy$/, 'qy'],
  [/^qz$/, 'qz'],
  [/^q?w$/, 'qw'],
  [/^(lat|latitude)$/, 'lat'],
  [/^(lon|long|lng|longitude)$/, 'lon'],
  [/^(alt|altitude|ele|elevation)$/, 'z'],
]
const POSITION_WORD =
  /^(field|pose|transform|pos|position|loc|location|translation|coord|coordinates?|deg|degrees)$/
const ORIENTATION_WORD = /^(q|quat|quaternion|orientation|ori|rot|rotation)$/
/** Vectors that have an x, a y and a z, but are not places. */
const OTHER_QUANTITY =
  /^(v|vel|velocity|speed|twist|linear|angular|ang|angles?|euler|acc|accel|acceleration|accelerometer|gyro?|gyroscope|mag|magnetometer|gravity|force|torque|moment|scale|size|dir|direction|err|error|std|sigma|var|cov|covariance|accuracy)$/

/** Whether a line names a position in a way that `namesAPosition` does not know. */
export function namesASet(names: string[], options: ReadOptions): boolean {
  return labelledSets(names, options).length > 0
}

/** Says which columns hold a pose. Throws where that is in doubt. */
export function findColumnSets(table: Table, options: ReadOptions): ColumnSet[] {
  const { x, y, lat, lon } = options.columns ?? {}
  const isChosen = Boolean(x || y || lat || lon)
  const isRepeated = table.names.filter((name) => readHeading(name).key === 'x').length > 1
  const isPlain = isChosen || (namesAPosition(table.names, options) && !isRepeated)
  const sets = isPlain ? [] : labelledSets(table.names, options, isRepeated ? labelsAbove(table) : [])
  const [first, second] = sets
  if (!first) return [{ id: '', columns: findColumns(table, options) }]
  if (!second) return [{ id: '', columns: findColumns(table, options, first.columns) }]

  const shared = findColumns(table, options, {})
  if (shared.id !== undefined) {
    const both = `${quote(first.id)} and ${quote(second.id)} could both be the position of an entity`
    const fix = 'choose with --columns x=NAME,y=NAME, or pass --columns id= if each is an entity'
    throw fileError(table.file.name, table.headerLine, `${both}; ${fix}`)
  }
  return sets.map(({ id, columns }) => ({ id, columns: { ...shared, ...columns } }))
}

function labelledSets(names: string[], options: ReadOptions, above: Label[] = []): ColumnSet[] {
  const byLabel = new Map<string, Columns>()
  for (const [column, name] of names.entries()) {
    const { entity = '', quantity = '' } = above[column] ?? {}
    const { role, label } = takeApart(`${quantity} ${name}`) ?? {}
    if (!role || options.columns?.[role] === '') continue
    const id = entity || (label ?? '')
    const columns = byLabel.get(id) ?? {}
    // Two columns with one name and nothing to tell them apart are left for `findColumns` to name.
    if (columns[role] !== undefined && role === 'x' && !entity) return []
    columns[role] ??= column
    byLabel.set(id, columns)
  }

  const sets = [...byLabel].map(([id, { qx, qy, qz, qw, ...position }]) => {
    // Three parts without a w are Euler angles.
    const isQuaternion = [qx, qy, qz, qw].every((column) => column !== undefined)
    return { id, columns: isQuaternion ? { ...position, qx, qy, qz, qw } : position }
  })
  const onEarth = sets.filter(({ columns }) => columns.lat !== undefined && columns.lon !== undefined)
  if (onEarth.length > 0) return onEarth
  return sets.filter(({ columns: { x, y, z } }) => x !== undefined && (y ?? z) !== undefined)
}

function takeApart(name: string): { role: ColumnRole; label: string } | undefined {
  const words = readHeading(name).words.flatMap((word) => /^([a-z]+)(\d+)$/.exec(word)?.slice(1) ?? word)
  const at = words.findLastIndex((word) => AXES.some(([axis]) => axis.test(word)))
  const axis = AXES.find(([pattern]) => pattern.test(words[at] ?? ''))?.[1]
  if (!axis || words.some((word) => OTHER_QUANTITY.test(word))) return undefined
  const turns = axis.length === 1 && words.some((word) => ORIENTATION_WORD.test(word))
  const rest = words.filter(
    (word, index) => index !== at && !POSITION_WORD.test(word) && !ORIENTATION_WORD.test(word),
  )
  return { role: turns ? (`q${axis}` as ColumnRole) : axis, label: rest.join(' ') }
}

/** What the rows above the header say of a column. */
interface Label {
  entity: string
  quantity: string
}

/** A label may be written above each of its columns, or only above the first. */
function labelsAbove({ names, above }: Table): Label[] {
  const keys = names.map((name) => readHeading(name).key)
  const first = keys.findIndex((key) => /^[xyzw]$/.test(key))
  const last = keys.lastIndexOf(keys[first] ?? '')
  // A row of labels leaves a cell empty above the times or names itself there; a title does not reach the last set.
  const filled = above.filter((cells) => cells.some((cell) => cell !== ''))
  const block = filled.slice(filled.findLastIndex((cells) => !cells[first] || !cells[last]) + 1)
  const rows = block.map((cells) => {
    let label = ''
    return names.map((_, column) => {
      label = cells[column] || label
      return label
    })
  })
  const isQuantity = (label = ''): boolean =>
    [POSITION_WORD, ORIENTATION_WORD, OTHER_QUANTITY].some((word) => word.test(label.toLowerCase()))
  const titled = (title: RegExp): string[] | undefined =>
    rows.find((row) => row.slice(0, first).some((cell) => title.test(cell)))
  const quantities = rows.find((row) => isQuantity(row[first]))
  const types = titled(/^type$/i)
  const entities = titled(/^name$/i) ?? rows.findLast((row) => row !== quantities)

  return names.map((_, column) => {
    // Motive lists a marker twice: where it was seen, and where its rigid body or bone would put it.
    const type = /\w marker$/i.test(types?.[column] ?? '') ? ` (${types?.[column]})` : ''
    const entity = column < first ? '' : (entities?.[column] ?? '') + type
    return { entity, quantity: column < first ? '' : (quantities?.[column] ?? '') }
  })
}
