import { checkProperties, oneOf, positive, text } from '../../peer/api/check.js'
import { anchorOf } from './anchor.js'
import { findColumnSets, namesASet } from './column-sets.js'
import { namesAPosition } from './columns.js'
import { fileError } from './file-error.js'
import { looksLikeXml, readGpx } from './gpx.js'
import { readHeading } from './headings.js'
import { readKitti } from './kitti.js'
import { PoseTable } from './pose-table.js'
import { recordedEntity } from './recorded-motion.js'
import { looksLikeJson, parseRecording } from './recording-json.js'
import { endsInRow, findBareTable, findTable, type Table } from './table.js'
import { decodeText, type TextFile } from './text.js'
import { roundTime } from './times.js'
import {
  COLUMN_ROLES,
  METRES_PER_UNIT,
  type ReadOptions,
  SECONDS_PER_UNIT,
  type Trace,
  type TraceEntity,
  UP_AXES,
} from './trace.js'

const TUM_NAMES = ['timestamp', 'tx', 'ty', 'tz', 'qx', 'qy', 'qz', 'qw']
const KITTI_WIDTH = 12
const MAX_NAME_LENGTH = 1000
/** Time with no entity at all says nothing about bandwidth, so no more than this of it is played. */
const MAX_EMPTY_S = 1
const RECORD_MOTION =
  'record while an entity of yours moves, with the inspector or record(room, { motion: true })'

type Content = Pick<Trace, 'format' | 'variant' | 'entities' | 'unitsPerMetre' | 'anchor'>

/**
 * Reads a recording, a CSV of positions, a GPX track, or a TUM, EuRoC or KITTI pose file, whichever it is. `name` is for
 * messages. Throws a `ReckonError` with the line and the cause if the file is broken or ambiguous.
 */
export function readTrace(content: Uint8Array | string, name: string, options: ReadOptions = {}): Trace {
  checkOptions(options)
  const file = decodeText(content, name)
  const assumptions: string[] = []
  const read = looksLikeJson(file) ? readRecorded : looksLikeXml(file) ? readTracks : readTabular
  const found = read(file, options, assumptions)
  const durationS = closeUp(found.entities, assumptions)
  return { name, ...found, durationS, assumptions }
}

function readRecorded(file: TextFile, options: ReadOptions, assumptions: string[]): Content {
  const recording = parseRecording(file)
  const { motion, full, unitsPerMetre } = recording
  const anchor = anchorOf(recording)
  if (motion.length === 0) throw fileError(file.name, undefined, `it holds no motion; ${RECORD_MOTION}`)
  if (full) assumptions.push('the recorder reached a limit, so the recording may end early')
  if (motion.some(({ rides }) => rides?.length))
    assumptions.push("while an entity is attached, its bytes and its error are those in its parent's frame")
  if (options.units || options.timeUnit || options.up || options.rate) {
    assumptions.push('a recording has its own units, axes and times, so those given are not used')
  }
  return {
    format: 'recording',
    entities: motion.map(recordedEntity),
    ...(unitsPerMetre && { unitsPerMetre }),
    ...(anchor && { anchor }),
  }
}

function readTracks(file: TextFile, options: ReadOptions, assumptions: string[]): Content {
  return { format: 'csv', variant: 'gpx', entities: readGpx(file, options, assumptions) }
}

function readTabular(file: TextFile, options: ReadOptions, assumptions: string[]): Content {
  const table = findPoseTable(file, options)
  // A TUM header is a comment, and may go on with a remark.
  if (
    table.delimiter === ' ' &&
    formatOf(table) === 'tum' &&
    findBareTable(file)?.names.length === TUM_NAMES.length
  ) {
    table.names = table.names.slice(0, TUM_NAMES.length)
  }
  const format = options.columns?.x && table.headerLine === 0 ? 'csv' : formatOf(table)
  const settings = { ...options, up: options.up ?? (format === 'csv' ? undefined : 'z') }
  const entities =
    format === 'kitti'
      ? readKitti(table, options, assumptions)
      : new PoseTable(table, findColumnSets(table, options), settings, assumptions).read()
  if (endsInRow(table)) assumptions.push('the file has no final newline, so its last row may be cut')
  return { format, entities }
}

function formatOf({ names, headerLine }: Table): Trace['format'] {
  if (headerLine === 0 && names.length === KITTI_WIDTH) return 'kitti'
  const keys = names.map((name) => readHeading(name).key)
  if (keys.includes('prsrx')) return 'euroc'
  return TUM_NAMES.every((name) => keys.includes(name)) ? 'tum' : 'csv'
}

function findPoseTable(file: TextFile, options: ReadOptions): Table {
  const chosen = Object.entries(options.columns ?? {})
  const named = chosen.filter(([, name]) => !/^\d+$/.test(name))
  const byPlace = named.length < chosen.length
  // Places would fit any line that is wide enough, so a header that can be known by its names comes first.
  const byName = { ...options, columns: Object.fromEntries(named) }
  const hasNumber = (names: string[]): boolean => names.some((name) => /^[-+]?[\d.,]+$/.test(name))
  const headed =
    findTable(file, (names) => namesAPosition(names, byName)) ??
    findTable(file, (names) => namesASet(names, byName)) ??
    findTable(file, (names) => byPlace && !hasNumber(names) && namesAPosition(names, options))
  if (headed) return headed

  const bandwidth = findTable(
    file,
    (names) => names.length > 1 && names.some((name) => readHeading(name).key === 'sentwirebytes'),
  )
  if (bandwidth) {
    const cause =
      'it holds bandwidth, for reckon report, but no motion; that is only in a recording saved as JSON'
    throw fileError(file.name, bandwidth.headerLine, cause)
  }

  // Without a header, only the two formats that never have one can be told from their shape.
  const table = findBareTable(file)
  if (table && (byPlace || table.names.length === KITTI_WIDTH)) return table
  if (table?.names.length === TUM_NAMES.length && table.delimiter === ' ')
    return { ...table, names: TUM_NAMES }
  const cause = 'no header names the position, and the rows are not TUM or KITTI poses'
  const fix =
    'use a header such as t,id,x,y,z, or give the columns by name or by place, as in --columns time=1,x=2,y=3'
  throw fileError(file.name, table?.bodyLine ?? 1, `${cause}; ${fix}`)
}

/** Orders the entities, starts them at 0 s and shortens stretches that have none. Returns the duration. */
function closeUp(entities: TraceEntity[], assumptions: string[]): number {
  const startOf = (entity: TraceEntity): number => entity.timesS[0] ?? 0
  // By id too, so that the order of a file's rows cannot change a result.
  entities.sort((a, b) => startOf(a) - startOf(b) || (a.id < b.id ? -1 : 1))
  const firstS = entities[0] ? startOf(entities[0]) : 0
  let skippedS = 0
  let endS = 0
  for (const entity of entities) {
    skippedS += Math.max(0, startOf(entity) - firstS - skippedS - endS - MAX_EMPTY_S)
    entity.timesS = entity.timesS.map((timeS) => roundTime(timeS - firstS - skippedS))
    endS = Math.max(endS, entity.timesS.at(-1) ?? 0)
  }
  if (skippedS > 0) assumptions.push(`skipped ${Number(skippedS.toFixed(2))} s in which there is no entity`)
  return endS
}

function checkOptions(options: ReadOptions): void {
  const roles = Object.fromEntries(COLUMN_ROLES.map((role) => [role, text(0, MAX_NAME_LENGTH)]))
  checkProperties('the read options', options, {
    units: oneOf(Object.keys(METRES_PER_UNIT)),
    timeUnit: oneOf(Object.keys(SECONDS_PER_UNIT)),
    up: oneOf(UP_AXES),
    rate: positive('frames a second'),
    columns: (name, columns) => checkProperties(name, columns, roles),
    decimal: oneOf(['point', 'comma']),
  })
}
