// How long a PDU that carries a path waits, once a threshold is crossed. Waiting puts more of the path in one packet,
// and peers must draw that much later. A packet costs bytes for each peer, and a delay is seen only from close by.
import type { Pdu } from '../../../protocol/pdu.js'
import { MAX_PATH_MS } from '../../../protocol/pdu-path.js'
import type { SettingsInForce } from '../settings.js'

/** Up to this many peers in full detail, the wait is at its shortest. From the second number on it is at its longest. */
const FEW_VIEWERS = 8
const MANY_VIEWERS = 32
const MANY_VIEWERS_WAIT_MS = 80
/** A far peer's PDU waits this much longer for each doubling of the error that the peer accepts, up to so many. It is a whole number of the wire's steps. */
const FAR_WAIT_MS = 100
const MAX_DOUBLINGS = 4
const FRAME_MS = 1000 / 60

/** For the peers that have it in full detail. `intervalMs` is the time between samples, or 0 if that is unknown. */
export function nearWaitMs(settings: Readonly<SettingsInForce>, viewers: number, intervalMs: number): number {
  const { waitMs, adaptsWait } = settings
  if (!adaptsWait || waitMs === 0) return waitMs
  const crowding = Math.min(Math.max((viewers - FEW_VIEWERS) / (MANY_VIEWERS - FEW_VIEWERS), 0), 1)
  // Samples that come less often than frames have done some of the waiting already.
  const mostMs = Math.max(waitMs + crowding * MANY_VIEWERS_WAIT_MS - Math.max(intervalMs - FRAME_MS, 0), 0)
  // After the last sample that it can take along, there is nothing to wait for.
  return intervalMs > 0 ? mostMs - (mostMs % intervalMs) : mostMs
}

/** On top of that, for a peer that accepts `looseness` thresholds of error. */
export function farWaitMs({ adaptsWait }: Readonly<SettingsInForce>, looseness: number): number {
  return adaptsWait ? FAR_WAIT_MS * doublingsOf(looseness) : 0
}

function doublingsOf(looseness: number): number {
  return Math.min(Math.ceil(Math.log2(looseness)), MAX_DOUBLINGS)
}

/** By PDU and doublings, so that each is encoded once for all the peers that get it. */
const coarsePdus = new WeakMap<Pdu, Pdu[]>()

/**
 * A PDU as a far peer gets it. That peer skips most PDUs, so the last stretch of the path is of no use to it, and the
 * prediction must carry it further.
 */
export function coarsen(pdu: Pdu, settings: Readonly<SettingsInForce>, looseness: number): Pdu {
  const { path, goodForMs } = pdu
  if (!path || looseness === 1 || pdu.key) return pdu
  const doublings = doublingsOf(looseness)
  const known = coarsePdus.get(pdu) ?? []
  coarsePdus.set(pdu, known)
  const holdMs = Math.min(path.holdMs + farWaitMs(settings, looseness), MAX_PATH_MS)
  known[doublings] ??= {
    ...pdu,
    goodForMs: goodForMs && goodForMs * 2 ** doublings,
    path: { holdMs, points: [], endsInJump: false },
  }
  return known[doublings]
}
