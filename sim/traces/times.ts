import { dateColumnFor } from './columns.js'
import { fileError, quote } from './file-error.js'
import type { NumberReader } from './numbers.js'
import { splitRows, type Table } from './table.js'
import { SECONDS_PER_UNIT, type TimeUnit } from './trace.js'

const DATE_TIME =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:T|,? +)(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(Z|UTC|GMT|([+-])(\d\d):?(\d\d)?)?$/i
const YEAR_FIRST = /^\d{4}[-/.]\d\d?[-/.]\d\d?$/
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)/
const TIME_OF_DAY = /^(\d\d?):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$/
const TWELVE_HOURS = /\b(1[0-2]|0?[1-9])(:[\d:.,]{2,16})\s?([AP])M\b/i
/** Epoch times since 1973, by the least value that they have in each unit. */
const EPOCH_UNITS: [least: number, unit: TimeUnit][] = [
  [1e17, 'ns'],
  [1e14, 'us'],
  [1e11, 'ms'],
  [1e8, 's'],
]
/** Outside these usual steps between rows, a time without a unit is unlikely to be in seconds. */
const LIKELY_STEP_S = { least: 1e-4, most: 2 }
const HALF_A_DAY_S = 43_200

const UNIT_WORDS: Record<TimeUnit, string> = {
  s: 'seconds',
  ms: 'milliseconds',
  us: 'microseconds',
  ns: 'nanoseconds',
  min: 'minutes',
  h: 'hours',
  d: 'days',
}

type Style = 'a number' | 'a date with a time zone' | 'a date without a time zone' | 'a time of day'

/** How to turn a column's values into seconds, and the words for it. */
export interface TimeScale {
  secondsPerUnit: number
  assumption: string
}

/** Reads one column of times: numbers in any unit, dates, or times of day with or without a column of dates beside them. */
export class TimeReader {
  private first: { style: Style; value: number; line: number } | undefined
  /** The column of dates, if the first row shows that the times need it and that it can be read. */
  dateColumn: number | undefined
  private dateOrder: 'day' | 'month' | 'either' | undefined
  /** If so, the order of day and month changes no time between rows. */
  private isOneDay = false

  constructor(
    private readonly table: Table,
    private readonly column: number,
    private readonly numbers: NumberReader,
  ) {}

  /** The time in the column's own unit; see `scale`. */
  read(cells: string[], line: number): number {
    const cell = cells[this.column] ?? ''
    const [style, value]: [Style, number] = cell.includes(':')
      ? this.readClock(cells, line)
      : ['a number', this.numbers.readMeasure(cells, this.column, line)]
    this.first ??= { style, value, line }
    if (style !== this.first.style) {
      throw this.error(
        line,
        `${quote(cell)} is ${style}, but line ${this.first.line} has ${this.first.style}`,
      )
    }
    if (style === 'a time of day' && Math.abs(value - this.first.value) > HALF_A_DAY_S) {
      throw this.error(
        line,
        `${quote(cell)} may be on another day than line ${this.first.line}; add the dates, written as 2025-01-31`,
      )
    }
    return value
  }

  /** Decides the unit, once every row is read. `usualStep` is between one entity's rows, as `read` gave them. */
  scale(statedUnit: () => TimeUnit | undefined, usualStep: number | undefined, fix: string): TimeScale {
    const { style, value, line } = this.first ?? { style: 'a number', value: 0, line: undefined }
    const order = this.dateOrder && this.dateOrder !== 'either' ? `, the ${this.dateOrder} first` : ''
    if (style !== 'a number') return { secondsPerUnit: 1, assumption: `each time is ${style}${order}` }
    const stated = statedUnit()
    const epochUnit = EPOCH_UNITS.find(([least]) => value >= least)?.[1]
    const unit = stated ?? epochUnit ?? 's'
    const stepS = (usualStep ?? Number.NaN) * SECONDS_PER_UNIT[unit]
    if (!stated && (stepS > LIKELY_STEP_S.most || stepS < LIKELY_STEP_S.least)) {
      const doubt = `times have no unit and are ${Number(usualStep?.toPrecision(3))} apart`
      throw this.error(line, `${doubt}, which is unlikely in ${UNIT_WORDS[unit]}; ${fix}`)
    }
    return { secondsPerUnit: SECONDS_PER_UNIT[unit], assumption: `times are in ${UNIT_WORDS[unit]}` }
  }

  private readClock(cells: string[], line: number): [Style, number] {
    const clock = (cells[this.column] ?? '').replace(
      TWELVE_HOURS,
      (_, hours: string, rest: string, half: string) =>
        `${(Number(hours) % 12) + (/p/i.test(half) ? 12 : 0)}${rest}`,
    )
    if (!this.first && /^\d\d?:/.test(clock)) {
      const column = dateColumnFor(this.table.names, this.column)
      const date = cells[column ?? -1] ?? ''
      if (YEAR_FIRST.test(date) || YEAR_LAST.exec(date)?.[0] === date) this.dateColumn = column
    }
    const text = this.dateColumn === undefined ? clock : `${cells[this.dateColumn]} ${clock}`
    const timeOfDay = TIME_OF_DAY.exec(text)
    if (timeOfDay) return ['a time of day', toSeconds(timeOfDay[1], timeOfDay[2], timeOfDay[3])]

    const yearFirst = text.replace(YEAR_LAST, (_, first: string, __, second: string, year: string) => {
      this.dateOrder ??= this.findDateOrder()
      return this.dateOrder === 'month' ? `${year}-${first}-${second}` : `${year}-${second}-${first}`
    })
    if (this.dateOrder !== 'either' || this.isOneDay) {
      const { seconds, hasZone } = readDate(yearFirst, this.table.file.name, line)
      return [hasZone ? 'a date with a time zone' : 'a date without a time zone', seconds]
    }
    const fix = 'write the year first, as in 2025-01-31'
    throw this.error(line, `${quote(text)} could have the day or the month first; ${fix}`)
  }

  /** One date that can be read only one way settles it for the column. With dots, the day is always first. */
  private findDateOrder(): 'day' | 'month' | 'either' {
    const dates = new Set<string>()
    let order: 'day' | 'month' | undefined
    splitRows(this.table, (cells) => {
      const [date, first, mark, second] = YEAR_LAST.exec(cells[this.dateColumn ?? this.column] ?? '') ?? []
      if (date) dates.add(date)
      if (Number(second) > 12) order ??= 'month'
      else if (Number(first) > 12 || mark === '.') order ??= 'day'
    })
    this.isOneDay = dates.size === 1
    return order ?? 'either'
  }

  private error(line: number | undefined, cause: string): Error {
    return fileError(this.table.file.name, line, cause)
  }
}

/** Reads an ISO 8601 date and time as seconds since 1970. `Date.parse` would guess at other forms, and round to milliseconds. */
export function readDate(
  text: string,
  fileName: string,
  line: number,
): { seconds: number; hasZone: boolean } {
  const [, year, month, day, hours, minutes, seconds, zone, sign, zoneHours, zoneMinutes] =
    DATE_TIME.exec(text) ?? []
  const midnight = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day)))
  if (midnight.getUTCMonth() !== Number(month) - 1 || Number(hours) > 23) {
    throw fileError(
      fileName,
      line,
      `${quote(text)} is not a time; write it in the form 2025-01-31T14:05:09.250Z`,
    )
  }
  const offsetS = (sign === '-' ? -1 : 1) * toSeconds(zoneHours, zoneMinutes)
  return {
    seconds: midnight.getTime() / 1000 - offsetS + toSeconds(hours, minutes, seconds),
    hasZone: !!zone,
  }
}

/** The median of the steps between neighbours that differ, in lists that are sorted. */
export function usualStep(lists: Iterable<readonly number[]>): number | undefined {
  const steps: number[] = []
  for (const times of lists) {
    for (let index = 1; index < times.length; index++) {
      const step = (times[index] ?? 0) - (times[index - 1] ?? 0)
      if (step > 0) steps.push(step)
    }
  }
  return Float64Array.from(steps).sort()[steps.length >> 1]
}

/** Rounds to microseconds, which takes away the noise of subtracting epoch times. */
export function roundTime(seconds: number): number {
  return Math.round(seconds * 1e6) / 1e6
}

function toSeconds(hours = '0', minutes = '0', seconds = '0'): number {
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds.replace(',', '.'))
}
