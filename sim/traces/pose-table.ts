import { BadRows } from './bad-rows.js'
import type { ColumnSet } from './column-sets.js'
import { type Columns, isHeight } from './columns.js'
import { checkPlace, looksLikeDegrees } from './degrees.js'
import { counted, fileError, quote } from './file-error.js'
import { DEGREES, isUnitsRow, knownUnit, readHeading, readUnit, unitOf } from './headings.js'
import { leapsBackAndForth } from './leaps.js'
import { isMissing, NumberReader } from './numbers.js'
import { rateStatedAbove, unitStatedAbove } from './preamble.js'
import { type Conversion, type Sample, Samples } from './samples.js'
import { forEachRow, type Table } from './table.js'
import { TimeReader, type TimeScale } from './times.js'
import {
  METRES_PER_UNIT,
  type ReadOptions,
  SECONDS_PER_UNIT,
  type TimeUnit,
  type TraceEntity,
} from './trace.js'

/** Rounding to two decimals leaves a unit quaternion within this of its length. */
const MAX_LENGTH_ERROR = 0.05
const MAX_NAMED = 3

/** Where a pose is in a row. */
interface Pose {
  id: string
  /** x, y and z, or longitude, latitude and height. */
  axes: (number | undefined)[]
  parts: number[]
}

/** Reads a table with one time a row: CSV, TUM or EuRoC. What it assumes is added to `assumptions`. */
export class PoseTable {
  /** Those of the first set. All sets have the same time, frame and id. */
  private readonly columns: Columns
  private readonly poses: Pose[]
  private readonly inDegrees: boolean
  private readonly rate: number | undefined
  private readonly numbers: NumberReader
  private readonly times: TimeReader | undefined
  private readonly samples: Samples
  /** Each column's unit as written, in its name or in a row next to it. */
  private readonly units: (string | undefined)[]
  /** The columns that a row of units would describe. */
  private readonly measured: number[]
  private readonly rowCounts = new Map<string, number>()
  private emptyPoses = 0

  constructor(
    private readonly table: Table,
    private readonly sets: ColumnSet[],
    private readonly options: ReadOptions,
    private readonly assumptions: string[],
  ) {
    this.columns = sets[0]?.columns ?? {}
    const { time, lat } = this.columns
    this.inDegrees = lat !== undefined
    this.poses = sets.map(({ id, columns: { x, y, z, lat, lon, qx, qy, qz, qw } }) => ({
      id,
      axes: [lon ?? x, lat ?? y, z],
      parts: [qx, qy, qz, qw].filter((column) => column !== undefined),
    }))
    this.measured = [time, ...this.poses.flatMap((pose) => pose.axes)].filter(
      (column) => column !== undefined,
    )
    this.rate = options.rate ?? (time === undefined ? rateStatedAbove(table) : undefined)
    this.numbers = new NumberReader(table, options.decimal)
    this.times = time === undefined ? undefined : new TimeReader(table, time, this.numbers)
    this.samples = new Samples(table.file.name, this.sameTimeFix())
    this.units = table.names.map((name) => readHeading(name).unit)
  }

  read(): TraceEntity[] {
    const { columns, options, assumptions, inDegrees, table } = this
    this.checkRate()
    this.readUnitsRow(table.above.at(-1) ?? [])
    const badRows = new BadRows(table.file.name)
    forEachRow(table, (cells, line) => this.readRow(cells, line), badRows)
    badRows.finish(assumptions)
    this.numbers.finish()

    const { secondsPerUnit, assumption } = this.timeScale()
    assumptions.push(assumption)
    const metresPerUnit = this.lengthScale(secondsPerUnit)
    const up = inDegrees ? 'z' : (options.up ?? (this.hasZUp() ? 'z' : 'y'))
    if (inDegrees && columns.z === undefined)
      assumptions.push('no column is a height, so the path is level; name one with --columns z=NAME')
    else if (this.poses[0]?.axes.includes(undefined))
      assumptions.push(`2D: ${columns.z === undefined ? 'z' : 'y'} is 0`)
    if (!inDegrees) assumptions.push(`${up} is up`)
    this.noteColumns()
    const entities = this.samples.toEntities({ secondsPerUnit, metresPerUnit, up, inDegrees }, assumptions)
    const mayBeSeveral =
      this.poses.length === 1 && columns.id === undefined && options.columns?.id === undefined
    if (mayBeSeveral && entities.some(leapsBackAndForth)) {
      const cause = 'the position leaps back and forth, as if the rows were of several entities'
      const fix = 'name their column with --columns id=NAME, or pass --columns id= if it is only one'
      throw this.error(table.bodyLine, `${cause}; ${fix}`)
    }
    return entities
  }

  private readUnitsRow(cells: string[]): boolean {
    if (!isUnitsRow(cells, this.measured)) return false
    for (const column of this.measured) this.units[column] ??= readUnit(cells[column] ?? '')
    return true
  }

  private readRow(cells: string[], line: number): void {
    const { columns, numbers } = this
    if (this.rowCounts.size === 0 && this.readUnitsRow(cells)) return
    const id = this.readId(cells, line)
    const rowIndex = this.rowCounts.get(id) ?? 0
    this.rowCounts.set(id, rowIndex + 1)
    const frame = columns.frame === undefined ? rowIndex : numbers.read(cells, columns.frame, line)
    const time = this.times?.read(cells, line) ?? frame
    for (const pose of this.poses) {
      const position = this.readPosition(pose, cells, line)
      if (!position) this.emptyPoses += 1
      else
        this.samples.add(id || pose.id, {
          line,
          time,
          position,
          orientation: this.readOrientation(pose.parts, cells, line),
        })
    }
  }

  /** Undefined where a tracker has lost sight, or a receiver has no fix. */
  private readPosition({ axes }: Pose, cells: string[], line: number): Sample['position'] | undefined {
    const { numbers, inDegrees } = this
    const needed = inDegrees ? axes.slice(0, 2) : axes
    if (needed.every((column) => isMissing(cells[column ?? -1] ?? ''))) return undefined
    const [x = 0, y = 0, z = 0] = axes.map((column, axis) => {
      if (column === undefined) return 0
      if (inDegrees && axis < 2) return numbers.readDegrees(cells, column, line, axis === 0 ? 'EW' : 'NS')
      return numbers.readMeasure(cells, column, line)
    })
    if (inDegrees) checkPlace(x, y, this.table.file.name, line)
    return inDegrees && x === 0 && y === 0 ? undefined : [x, y, z]
  }

  private readId(cells: string[], line: number): string {
    if (this.columns.id === undefined) return ''
    const id = cells[this.columns.id] ?? ''
    if (id === '') throw this.error(line, `${this.nameOf(this.columns.id)} is empty, and needs an id`)
    // Spreadsheets and pandas write some whole numbers as 7.0.
    return id
      .normalize()
      .replace(/\s+/g, ' ')
      .replace(/^(\d+)[.,]0$/, '$1')
  }

  private readOrientation(parts: number[], cells: string[], line: number): Sample['orientation'] {
    if (parts.every((column) => isMissing(cells[column] ?? ''))) return undefined
    const [x = 0, y = 0, z = 0, w = 0] = parts.map((column) => this.numbers.read(cells, column, line))
    const length = Math.hypot(x, y, z, w)
    if (Math.abs(length - 1) <= MAX_LENGTH_ERROR) return [x, y, z, w]
    throw this.error(line, `the orientation is not a unit quaternion: its length is ${length.toPrecision(3)}`)
  }

  private checkRate(): void {
    const { time } = this.columns
    const line = this.table.headerLine || undefined
    if (time === undefined && this.rate === undefined) {
      const fix = 'pass --rate with the frames a second, or name the column with --columns time=NAME'
      throw this.error(line, `no column holds times; ${fix}`)
    }
    if (time !== undefined && this.rate !== undefined) {
      const fix = 'also pass --columns frame=NAME if they count frames, or --columns time= to ignore them'
      throw this.error(
        line,
        `--rate is for a file without times, but ${this.nameOf(time)} holds them; ${fix}`,
      )
    }
  }

  /** Offers only what this file allows. */
  private sameTimeFix(): string {
    const canNameId = this.poses.length === 1 && this.unusedNames().length > 0
    return [
      'remove one of the two rows',
      ...(canNameId ? ['tell entities apart with --columns id=NAME'] : []),
      'space the rows evenly with --columns time=,frame= --rate HZ',
    ].join(', or ')
  }

  private timeScale(): TimeScale {
    const { table, rate = 1 } = this
    const { time } = this.columns
    if (!this.times || time === undefined) {
      return { secondsPerUnit: 1 / rate, assumption: `${rate} frames a second` }
    }
    const fix = `pass --time-unit with one of ${Object.keys(SECONDS_PER_UNIT).join(', ')}`
    const unit = (): TimeUnit | undefined =>
      this.options.timeUnit ??
      unitOf(table, time, this.unitWritten(time), SECONDS_PER_UNIT, fix) ??
      unitStatedAbove(table, SECONDS_PER_UNIT, fix)
    return this.times.scale(unit, this.samples.usualStep(), fix)
  }

  /** In a column's name, in a row of units or in its cells. */
  private unitWritten(column: number): string | undefined {
    const [above, inCells] = [this.units[column], this.numbers.unitInCells(column)]
    if (!above || !inCells || (knownUnit(above) ?? inCells) === inCells) return inCells ?? above
    const cause = `${this.nameOf(column)} is in ${above}, but its cells are in ${inCells}`
    throw this.error(this.table.headerLine, `${cause}; remove one of the two`)
  }

  /** For a file that states no unit of length. */
  private assumeMetres(secondsPerUnit: number): 'm' {
    const [{ axes = [], parts = [] } = {}] = this.poses
    const otherAxis = axes[1] === undefined ? 2 : 1
    if (
      this.inDegrees ||
      parts.length > 0 ||
      !looksLikeDegrees(this.samples.tracks(), otherAxis, secondsPerUnit)
    )
      return 'm'
    const [x = 0, y = 0] = [axes[0], axes[otherAxis]]
    const cause = `${this.nameOf(x)} and ${this.nameOf(y)} look like degrees: in metres, nothing would move at even 4 mm/s`
    const fix = `name them lon and lat, or pass --columns lon=${x + 1},lat=${y + 1}; if they are metres, pass --units m`
    throw this.error(this.table.headerLine || undefined, `${cause}; ${fix}`)
  }

  private lengthScale(secondsPerUnit: number): Conversion['metresPerUnit'] {
    const { table, options, inDegrees } = this
    const stated = [0, 1, 2].map((axis) => {
      if (inDegrees && axis < 2) return undefined
      if (options.units) return options.units
      const units = this.poses.flatMap(({ axes }) => {
        const column = axes[axis] ?? -1
        const written = this.unitWritten(column)
        const fix = DEGREES.test(written ?? '')
          ? 'for a place on Earth, pass --columns lat=NAME,lon=NAME'
          : 'pass --units'
        return unitOf(table, column, written, METRES_PER_UNIT, fix) ?? []
      })
      if (new Set(units).size <= 1) return units[0]
      throw this.error(
        table.headerLine,
        `the sets of columns are in ${[...new Set(units)].join(' and ')}; use one unit`,
      )
    })
    const fallback =
      stated.find((unit) => unit !== undefined) ??
      unitStatedAbove(table, METRES_PER_UNIT, 'pass --units') ??
      this.assumeMetres(secondsPerUnit)
    const [x = fallback, y = fallback, z = fallback] = stated
    if (!inDegrees) this.assumptions.push(`positions are in ${[...new Set([x, y, z])].join(' and ')}`)
    else if (this.columns.z !== undefined)
      this.assumptions.push(`heights are ${this.nameOf(this.columns.z)}, in ${z}`)
    return [METRES_PER_UNIT[x], METRES_PER_UNIT[y], METRES_PER_UNIT[z]]
  }

  private hasZUp(): boolean {
    return this.columns.z === undefined || isHeight(this.table.names[this.columns.z])
  }

  private noteColumns(): void {
    const { assumptions, poses, emptyPoses } = this
    const unused = this.unusedNames()
    if (poses.length > 1)
      assumptions.push(`each set of columns is an entity: ${some(poses.map(({ id }) => id))}`)
    if (unused.length > 0) assumptions.push(`not used: ${some(unused)}`)
    if (emptyPoses === 0) return
    const what =
      poses.length > 1 ? counted(emptyPoses, 'set of cells', 'sets of cells') : counted(emptyPoses, 'row')
    assumptions.push(`left out ${what} with no position`)
  }

  private unusedNames(): string[] {
    const used = new Set(this.sets.flatMap(({ columns }) => Object.values(columns))).add(
      this.times?.dateColumn ?? -1,
    )
    return this.table.names.filter((name, column) => name !== '' && !used.has(column))
  }

  private nameOf(column: number): string {
    return quote(this.table.names[column] ?? '')
  }

  private error(line: number | undefined, cause: string): Error {
    return fileError(this.table.file.name, line, cause)
  }
}

function some(names: string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : ''
  return names.slice(0, MAX_NAMED).map(quote).join(', ') + more
}
