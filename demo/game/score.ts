import type { PlayerId, Transaction } from 'reckon-mesh'
import { BOXES, type Item } from './boxes.js'

export interface Score {
  readonly playerId: PlayerId
  readonly points: number
  /** What the player's next shot will be, if not a bolt. */
  readonly item: Item | null
}

/** Who last changed comes last. */
export type Scores = readonly Score[]

const BOX_POINTS = 1
const KNOCKOUT_POINTS = 3
/** Players who left long ago drop off the front, so the state does not grow with the room's age. */
const MAX_SCORES = 256

/** The reducer that every node runs on every transaction, so that all scoreboards agree. */
export function countScore(scores: Scores, { type, data, playerId }: Transaction): Scores {
  if (type === 'box') return award(scores, playerId, BOX_POINTS, BOXES.find(({ key }) => key === data)?.item)
  if (type === 'item-used') return award(scores, playerId, 0, null)
  const byAnother = typeof data === 'string' && data.length <= 128 && data !== playerId
  return type === 'knocked-out-by' && byAnother ? award(scores, data, KNOCKOUT_POINTS) : scores
}

export function scoreOf(scores: Scores, playerId: PlayerId): Score {
  return scores.find((score) => score.playerId === playerId) ?? { playerId, points: 0, item: null }
}

function award(
  scores: Scores,
  playerId: PlayerId,
  points: number,
  item = scoreOf(scores, playerId).item,
): Scores {
  const others = scores.filter((score) => score.playerId !== playerId)
  return [...others, { playerId, points: scoreOf(scores, playerId).points + points, item }].slice(-MAX_SCORES)
}
