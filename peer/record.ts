import type { NodeId } from '../protocol/signaling.js'
import { type Check, checkBoolean, checkProperties, numberCheck } from './api/check.js'
import { ReckonError } from './api/error.js'
import type { Kinds } from './api/kinds.js'
import type { Recorder, RecordingEvents, RecordOptions, TelemetryRow } from './api/recording.js'
import type { Room } from './api/room.js'
import { coreOf } from './core-of.js'
import { rowsToCsv } from './recording/csv.js'
import { MotionLog } from './recording/motion-log.js'
import { RecordingClock } from './recording/recording-clock.js'

const MAX_RECORDED_ROWS = 100_000
const MAX_RECORDED_SAMPLES = 1_000_000
/** An entity that has not been moved this long after the start is at rest, not between two frames. */
const SETTLE_MS = 250
/** No event tells of an owned entity's end, so it is known this precisely while anything moves. */
const MARK_INTERVAL_MS = 100

/**
 * Starts recording one row a second for this node and for each peer that has `telemetry` on, and with
 * `motion` the true motion of this node's entities.
 */
export function record<K extends Kinds>(room: Room<K>, options: RecordOptions = {}): Recorder {
  checkProperties('the record options', options, {
    motion: checkBoolean,
    maxRows: countUpTo(MAX_RECORDED_ROWS),
    maxSamples: countUpTo(MAX_RECORDED_SAMPLES),
  })
  const { maxRows = MAX_RECORDED_ROWS, maxSamples = MAX_RECORDED_SAMPLES } = options
  const reportFull = (limit: string): void =>
    coreOf(room).events.emit(
      'error',
      new ReckonError(
        'limit-exceeded',
        `the recording holds ${limit}, and takes no more; save it and start another`,
      ),
    )
  const motion = new MotionLog(maxSamples, room.unitsPerMetre, () =>
    reportFull(`${maxSamples} samples of motion`),
  )
  const rows: TelemetryRow[] = []
  const lastRowMs = new Map<NodeId, number>()
  const clock = new RecordingClock(room)
  const startMs = clock.now()
  let markedMs = startMs
  let carriedMs = startMs
  let rowsFull = false

  function markMotion(): void {
    if (!options.motion || clock.now() - startMs < SETTLE_MS) return
    markedMs = clock.now()
    motion.mark(room.owned.values(), markedMs)
  }

  function addMove(move: RecordingEvents['move']): void {
    motion.add({ ...move, timeMs: clock.timeOf(move.timeMs) })
    if (clock.now() - markedMs >= MARK_INTERVAL_MS) markMotion()
  }

  function carry(localMs: number): void {
    carriedMs = clock.timeOf(room.toRoomTime(localMs))
    motion.carry(carriedMs, undefined, localMs)
  }

  function addRow(given: TelemetryRow): void {
    const row = { ...given, timeMs: Math.round(clock.timeOf(given.timeMs) / 1000) * 1000 }
    if (row.nodeId === room.id) {
      markMotion()
      motion.noteSettings(row.timeMs)
    }
    // A node with no frames and no steps has only this to tell where its riders are taken.
    if (row.nodeId === room.id && clock.now() - carriedMs > SETTLE_MS) motion.carry(clock.now())
    if (rowsFull || lastRowMs.get(row.nodeId) === row.timeMs) return
    rowsFull = rows.length >= maxRows
    if (rowsFull) {
      reportFull(`${maxRows} rows`)
      return
    }
    lastRowMs.set(row.nodeId, row.timeMs)
    rows.push(row)
  }

  const listeners = [room.on('telemetry', addRow)]
  if (options.motion) {
    listeners.push(room.on('move', addMove), room.on('update', carry), room.on('step', carry))
    listeners.push(
      room.on('channel', (change) => motion.addChannel({ ...change, timeMs: clock.timeOf(change.timeMs) })),
    )
  }

  const recorder: Recorder = {
    rows,
    get sampleCount() {
      return motion.sampleCount
    },
    get full() {
      return rowsFull || motion.full
    },
    stop() {
      if (listeners.length > 0) markMotion()
      for (const unsubscribe of listeners.splice(0)) unsubscribe()
    },
    toCsv: () => rowsToCsv(rows),
    toJSON: () => ({
      format: 'reckon-mesh-recording',
      version: 1,
      nodeId: room.id,
      full: recorder.full,
      ...(room.unitsPerMetre !== 1 && { unitsPerMetre: room.unitsPerMetre }),
      rows: structuredClone(rows),
      motion: motion.copy(),
    }),
  }
  return recorder
}

function countUpTo(most: number): Check {
  return numberCheck(`a whole number from 1 to ${most}`, (n) => Number.isInteger(n) && n >= 1 && n <= most)
}
