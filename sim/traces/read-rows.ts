import type { TelemetryRow } from '../../peer/api/recording.js'
import { FIGURE_COLUMNS } from '../../peer/recording/csv.js'
import { TELEMETRY_CAUSES } from '../../protocol/telemetry.js'
import { fileError, quote } from './file-error.js'
import { isUnitsRow } from './headings.js'
import { NumberReader } from './numbers.js'
import { looksLikeJson, parseRecording } from './recording-json.js'
import { findTable, forEachRow, type Table } from './table.js'
import { decodeText, type TextFile } from './text.js'

/** Reads the bandwidth rows of a recording, saved as JSON or as CSV. */
export function readRows(content: Uint8Array | string, name: string): TelemetryRow[] {
  const file = decodeText(content, name)
  const rows = looksLikeJson(file) ? parseRecording(file).rows : readCsvRows(file)
  if (rows.length === 0) throw fileError(name, undefined, 'it holds no rows; record for at least two seconds')
  return rows
}

function readCsvRows(file: TextFile): TelemetryRow[] {
  const table = findTable(file, (names) => names.length > 1 && names.map(keyOf).includes('sentwirebytes'))
  if (!table) {
    const fix = 'for a file of motion, use reckon tune with --report'
    throw fileError(file.name, 1, `not a bandwidth recording, since no column is sentWireBytes; ${fix}`)
  }
  const numbers = new NumberReader(table, undefined)
  const timeColumn = columnOf(table, 'timeMs')
  const idColumn = columnOf(table, 'nodeId')
  const nameColumn = columnOf(table, 'name')
  const figureColumns = FIGURE_COLUMNS.map((figure) => [figure, columnOf(table, figure)] as const)
  const causeColumns = TELEMETRY_CAUSES.map((cause) => [cause, columnOf(table, `${cause}Pdus`)] as const)

  const rows: TelemetryRow[] = []
  forEachRow(table, (cells, line) => {
    if (rows.length === 0 && isUnitsRow(cells, [timeColumn])) return
    const refuse = (column: number, cause: string): Error =>
      fileError(file.name, line, `${quote(table.names[column] ?? '')} ${cause}`)
    const readFigures = <Name extends string>(columns: (readonly [Name, number])[]): Record<Name, number> => {
      const entries = columns.map(([name, column]) => {
        const value = numbers.read(cells, column, line)
        if (value < 0 || (value === 0 && name === 'durationMs')) throw refuse(column, `cannot be ${value}`)
        return [name, value]
      })
      return Object.fromEntries(entries)
    }
    if (cells[idColumn] === '') throw refuse(idColumn, 'is empty')
    rows.push({
      nodeId: withoutGuard(cells[idColumn]),
      name: withoutGuard(cells[nameColumn]),
      timeMs: numbers.read(cells, timeColumn, line),
      ...readFigures(figureColumns),
      sentPdus: readFigures(causeColumns),
    })
  })
  numbers.finish()
  return rows
}

function columnOf(table: Table, name: string): number {
  const keys = table.names.map(keyOf)
  const column = keys.indexOf(keyOf(name))
  if (column >= 0 && column === keys.lastIndexOf(keyOf(name))) return column
  const cause = `the column ${name} ${column < 0 ? 'is missing' : 'appears twice'}`
  throw fileError(table.file.name, table.headerLine, cause)
}

function keyOf(name: string): string {
  return name.toLowerCase().replace(/[^a-z]/g, '')
}

/** Takes off the apostrophe that keeps a spreadsheet from running text as a formula. */
function withoutGuard(cell = ''): string {
  return cell.replace(/^'/, '')
}
