import type { View } from '../../protocol/signaling.js'

function someStep(views: View[], isBreak: (before: View, after: View) => boolean): boolean {
  return views.some((view, index) => index > 0 && isBreak(views[index - 1] ?? view, view))
}

/**
 * Whether the room had to go on without its ledger: it was founded twice, or lost all its voters at once.
 * Agreement across such a break is not promised. Judged from the views alone, never from what the nodes hold.
 */
export function isLineageBroken(delivered: readonly View[]): boolean {
  if (new Set(delivered.map(({ incarnation }) => incarnation)).size > 1) return true
  const views = delivered.toSorted((a, b) => a.epoch - b.epoch)
  if (someStep(views, (before, after) => !after.voters.some((id) => before.voters.includes(id)))) return true

  // A restarted server that never heard of the latest view can choose a node that had lost its vote.
  const settled = views.filter(({ restoredFrom }) => restoredFrom === undefined)
  return someStep(
    settled,
    (before, after) => after.epoch > before.epoch + 1 && !before.voters.includes(after.arbiter),
  )
}
