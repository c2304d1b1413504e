import type { NodeId, Transaction } from 'reckon-mesh'

/** Who last scored comes last. */
export type Scores = readonly { readonly nodeId: NodeId; readonly points: number }[]

const BOX_POINTS = 1
const KNOCKOUT_POINTS = 3
/** Nodes that left long ago drop off the front, so the state does not grow with the room's age. */
const MAX_SCORES = 256

/** The reducer that every node runs on every transaction, so that all scoreboards agree. */
export function countScore(scores: Scores, { type, data, from }: Transaction): Scores {
  if (type === 'box') return award(scores, from, BOX_POINTS)
  const byAnother = typeof data === 'string' && data.length <= 32 && data !== from
  return type === 'knocked-out-by' && byAnother ? award(scores, data, KNOCKOUT_POINTS) : scores
}

export function pointsOf(scores: Scores, nodeId: NodeId): number {
  return scores.find((score) => score.nodeId === nodeId)?.points ?? 0
}

/** Most points first, and in the same order on every node. */
export function ranked(scores: Scores, nodeIds: readonly NodeId[]): NodeId[] {
  return nodeIds.toSorted((a, b) => pointsOf(scores, b) - pointsOf(scores, a) || (a < b ? -1 : 1))
}

function award(scores: Scores, nodeId: NodeId, points: number): Scores {
  const others = scores.filter((score) => score.nodeId !== nodeId)
  return [...others, { nodeId, points: pointsOf(scores, nodeId) + points }].slice(-MAX_SCORES)
}
