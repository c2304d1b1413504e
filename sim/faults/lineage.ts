import type { NodeId, View } from '../../protocol/signaling.js'
import type { Run } from './run.js'

/** The way to the server and on to another node, with some to spare. */
const GOODBYE_MS = 100

/** Whether this view, as it reaches a node, names that node in place of a last voter that has just said goodbye. */
export function isHandover({ views, players }: Run, to: NodeId, view: View, nowMs: number): boolean {
  const before = views.find(({ epoch }) => epoch === view.epoch - 1)
  const leaver = players.find(({ room }) => room.id === before?.arbiter)
  const isPrompt = nowMs - (leaver?.leftAtMs ?? -Infinity) <= GOODBYE_MS
  return isPrompt && before?.voters.length === 1 && to === view.arbiter
}

/**
 * Whether the room had to go on without its ledger: it was founded twice, or lost all its voters with no
 * goodbye. Agreement across such a break is not promised. Judged from what the server sent, never from what
 * the nodes hold.
 */
export function isLineageBroken({ views: delivered, handovers }: Run): boolean {
  if (new Set(delivered.map(({ incarnation }) => incarnation)).size > 1) return true
  const views = delivered.toSorted((a, b) => a.epoch - b.epoch)
  return views.some((view, index) => {
    const earlier = views.slice(0, index)
    return !handovers.has(view.epoch) && (losesAllVoters(earlier, view) || trustsOlderView(earlier, view))
  })
}

function losesAllVoters(earlier: View[], view: View): boolean {
  const before = earlier.at(-1)
  return before !== undefined && !view.voters.some((id) => before.voters.includes(id))
}

/** A restarted server that never heard of the latest view can choose a node that had lost its vote. */
function trustsOlderView(earlier: View[], view: View): boolean {
  const settled = earlier.findLast(({ restoredFrom }) => restoredFrom === undefined)
  if (!settled || view.restoredFrom !== undefined) return false
  const knewLatest = view.epoch === settled.epoch + 1 || (earlier.at(-1)?.restoredFrom ?? 0) >= settled.epoch
  return !knewLatest && !settled.voters.includes(view.arbiter)
}
