import { fileError, quote } from './file-error.js'
import { DEGREES, knownUnit } from './headings.js'
import type { Table } from './table.js'
import type { ReadOptions } from './trace.js'

const NUMBER = /^[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?$/i
/** Both a fraction and a number of thousands. */
const TWO_WAYS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/
const GROUPED = /^[-+]?\d{1,3}([.,'\s]\d{3})+([.,]\d+)?$/
/** Thousands that can be nothing else: between spaces or apostrophes, or before the other mark. */
const PLAINLY_GROUPED =
  /^[-+]?\d{1,3}(?:(['\s])\d{3}(?:\1\d{3})*(?:[.,]\d+)?|([.,])\d{3}(?:\2\d{3})*(?!\2)[.,]\d+)$/
const WITH_UNIT = /^(.*\d)\s*([\p{L}°\uFFFD]+)$/u
const WITH_COMPASS = /^([NSEW]?)\s*(.*?\d)\s*[°\uFFFD]?\s*([NSEW]?)$/i
/** Far above any number. Longer cells are not searched for a unit. */
const MAX_CELL_LENGTH = 64
/** Fewer rows than this do not show what a column usually looks like. */
const MIN_ROWS_FOR_A_HABIT = 10

type Mark = 'point' | 'comma'

/** True for the ways in which trackers and spreadsheets write "no value". */
export function isMissing(cell: string): boolean {
  return cell === '' || /^(-?nan|na|null)$/i.test(cell)
}

/** Reads one table's numbers, and holds the whole file to one decimal mark. */
export class NumberReader {
  private mark: Mark | undefined
  private markReason = ''
  private markIsCertain = false
  private firstMarked: { cell: string; line: number } | undefined
  /** For each column, the unit in its first cell, or an empty one. */
  private readonly cellUnits = new Map<number, { unit: string; line: number }>()
  private readonly lastColumn: LastColumn = new LastColumn()

  constructor(
    private readonly table: Table,
    decimal: ReadOptions['decimal'],
  ) {
    if (!decimal) return
    this.mark = decimal
    this.markIsCertain = true
    this.markReason = '--decimal asks for'
  }

  /** `digits` is the cell less any unit or letter. */
  read(cells: string[], column: number, line: number, digits = cells[column] ?? ''): number {
    const text = NUMBER.test(digits) ? digits : plainly(digits)
    const value = NUMBER.test(text) ? Number(text.replace(',', '.')) : Number.NaN
    if (!Number.isFinite(value)) throw this.error(column, line, whyNotANumber(cells[column] ?? ''))
    if (text.includes('.')) this.noteMark('point', text, line)
    else if (text.includes(',')) this.noteMark('comma', text, line)
    if (column === cells.length - 1) this.lastColumn.add(text, value, line)
    return value
  }

  /** Also reads `98.4 m`, if the whole column is written so. See `unitInCells`. */
  readMeasure(cells: string[], column: number, line: number): number {
    const cell = cells[column] ?? ''
    const [, digits, word = ''] = (cell.length < MAX_CELL_LENGTH && WITH_UNIT.exec(cell)) || []
    const written = word.normalize('NFKC').toLowerCase()
    const unit = knownUnit(written) ?? (DEGREES.test(written) ? 'deg' : '')
    const value = this.read(cells, column, line, unit ? digits : cell)
    const first = this.cellUnits.get(column)
    if (!first) this.cellUnits.set(column, { unit, line })
    if (!first || first.unit === unit) return value
    const other = first.unit ? `is in ${first.unit}` : 'has no unit'
    throw this.error(column, line, `is ${quote(cell)}, but line ${first.line} ${other}; write them all alike`)
  }

  unitInCells(column: number): string | undefined {
    return this.cellUnits.get(column)?.unit || undefined
  }

  /** Also reads `33.9° S`, `S33.9`, and a letter that has the next cell to itself. */
  readDegrees(cells: string[], column: number, line: number, letters: 'NS' | 'EW'): number {
    const cell = cells[column] ?? ''
    const [, before = '', digits, after = ''] =
      (cell.length < MAX_CELL_LENGTH && WITH_COMPASS.exec(cell)) || []
    const letter = (before + after).toUpperCase()
    if (letter.length > 1 || !letters.includes(letter))
      throw this.error(column, line, `is ${quote(cell)}, where only ${[...letters].join(' or ')} can stand`)
    const value = this.read(cells, column, line, digits)
    return (letter || cells[column + 1]) === letters[1] ? -Math.abs(value) : value
  }

  /** Throws for what only the whole file can show. */
  finish(): void {
    const { file, delimiter } = this.table
    const usualMark: Mark = delimiter === ';' ? 'comma' : 'point'
    if (this.firstMarked && !this.markIsCertain && this.mark !== usualMark) {
      const doubt = `the ${this.mark} in ${quote(this.firstMarked.cell)} could mark decimals or thousands`
      const fix = `pass --decimal ${this.mark}, or save the file without thousands separators`
      throw fileError(file.name, this.firstMarked.line, `${doubt}; ${fix}`)
    }
    const { text, line, looksCut } = this.lastColumn
    if (looksCut && file.text.endsWith(text)) {
      const fix = 'remove that row, or end the line if it is whole'
      throw fileError(file.name, line, `the file seems cut off in its last number, ${quote(text)}; ${fix}`)
    }
  }

  private error(column: number, line: number, cause: string): Error {
    return fileError(this.table.file.name, line, `${quote(this.table.names[column] ?? '')} ${cause}`)
  }

  private noteMark(mark: Mark, cell: string, line: number): void {
    if (!this.mark) {
      this.mark = mark
      this.markReason = `${quote(cell)} on line ${line} has`
      this.firstMarked = { cell, line }
    }
    if (mark !== this.mark) {
      const conflict = `${quote(cell)} has a ${mark}, but ${this.markReason} a ${this.mark}`
      throw fileError(
        this.table.file.name,
        line,
        `${conflict}; use one decimal mark, and no thousands separators`,
      )
    }
    this.markIsCertain ||= !TWO_WAYS.test(cell)
  }
}

function plainly(digits: string): string {
  const text = digits.normalize('NFKC').replace('\u2212', '-')
  const [, space, mark = space] = PLAINLY_GROUPED.exec(text) ?? []
  return mark ? text.replaceAll(mark, '') : text
}

function whyNotANumber(cell: string): string {
  if (cell === '') return 'is empty, and needs a number'
  if (cell.includes('\uFFFD')) return `is ${quote(cell)}; save the file as UTF-8`
  if (GROUPED.test(cell)) return `is ${quote(cell)}; save the file without thousands separators`
  return `is ${quote(cell)}, which is not a number`
}

/** A file that is cut inside its very last number still has every cell, so the number must give it away. */
class LastColumn {
  text = ''
  line = 0
  looksCut = false
  private count = 0
  private value = 0
  private largestStep = 0
  private decimals = 0
  private decimalsVary = false

  add(text: string, value: number, line: number): void {
    const markAt = Math.max(text.indexOf('.'), text.indexOf(','))
    const decimals = markAt < 0 ? 0 : text.length - markAt - 1
    const step = this.count > 0 ? Math.abs(value - this.value) : 0
    const breaksHabit = !this.decimalsVary || step > 3 * this.largestStep
    this.looksCut = this.count >= MIN_ROWS_FOR_A_HABIT && decimals < this.decimals && breaksHabit
    this.decimalsVary ||= this.count > 0 && decimals !== this.decimals
    this.largestStep = Math.max(this.largestStep, step)
    this.count += 1
    this.text = text
    this.line = line
    this.value = value
    this.decimals = decimals
  }
}
