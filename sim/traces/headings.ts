import { fileError, quote } from './file-error.js'
import type { Table } from './table.js'
import type { LengthUnit, TimeUnit } from './trace.js'

const UNIT_SPELLINGS: Record<LengthUnit | TimeUnit, RegExp> = {
  s: /^(s|secs?|seconds?)$/,
  ms: /^(ms|msecs?|millis|milliseconds?)$/,
  us: /^([uμ\uFFFD](s|secs?)|micros|microseconds?)$/,
  ns: /^(ns|nsecs?|nanos|nanoseconds?)$/,
  min: /^(mins?|minutes?)$/,
  h: /^(h|hours?)$/,
  d: /^days?$/,
  m: /^(m|meters?|metres?)$/,
  cm: /^(cm|centimet(er|re)s?)$/,
  mm: /^(mm|millimet(er|re)s?)$/,
  km: /^(km|kilomet(er|re)s?)$/,
  in: /^(in|inch|inches)$/,
  ft: /^(ft|foot|feet)$/,
  yd: /^(yds?|yards?)$/,
}
/** Written where a unit would be, but saying nothing of the scale. */
const NO_UNIT = /^(-*|utc|gmt|iso|iso ?8601|unix|epoch|[dhmsy]+([-:./ ][dhmsyf]+)+)$/
/** What a height is measured from, as in `ft msl`. */
const DATUM = /\s+(a?msl|a[gs]l|baro|gps|hae|wgs ?(84)?)$/
export const DEGREES = /^([°\uFFFD]|deg|degrees?)$/

/** A column's name without case, spaces or punctuation, and its unit. */
export interface Heading {
  key: string
  words: string[]
  /** As written, in lower case. */
  unit: string | undefined
}

/** Reads `Pos X (cm)`, `pos_x_cm` and `posXCm` alike. */
export function readHeading(name: string): Heading {
  const plain = name.normalize('NFKC')
  const bracketed = /[([]([^()[\]]*)[)\]]$/.exec(plain)
  const words = plain
    .slice(0, bracketed?.index)
    .replace(/(\p{Ll}|[XYZ](?=\p{Lu}\p{Ll}))(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .split(/[^\p{L}\p{N}\uFFFD]+/u)
    .filter((word) => word !== '')
  const hasSuffix = !bracketed && words.length > 1 && knownUnit(words.at(-1)) !== undefined
  const unit = hasSuffix ? words.pop() : readUnit(bracketed?.[1] ?? '')
  // As in `timeInSeconds`.
  if (hasSuffix && words.length > 1 && words.at(-1) === 'in') words.pop()
  return { key: words.join(''), words, unit }
}

/** A unit on its own, as in a row of units below the header. */
export function readUnit(text: string): string | undefined {
  const unit = text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[()[\]]/g, '')
    .trim()
    .replace(DATUM, '')
  return NO_UNIT.test(unit) ? undefined : unit
}

/** True for a row such as `s,,m,m,m`: the given cells hold only units and dashes, or mostly units and no number. */
export function isUnitsRow(cells: string[], columns: number[]): boolean {
  const texts = columns.map((column) => cells[column] ?? '')
  const written = texts.flatMap((text) => readUnit(text) ?? [])
  const known = written.filter((unit) => knownUnit(unit) !== undefined || DEGREES.test(unit))
  if (known.length === written.length) return texts.some((text) => text !== '')
  return 2 * known.length > written.length && !written.some((unit) => /^[-+]?\d/.test(unit))
}

/** The unit that a column states. Throws if it states one that is not among `units`. */
export function unitOf<Unit extends LengthUnit | TimeUnit>(
  table: Table,
  column: number,
  written: string | undefined,
  units: Record<Unit, number>,
  fix: string,
): Unit | undefined {
  if (written === undefined) return undefined
  const unit = knownUnit(written)
  if (unit && unit in units) return unit as Unit
  const cause = `${quote(table.names[column] ?? '')} is in ${quote(written)}, which is not a known unit for it`
  throw fileError(table.file.name, table.headerLine, `${cause}; ${fix}`)
}

export function knownUnit(written = ''): string | undefined {
  return Object.entries(UNIT_SPELLINGS).find(([, spelling]) => spelling.test(written))?.[0]
}
