import { decodeStatesAndUpdates } from '../decode.js'
import type { EntityStateUpdate } from '../entity-state.js'
import type { Gateway } from '../gateway/gateway.js'
import { simulationKey } from '../notation.js'
import { timestampToSeconds } from '../timestamp.js'
import type { CapturedDatagram } from './datagrams.js'

const MAX_SIMULATIONS = 1024

/** The time that playback runs on, on the scale of the gateway's `room.localTime()`. */
export interface PlaybackClock {
  now(): number
  wait(durationMs: number): Promise<void>
}

/** Hands a capture's datagrams to a gateway as they once arrived, at the gateway's speed. */
export async function playDatagrams(
  datagrams: AsyncIterable<CapturedDatagram>,
  gateway: Gateway,
  clock: PlaybackClock,
): Promise<void> {
  const { speed, timeoutMs } = gateway.settings
  const times = new FineTimes()
  let previous: { capturedMs: number; dueMs: number } | undefined

  for await (const { timeMs, payload } of datagrams) {
    const [pdu] = decodeStatesAndUpdates(payload)
    if (pdu) {
      const capturedMs = times.refine(timeMs, pdu)
      const gapMs = previous ? capturedMs - previous.capturedMs : 0
      // A silence longer than the shortest timeout is not worth watching; a step back is a spliced file.
      const waitMs = gapMs < -1000 ? 0 : Math.min(gapMs, timeoutMs + 1000)
      previous = { capturedMs, dueMs: (previous?.dueMs ?? clock.now()) + waitMs / speed }
      if (previous.dueMs > clock.now()) await clock.wait(previous.dueMs - clock.now())
    }
    gateway.receive(payload, Math.min(clock.now(), previous?.dueMs ?? Number.POSITIVE_INFINITY))
  }
}

/** Some loggers keep whole seconds only. The PDUs' own timestamps then say where in the second each came. */
class FineTimes {
  private readonly senders = new Map<string, { seconds: number; timeMs: number }>()

  refine(capturedMs: number, pdu: EntityStateUpdate): number {
    if (Math.round(capturedMs * 100) % 100_000 !== 0) return capturedMs
    const key = simulationKey(pdu.entityId)
    const last = this.senders.get(key)
    const seconds = timestampToSeconds(pdu.timestamp, last?.seconds)
    const expectedMs = last ? last.timeMs + (seconds - last.seconds) * 1000 : capturedMs
    // Where in its second the first PDU came is unknown, so the guess may be a second early or late.
    const timeMs = Math.abs(expectedMs - capturedMs) <= 1100 ? expectedMs : capturedMs
    if (last || this.senders.size < MAX_SIMULATIONS) this.senders.set(key, { seconds, timeMs })
    return timeMs
  }
}
