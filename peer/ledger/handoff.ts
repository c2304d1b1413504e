// What a leaver hands to the successor of the last voter. Leaving cannot wait for a link, so it goes by the server.
import type { Farewell, Handoff, HeldState, LedgerCopy, Tip } from '../../protocol/ledger.js'
import { MAX_HANDOFF_LENGTH, type NodeId, type View } from '../../protocol/signaling.js'
import type { PartingTexts } from '../mesh/service.js'
import type { ReplicationHost } from './log/host.js'
import { takeSnapshot } from './log/host.js'
import { epochOfIndex, isAhead } from './log/log.js'

/** Whether a node without a vote, and so without the shared states, may take over. One that is alone may have a joiner. */
export function mayHaveSuccessor({ members, voters }: View, id: NodeId): boolean {
  return members.every((node) => node === id) || members.some((node) => !voters.includes(node))
}

export function copyLedger(host: ReplicationHost, ranThrough: number, states: HeldState[]): LedgerCopy {
  const snapshot = takeSnapshot(host, (_, index) => index > ranThrough)
  return { snapshot, entries: host.log.after(snapshot.index, Infinity), states }
}

/** `farewell` is as it would be with no copy. What does not fit a goodbye is left out of it, shared states first. */
export function writeHandoff(
  host: ReplicationHost,
  view: View,
  farewell: Farewell,
  copy: LedgerCopy | undefined,
): PartingTexts {
  const write = (content: Omit<Handoff, 'from'>): string => JSON.stringify({ from: host.mesh.id, ...content })
  if (!copy) return { text: write({ farewell }) }
  const whole = write({ farewell: { ...farewell, omitsStates: false }, copy })
  if (whole.length <= MAX_HANDOFF_LENGTH) return { text: whole }

  const withoutStates = write({
    farewell: { ...farewell, omitsStates: copy.states.length > 0 },
    copy: { ...copy, states: [] },
  })
  const text = withoutStates.length <= MAX_HANDOFF_LENGTH ? withoutStates : write({ farewell })
  const to = likelySuccessor(host, view)
  return to === undefined ? { text } : { text, large: { to, text: whole } }
}

/** Nobody while another voter is heard, since sending megabytes would only keep that one waiting for the goodbye. */
function likelySuccessor(host: ReplicationHost, { members, voters }: View): NodeId | undefined {
  if (voters.some((node) => host.hears(node))) return undefined
  const candidates = members.filter((node) => node !== host.mesh.id && !voters.includes(node))
  const heard = candidates.filter((node) => host.hears(node))
  return heard.find((node) => !host.mesh.players.isSpectator(node)) ?? heard[0] ?? candidates[0]
}

export function tipOf({ snapshot, entries }: LedgerCopy): Tip {
  const index = snapshot.index + entries.length
  return [entries.at(-1)?.epoch ?? epochOfIndex(snapshot.epochStarts, index) ?? 0, index]
}

/** Whether a copy goes further than another, or as far and with more shared states. */
export function isBetter(copy: LedgerCopy, other: LedgerCopy | undefined): boolean {
  if (!other || isAhead(tipOf(copy), tipOf(other))) return true
  return !isAhead(tipOf(other), tipOf(copy)) && copy.states.length >= other.states.length
}

/** Makes the log go as far as the leaver's did. */
export function adoptLog(host: ReplicationHost, copy: LedgerCopy): void {
  const { log } = host
  const { snapshot, entries } = copy
  if (!isAhead(tipOf(copy), log.tip)) return

  const finalEpoch = epochOfIndex(snapshot.epochStarts, snapshot.index) ?? 0
  if (log.epochAt(snapshot.index) === finalEpoch) log.finalize(snapshot.index)
  else host.install(snapshot)
  for (const [offset, entry] of entries.entries()) {
    const index = snapshot.index + offset + 1
    if (index > log.final) log.accept(index, entry)
  }
}
