import type { BodyNews } from '../../../protocol/body-news.js'
import type { Pose } from '../../api/motion.js'
import { copyPose, createPose } from '../../motion/pose.js'

/** How much of the past is kept, for late news to rewrite. */
export const PAST_MS = 1500

export interface Moment {
  readonly roomMs: number
  readonly pose: Pose
  /** The news that the body went by. */
  readonly news: BodyNews | undefined
}

/** A body's recent steps, oldest first. */
export class Past {
  private moments: Moment[] = []

  add(roomMs: number, pose: Readonly<Pose>, news: BodyNews | undefined): void {
    const { moments } = this
    const oldest = moments[0] && moments[0].roomMs < roomMs - PAST_MS ? moments.shift() : undefined
    moments.push({ roomMs, pose: copyPose(oldest?.pose ?? createPose(), pose), news })
  }

  /** The last moment that is no later than this. */
  at(roomMs: number): Moment | undefined {
    return this.moments.findLast((moment) => moment.roomMs <= roomMs)
  }

  since(roomMs: number): Moment[] {
    return this.moments.slice(this.moments.findLastIndex((moment) => moment.roomMs < roomMs) + 1)
  }

  erase(isWrong: (moment: Moment) => boolean): void {
    this.moments = this.moments.filter((moment) => !isWrong(moment))
  }
}
