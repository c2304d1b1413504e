import Papa from 'papaparse'
import type { BadRows } from './bad-rows.js'
import { counted, fileError } from './file-error.js'
import type { TextFile } from './text.js'

/** A space stands for any run of spaces and tabs. */
const DELIMITERS = [',', ';', '\t', '|', ' '] as const
const MAX_PREAMBLE_LINES = 500
const MAX_PREAMBLE_CHARACTERS = 1_000_000
/** A parsed cell takes far more memory than its text, so longer lines are refused before they are parsed. */
const MAX_LINE_CHARACTERS = 1_000_000
/** Above what a spreadsheet holds. */
const MAX_COLUMNS = 20_000
const COMMENT_MARK = /^\s*(#+|%+|\/\/)\s*/
const NUMBER_LIKE = /^[-+\u2212]?[.,]?\d[\d.,:eETZ+\- ]*$/

export type Delimiter = (typeof DELIMITERS)[number]

/** Where a file's rows begin, and what its columns are called. */
export interface Table {
  file: TextFile
  delimiter: Delimiter
  names: string[]
  /** The cells of each line above the header, without any comment mark. */
  above: string[][]
  /** 0 if the file has no header. */
  headerLine: number
  /** The line and the character at which the rows begin. */
  bodyLine: number
  bodyOffset: number
}

interface Line {
  text: string
  number: number
  offset: number
}

/** Finds the header below any title or comments: the last line that `isHeader` takes before the data. */
export function findTable(file: TextFile, isHeader: (names: string[]) => boolean): Table | undefined {
  let table: Table | undefined
  const lines = firstLines(file)
  for (const line of lines) {
    if (table && isNumbers(splitLine(line.text, table.delimiter))) break
    const text = line.text.replace(COMMENT_MARK, '')
    const delimiter = DELIMITERS.find((candidate) => {
      const cells = splitLine(text, candidate)
      return cells.length <= MAX_COLUMNS && isHeader(cells)
    })
    if (!delimiter) continue
    const bodyOffset = line.offset + line.text.length + 1
    const names = splitLine(text, delimiter)
    table = {
      file,
      delimiter,
      names,
      above: [],
      headerLine: line.number,
      bodyLine: line.number + 1,
      bodyOffset,
    }
  }
  if (!table) return undefined
  refuseRowsAbove(table, lines)
  return { ...table, above: cellsAbove(table, lines) }
}

/** Takes the first line of numbers for the first row of a table without a header. */
export function findBareTable(file: TextFile): Table | undefined {
  const lines = firstLines(file)
  for (const line of lines) {
    if (COMMENT_MARK.test(line.text)) continue
    // The comma comes last, since it may be a decimal comma.
    for (const delimiter of [';', '|', ' ', ','] as const) {
      const cells = splitLine(line.text, delimiter)
      if (!isNumbers(cells) || cells.some((cell) => cell.endsWith(','))) continue
      const names = cells.map((_, index) => `column ${index + 1}`)
      const table = { file, delimiter, names, headerLine: 0, bodyLine: line.number, bodyOffset: line.offset }
      return { ...table, above: cellsAbove(table, lines) }
    }
  }
  return undefined
}

/** Visits each row that holds anything. Throws at a wrong quote; a row that is cut or too long goes to `badRows`, or throws. */
export function forEachRow(
  table: Table,
  visit: (cells: string[], line: number) => void,
  badRows?: BadRows,
): void {
  const { file, names } = table
  const width = names.findLastIndex((name) => name !== '') + 1
  let rowCount = 0
  function readRow(cells: string[], line: number): void {
    if (cells.length < width) {
      const found = `${counted(cells.length, 'cell')} where ${width} are expected`
      throw fileError(file.name, line, `the row is cut short: ${found}`)
    }
    if (cells.length > names.length && cells.slice(names.length).some((cell) => cell !== '')) {
      const hint = table.delimiter === ',' ? '; decimal commas need semicolons between the cells' : ''
      throw fileError(file.name, line, `the row has ${cells.length} cells where ${width} are expected${hint}`)
    }
    visit(cells, line)
  }
  splitRows(table, (cells, line) => {
    if (cells.every((cell) => cell === '') || isComment(cells, width)) return
    rowCount += 1
    if (badRows) badRows.attempt(() => readRow(cells, line))
    else readRow(cells, line)
  })
  if (rowCount === 0) throw fileError(file.name, table.headerLine, 'there are no rows below the header')
}

/** Whether the file stops within a row. If so, its last number may have lost digits. */
export function endsInRow({ file: { text } }: Table): boolean {
  const lastLine = text.slice(text.lastIndexOf('\n') + 1)
  return /\d/.test(lastLine) && !COMMENT_MARK.test(lastLine)
}

/** Visits every row as it stands, empty and broken ones too. */
export function splitRows(table: Table, visit: (cells: string[], line: number) => void): void {
  const { file, delimiter } = table
  // Going through the lines also checks their length, which must be done before the CSV parser sees them.
  for (const { text, number } of linesOf(file)) {
    if (delimiter === ' ' && number >= table.bodyLine) visit(splitLine(text, delimiter), number)
  }
  if (delimiter === ' ') return
  let line = table.bodyLine
  Papa.parse<string[]>(file.text.slice(table.bodyOffset), {
    delimiter,
    newline: '\n',
    // The fast mode splits the whole file before it hands over the first row.
    fastMode: false,
    step({ data, errors }) {
      if (errors.length > 0) throw fileError(file.name, line, 'a quoted cell is not closed properly')
      visit(data.map(cleanCell), line)
      line += 1
      for (const cell of data) if (cell.includes('\n')) line += cell.split('\n').length - 1
    },
  })
}

function splitLine(text: string, delimiter: Delimiter): string[] {
  // A unit in brackets belongs to the name before it.
  if (delimiter === ' ')
    return text
      .trim()
      .split(/\s+(?![\s([])/)
      .map(cleanCell)
  return (Papa.parse<string[]>(text, { delimiter, newline: '\n' }).data[0] ?? []).map(cleanCell)
}

/** The parser leaves the quotes on a cell that has a space before them. */
function cleanCell(cell: string): string {
  const trimmed = cell.trim()
  const isQuoted = cell.startsWith(' ') && /^"[^"]*"$/.test(trimmed)
  return isQuoted ? trimmed.slice(1, -1) : trimmed
}

/** `#N/A` or `#7` at the start of a whole row is data. */
function isComment([first = '', ...rest]: string[], width: number): boolean {
  if (first.startsWith('```')) return true
  if (!COMMENT_MARK.test(first)) return false
  return rest.length + 1 < width || rest.every((cell) => cell === '') || /^(#+|%+|\/\/)(\s|$)/.test(first)
}

function isNumbers(cells: string[]): boolean {
  const filled = cells.filter((cell) => cell !== '')
  const numbers = filled.filter((cell) => NUMBER_LIKE.test(cell)).length
  return numbers >= 2 && numbers * 2 > filled.length && !COMMENT_MARK.test(cells[0] ?? '')
}

/** Sorting a file can move its header down, and the rows above it must not pass for a title. */
function refuseRowsAbove(table: Table, lines: Line[]): void {
  for (const line of lines.slice(0, table.headerLine - 1)) {
    const cells = splitLine(line.text, table.delimiter).filter((cell) => cell !== '')
    if (cells.length !== table.names.length || !isNumbers(cells)) continue
    const cause = `a row of data stands above the header, which is on line ${table.headerLine}`
    throw fileError(table.file.name, line.number, cause)
  }
}

function cellsAbove(table: Omit<Table, 'above'>, lines: Line[]): string[][] {
  const above = lines.slice(0, (table.headerLine || table.bodyLine) - 1)
  return above.map(({ text }) => splitLine(text.replace(COMMENT_MARK, ''), table.delimiter))
}

function firstLines(file: TextFile): Line[] {
  const lines: Line[] = []
  for (const line of linesOf(file)) {
    if (line.number > MAX_PREAMBLE_LINES || line.offset > MAX_PREAMBLE_CHARACTERS) break
    lines.push(line)
  }
  return lines
}

function* linesOf({ name, text }: TextFile): Generator<Line> {
  for (let offset = 0, number = 1; offset < text.length; number++) {
    const newline = text.indexOf('\n', offset)
    const end = newline < 0 ? text.length : newline
    if (end - offset > MAX_LINE_CHARACTERS) {
      const length = `${counted(end - offset, 'character')}, over the limit of ${MAX_LINE_CHARACTERS.toLocaleString('en')}`
      throw fileError(name, number, `the line has ${length}; a table needs a line for each row`)
    }
    yield { text: text.slice(offset, end), number, offset }
    offset = end + 1
  }
}
