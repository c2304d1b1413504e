// What a leaver hands to the successor of the last voter. Leaving cannot wait for a link, so it goes with the goodbye.
import type { Handoff, HeldState, Tip } from '../../protocol/ledger.js'
import { MAX_BEQUEST_LENGTH, type NodeId, type View } from '../../protocol/signaling.js'
import type { ReplicationHost } from './log/host.js'
import { takeSnapshot } from './log/host.js'
import { epochOfIndex, isAhead } from './log/log.js'

/** Other voters may be leaving at this moment, and a node that is alone may not have heard of a joiner yet. */
export function mayHaveSuccessor({ members, voters }: View, id: NodeId): boolean {
  return members.every((node) => node === id) || members.some((node) => !voters.includes(node))
}

/** Undefined if it is too large, even without the shared states. */
export function writeHandoff(
  host: ReplicationHost,
  ranThrough: number,
  states: HeldState[],
): string | undefined {
  const snapshot = takeSnapshot(host, (_, index) => index > ranThrough)
  const entries = host.log.after(snapshot.index, Infinity)
  for (const handoff of [
    { snapshot, entries, states },
    { snapshot, entries, states: [] },
  ] satisfies Handoff[]) {
    const text = JSON.stringify(handoff)
    if (text.length <= MAX_BEQUEST_LENGTH) return text
  }
  return undefined
}

export function tipOf({ snapshot, entries }: Handoff): Tip {
  const index = snapshot.index + entries.length
  return [entries.at(-1)?.epoch ?? epochOfIndex(snapshot.epochStarts, index) ?? 0, index]
}

/** Makes the log go as far as the leaver's did. */
export function adoptLog(host: ReplicationHost, handoff: Handoff): void {
  const { log } = host
  const { snapshot, entries } = handoff
  if (!isAhead(tipOf(handoff), log.tip)) return

  const finalEpoch = epochOfIndex(snapshot.epochStarts, snapshot.index) ?? 0
  if (log.epochAt(snapshot.index) === finalEpoch) log.finalize(snapshot.index)
  else host.install(snapshot)
  for (const [offset, entry] of entries.entries()) {
    const index = snapshot.index + offset + 1
    if (index > log.final) log.accept(index, entry)
  }
}
