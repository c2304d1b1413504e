import { fileError, quote } from './file-error.js'
import type { Table } from './table.js'
import type { ReadOptions } from './trace.js'

const NUMBER = /^[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?$/i
/** Both a fraction and a number of thousands. */
const TWO_WAYS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/
const GROUPED = /^[-+]?\d{1,3}([.,'\s]\d{3})+([.,]\d+)?$/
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

  read(cells: string[], column: number, line: number): number {
    const cell = cells[column] ?? ''
    const text = cell.replace('\u2212', '-')
    const value = NUMBER.test(text) ? Number(text.replace(',', '.')) : Number.NaN
    if (!Number.isFinite(value)) {
      const name = quote(this.table.names[column] ?? '')
      throw fileError(this.table.file.name, line, `${name} ${whyNotANumber(cell)}`)
    }
    if (text.includes('.')) this.noteMark('point', text, line)
    else if (text.includes(',')) this.noteMark('comma', text, line)
    if (column === cells.length - 1) this.lastColumn.add(text, value, line)
    return value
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
