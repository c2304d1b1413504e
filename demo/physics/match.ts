import type { Entity, Room, SharedState } from 'reckon-mesh'
import type { SharedBody } from 'reckon-mesh/rapier'
import { inBackground } from '../game/background.js'
import { BALL_RADIUS_M, HALF_WIDTH_M, KICK_OFF } from './layout.js'

/** The sign of x at a goal. */
export type End = -1 | 1

export type Goal = { end: End; by: string; timeMs: number }
export type Score = { west: number; east: number; last: Goal | null }

/** Two nodes that report one goal differ on its time by far less. */
const SAME_GOAL_MS = 1000

/** Counts the goals in each net, once and alike on every node, and kicks off after each. */
export class Match {
  readonly score: SharedState<Score>
  private goal: Goal | undefined
  private reported: Goal | undefined

  constructor(
    private readonly room: Room,
    private readonly entity: Entity,
    private readonly ball: SharedBody,
  ) {
    this.score = room.share<Score>('score', { west: 0, east: 0, last: null }, (score, { type, data }) => {
      const goal = data as Goal
      if (type !== 'goal' || goal.timeMs < (score.last?.timeMs ?? 0) + SAME_GOAL_MS) return score
      const net = goal.end < 0 ? 'west' : 'east'
      return { ...score, [net]: score[net] + 1, last: goal }
    })
    room.on('transaction', ({ type }) => type === 'goal' && this.ball.place(KICK_OFF))
  }

  step(): void {
    const { room } = this
    // Not `position`: a block may still be on its way here.
    const { settled } = this.ball
    if (!settled || Math.abs(settled.position.x) < HALF_WIDTH_M + BALL_RADIUS_M) this.goal = undefined
    else
      this.goal ??= {
        end: settled.position.x < 0 ? -1 : 1,
        by: settled.touchedBy ?? '',
        timeMs: settled.timeMs,
      }

    const { goal } = this
    if (!goal || goal === this.reported || !(goal.by === room.playerId || this.entity.isMine)) return
    this.reported = goal
    inBackground(room.transact('goal', goal))
  }
}
