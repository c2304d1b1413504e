import type { PlayerId, Transaction } from 'reckon-mesh'

/** Who last scored comes last. */
export type Scores = readonly { readonly playerId: PlayerId; readonly points: number }[]

const BOX_POINTS = 1
const KNOCKOUT_POINTS = 3
/** Players who left long ago drop off the front, so the state does not grow with the room's age. */
const MAX_SCORES = 256

/** The reducer that every node runs on every transaction, so that all scoreboards agree. */
export function countScore(scores: Scores, { type, data, playerId }: Transaction): Scores {
  if (type === 'box') return award(scores, playerId, BOX_POINTS)
  const byAnother = typeof data === 'string' && data.length <= 128 && data !== playerId
  return type === 'knocked-out-by' && byAnother ? award(scores, data, KNOCKOUT_POINTS) : scores
}

export function pointsOf(scores: Scores, playerId: PlayerId): number {
  return scores.find((score) => score.playerId === playerId)?.points ?? 0
}

function award(scores: Scores, playerId: PlayerId, points: number): Scores {
  const others = scores.filter((score) => score.playerId !== playerId)
  return [...others, { playerId, points: pointsOf(scores, playerId) + points }].slice(-MAX_SCORES)
}
