import { type Columns, isHeight } from './columns.js'
import { counted, fileError, quote } from './file-error.js'
import { isUnitsRow, readHeading, readUnit, unitOf } from './headings.js'
import { leapsBackAndForth } from './leaps.js'
import { isMissing, NumberReader } from './numbers.js'
import { type Conversion, type Sample, Samples } from './samples.js'
import { forEachRow, type Table } from './table.js'
import { TimeReader, type TimeScale } from './times.js'
import { METRES_PER_UNIT, type ReadOptions, SECONDS_PER_UNIT, type TraceEntity } from './trace.js'

/** Rounding to two decimals leaves a unit quaternion within this of its length. */
const MAX_LENGTH_ERROR = 0.05
const MAX_NAMED_COLUMNS = 3

/** Reads a table with one pose a row: CSV, TUM or EuRoC. What it assumes is added to `assumptions`. */
export class PoseTable {
  private readonly numbers: NumberReader
  private readonly times: TimeReader | undefined
  private readonly samples: Samples
  private readonly axes: number[]
  private readonly parts: number[]
  /** Each column's unit as written, in its name or in a row below. */
  private readonly units: (string | undefined)[]
  private readonly rowCounts = new Map<string, number>()
  private emptyRows = 0

  constructor(
    private readonly table: Table,
    private readonly columns: Columns,
    private readonly options: ReadOptions,
    private readonly assumptions: string[],
  ) {
    const { time, x, y, z, qx, qy, qz, qw } = columns
    this.numbers = new NumberReader(table, options.decimal)
    this.times = time === undefined ? undefined : new TimeReader(table, time, this.numbers)
    this.samples = new Samples(table.file.name)
    this.axes = [x, y, z].filter((column) => column !== undefined)
    this.parts = [qx, qy, qz, qw].filter((column) => column !== undefined)
    this.units = table.names.map((name) => readHeading(name).unit)
  }

  read(): TraceEntity[] {
    const { columns, options, assumptions } = this
    this.checkRate()
    forEachRow(this.table, (cells, line) => this.readRow(cells, line))
    this.numbers.finish()

    const { secondsPerUnit, assumption } = this.timeScale()
    assumptions.push(assumption)
    const metresPerUnit = this.lengthScale()
    const up = options.up ?? (columns.z === undefined || isHeight(this.table.names[columns.z]) ? 'z' : 'y')
    if (this.axes.length === 2) assumptions.push(`2D: ${columns.z === undefined ? 'z' : 'y'} is 0`)
    assumptions.push(`${up} is up`)
    this.noteWhatIsUnused()
    const entities = this.samples.toEntities({ secondsPerUnit, metresPerUnit, up }, assumptions)
    if (columns.id === undefined && options.columns?.id === undefined && entities.some(leapsBackAndForth)) {
      const cause = 'the position leaps back and forth, as if the rows were of several entities'
      const fix = 'name their column with --columns id=NAME, or pass --columns id= if it is only one'
      throw this.error(this.table.bodyLine, `${cause}; ${fix}`)
    }
    return entities
  }

  private readRow(cells: string[], line: number): void {
    const { columns, numbers } = this
    const measured = columns.time === undefined ? this.axes : [columns.time, ...this.axes]
    if (this.rowCounts.size === 0 && isUnitsRow(cells, measured)) {
      for (const column of measured) this.units[column] ??= readUnit(cells[column] ?? '')
      return
    }
    const id = this.readId(cells, line)
    const rowIndex = this.rowCounts.get(id) ?? 0
    this.rowCounts.set(id, rowIndex + 1)
    const frame = columns.frame === undefined ? rowIndex : numbers.read(cells, columns.frame, line)
    const time = this.times?.read(cells, line) ?? frame
    if (this.axes.every((column) => isMissing(cells[column] ?? ''))) {
      this.emptyRows += 1
      return
    }
    const read = (column: number | undefined): number =>
      column === undefined ? 0 : numbers.read(cells, column, line)
    const position: Sample['position'] = [read(columns.x), read(columns.y), read(columns.z)]
    this.samples.add(id, { line, time, position, orientation: this.readOrientation(cells, line) })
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

  private readOrientation(cells: string[], line: number): Sample['orientation'] {
    if (this.parts.every((column) => isMissing(cells[column] ?? ''))) return undefined
    const [x = 0, y = 0, z = 0, w = 0] = this.parts.map((column) => this.numbers.read(cells, column, line))
    const length = Math.hypot(x, y, z, w)
    if (Math.abs(length - 1) <= MAX_LENGTH_ERROR) return [x, y, z, w]
    throw this.error(line, `the orientation is not a unit quaternion: its length is ${length.toPrecision(3)}`)
  }

  private checkRate(): void {
    const { time } = this.columns
    const line = this.table.headerLine || undefined
    if (time === undefined && this.options.rate === undefined) {
      const fix = 'pass --rate with the frames a second, or name the column with --columns time=NAME'
      throw this.error(line, `no column holds times; ${fix}`)
    }
    if (time !== undefined && this.options.rate !== undefined) {
      const fix = 'if they count frames, also pass --columns frame=NAME'
      throw this.error(
        line,
        `--rate is for a file without times, but ${this.nameOf(time)} holds them; ${fix}`,
      )
    }
  }

  private timeScale(): TimeScale {
    const { time } = this.columns
    const { rate = 1, timeUnit } = this.options
    if (!this.times || time === undefined) {
      return { secondsPerUnit: 1 / rate, assumption: `${rate} frames a second` }
    }
    const fix = `pass --time-unit with one of ${Object.keys(SECONDS_PER_UNIT).join(', ')}`
    const unit = timeUnit ?? unitOf(this.table, time, this.units[time], SECONDS_PER_UNIT, fix)
    return this.times.scale(unit, this.samples.usualStep(), fix)
  }

  private lengthScale(): Conversion['metresPerUnit'] {
    const stated = [this.columns.x, this.columns.y, this.columns.z].map((column) => {
      if (this.options.units || column === undefined) return this.options.units
      return unitOf(this.table, column, this.units[column], METRES_PER_UNIT, 'pass --units')
    })
    const fallback = stated.find((unit) => unit !== undefined) ?? 'm'
    const [x = fallback, y = fallback, z = fallback] = stated
    this.assumptions.push(`positions are in ${[...new Set([x, y, z])].join(' and ')}`)
    return [METRES_PER_UNIT[x], METRES_PER_UNIT[y], METRES_PER_UNIT[z]]
  }

  private noteWhatIsUnused(): void {
    const used = new Set(Object.values(this.columns))
    const unused = this.table.names.filter((name, column) => name !== '' && !used.has(column))
    const named = unused.slice(0, MAX_NAMED_COLUMNS).map(quote).join(', ')
    const more = unused.length > MAX_NAMED_COLUMNS ? ` and ${unused.length - MAX_NAMED_COLUMNS} more` : ''
    if (unused.length > 0) this.assumptions.push(`not used: ${named}${more}`)
    if (this.emptyRows > 0)
      this.assumptions.push(`left out ${counted(this.emptyRows, 'row')} with no position`)
  }

  private nameOf(column: number): string {
    return quote(this.table.names[column] ?? '')
  }

  private error(line: number | undefined, cause: string): Error {
    return fileError(this.table.file.name, line, cause)
  }
}
