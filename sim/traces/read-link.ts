import type { LinkSample } from '../link-model.js'
import { columnsNamed, TIME_NAMES } from './columns.js'
import { fileError, quote } from './file-error.js'
import { isUnitsRow, readHeading, readUnit, unitOf } from './headings.js'
import { isMissing, NumberReader } from './numbers.js'
import { findTable, forEachRow, type Table } from './table.js'
import { decodeText } from './text.js'
import { roundTime, TimeReader, usualStep } from './times.js'
import { SECONDS_PER_UNIT, type TimeUnit } from './trace.js'

const RTT_NAMES = [/^(rtt|roundtrip|roundtriptime)$/, /^ping$/]
const MAX_RTT_MS = 60_000

/** Reads a `t,rtt_ms` table, in which an empty round trip is a lost probe. The probes start at 0 ms. */
export function readLink(content: Uint8Array | string, name: string): LinkSample[] {
  const isHeader = (names: string[]): boolean =>
    [TIME_NAMES, RTT_NAMES].every((patterns) => columnsNamed(names, patterns).length > 0)
  const table = findTable(decodeText(content, name), isHeader)
  if (!table) throw fileError(name, 1, 'a measured link needs a header with the columns t and rtt_ms')
  const timeColumn = onlyColumn(table, TIME_NAMES)
  const rttColumn = onlyColumn(table, RTT_NAMES)
  const units = table.names.map((heading) => readHeading(heading).unit)
  const numbers = new NumberReader(table, undefined)
  const times = new TimeReader(table, timeColumn, numbers)

  const rows: { line: number; time: number; rtt: number | undefined }[] = []
  forEachRow(table, (cells, line) => {
    if (rows.length === 0 && isUnitsRow(cells, [timeColumn, rttColumn])) {
      for (const column of [timeColumn, rttColumn]) units[column] ??= readUnit(cells[column] ?? '')
      return
    }
    const rtt = isMissing(cells[rttColumn] ?? '') ? undefined : numbers.readMeasure(cells, rttColumn, line)
    rows.push({ line, time: times.read(cells, line), rtt })
  })
  numbers.finish()
  rows.sort((a, b) => a.time - b.time)

  const unitOfColumn = (column: number): TimeUnit | undefined =>
    unitOf(table, column, numbers.unitInCells(column) ?? units[column], SECONDS_PER_UNIT, 'use s or ms')
  const step = usualStep([rows.map((row) => row.time)])
  if (step === undefined)
    throw fileError(name, undefined, 'a measured link needs probes at two or more times')
  if (rows.every((row) => row.rtt === undefined)) throw fileError(name, undefined, 'every probe was lost')
  const { secondsPerUnit } = times.scale(() => unitOfColumn(timeColumn), step, 'name the column t_s or t_ms')
  const rttUnit = unitOfColumn(rttColumn)
  if (!rttUnit) throw fileError(name, table.headerLine, 'the round trip has no unit; name it rtt_ms or rtt_s')

  const start = rows[0]?.time ?? 0
  return rows.map(({ line, time, rtt }) => {
    const rttMs = rtt === undefined ? undefined : rtt * (SECONDS_PER_UNIT[rttUnit] * 1000)
    if (rttMs !== undefined && (rttMs < 0 || rttMs > MAX_RTT_MS)) {
      const fix = 'leave the cell empty for a lost probe'
      throw fileError(name, line, `a round trip must be from 0 to ${MAX_RTT_MS} ms, got ${rttMs}; ${fix}`)
    }
    return { timeMs: roundTime((time - start) * secondsPerUnit) * 1000, rttMs }
  })
}

function onlyColumn(table: Table, patterns: RegExp[]): number {
  const [first = 0, second] = columnsNamed(table.names, patterns)
  if (second === undefined) return first
  const both = `${quote(table.names[first] ?? '')} and ${quote(table.names[second] ?? '')}`
  throw fileError(table.file.name, table.headerLine, `${both} could be the same thing; rename one`)
}
