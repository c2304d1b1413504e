import { open } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Room, record } from '../peer/node.js'
import { type BotsOptions, startBots } from './index.js'

/** The longest that `setTimeout` can wait: 24 days. */
export const MAX_SECONDS = 2_147_483

export interface SessionOptions extends BotsOptions {
  /** Default: until `signal` aborts. */
  seconds?: number
  /** Where to save a recording: CSV if it ends in `.csv`, otherwise JSON. */
  recordPath?: string
  /** Keep the first bot's true motion in the recording. */
  recordMotion?: boolean
  onJoined(): void
}

/** Means are for one bot. */
export interface SessionSummary {
  seconds: number
  wireBytesPerS: number
  pdusPerS: number
  recorded?: { rows: number; full: boolean }
}

/** Flies bots until the time is up or `signal` aborts, and then saves their recording. */
export async function runBots(options: SessionOptions): Promise<SessionSummary> {
  const { seconds = MAX_SECONDS, recordPath, recordMotion, onJoined, ...botsOptions } = options
  const { rooms, stop } = await startBots(botsOptions)
  try {
    // Opened first, so that a bad path costs no flight.
    const file = recordPath === undefined ? undefined : await openForRecording(recordPath)
    const recorder = file && rooms[0] && record(rooms[0], { motion: recordMotion })
    const startMs = performance.now()
    onJoined()
    await sleep(seconds * 1000, undefined, { signal: options.signal }).catch(() => {})

    const summary = summarise(rooms, (performance.now() - startMs) / 1000)
    if (!recorder) return summary
    recorder.stop()
    await file.truncate()
    await file.writeFile(isCsv(recordPath) ? recorder.toCsv() : JSON.stringify(recorder))
    await file.close()
    return { ...summary, recorded: { rows: recorder.rows.length, full: recorder.full } }
  } finally {
    stop()
  }
}

export function isCsv(path: string | undefined): boolean {
  return /\.csv$/i.test(path ?? '')
}

/** For appending, so that an earlier recording survives until the new one is ready. */
function openForRecording(path: string): ReturnType<typeof open> {
  return open(path, 'a').catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`cannot write the recording to ${path} (${cause.code}): choose another path`, { cause })
  })
}

function summarise(rooms: readonly Room[], seconds: number): SessionSummary {
  let wireBytes = 0
  let pdus = 0
  for (const room of rooms) {
    const { sentWireBytes, sentPdus } = room.stats()
    wireBytes += sentWireBytes
    for (const count of Object.values(sentPdus)) pdus += count
  }
  const botSeconds = seconds * rooms.length
  return { seconds, wireBytesPerS: wireBytes / botSeconds, pdusPerS: pdus / botSeconds }
}
