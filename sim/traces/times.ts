import { fileError, quote } from './file-error.js'
import type { NumberReader } from './numbers.js'
import type { Table } from './table.js'
import { SECONDS_PER_UNIT, type TimeUnit } from './trace.js'

const DATE_TIME =
  /^(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))? ?(Z|UTC|GMT|([+-])(\d\d):?(\d\d)?)?$/i
const TIME_OF_DAY = /^(\d\d?):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$/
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

/** Reads one column of times: numbers in any unit, ISO 8601 dates, or times of day. */
export class TimeReader {
  private first: { style: Style; value: number; line: number } | undefined

  constructor(
    private readonly table: Table,
    private readonly column: number,
    private readonly numbers: NumberReader,
  ) {}

  /** The time in the column's own unit; see `scale`. */
  read(cells: string[], line: number): number {
    const cell = cells[this.column] ?? ''
    const [style, value]: [Style, number] = cell.includes(':')
      ? this.readClock(cell, line)
      : ['a number', this.numbers.read(cells, this.column, line)]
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
        `${quote(cell)} may be on another day than line ${this.first.line}; add the dates`,
      )
    }
    return value
  }

  /** Decides the unit, once every row is read. `usualStep` is between one entity's rows, as `read` gave them. */
  scale(stated: TimeUnit | undefined, usualStep: number | undefined, fix: string): TimeScale {
    const { style, value, line } = this.first ?? { style: 'a number', value: 0, line: undefined }
    if (style !== 'a number') return { secondsPerUnit: 1, assumption: `each time is ${style}` }
    const epochUnit = EPOCH_UNITS.find(([least]) => value >= least)?.[1]
    const unit = stated ?? epochUnit ?? 's'
    const stepS = (usualStep ?? Number.NaN) * SECONDS_PER_UNIT[unit]
    if (!stated && (stepS > LIKELY_STEP_S.most || stepS < LIKELY_STEP_S.least)) {
      const doubt = `times have no unit and are ${Number(usualStep?.toPrecision(3))} apart`
      throw this.error(line, `${doubt}, which is unlikely in ${UNIT_WORDS[unit]}; ${fix}`)
    }
    return { secondsPerUnit: SECONDS_PER_UNIT[unit], assumption: `times are in ${UNIT_WORDS[unit]}` }
  }

  private readClock(cell: string, line: number): [Style, number] {
    const timeOfDay = TIME_OF_DAY.exec(cell)
    if (timeOfDay) return ['a time of day', toSeconds(timeOfDay[1], timeOfDay[2], timeOfDay[3])]

    const { seconds, hasZone } = readDate(cell, this.table.file.name, line)
    return [hasZone ? 'a date with a time zone' : 'a date without a time zone', seconds]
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
  const midnight = new Date(`${year}-${month}-${day}T00:00:00Z`)
  if (midnight.getUTCDate() !== Number(day) || Number(hours) > 23) {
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
