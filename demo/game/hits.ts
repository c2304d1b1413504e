import type { Entity } from 'reckon-mesh'
import { distance } from '../flight/geometry.js'
import type { GameContext } from './context.js'
import type { Blow } from './health.js'
import { playersOf } from './players.js'

const TOUCH_M = 1.2

/** Projectiles that were judged here. One whose hit is refused flies on, and is not claimed again. */
export class Hits {
  private readonly judged = new WeakSet<Entity>()

  constructor(private readonly game: GameContext) {}

  /** Every node looks for hits in what it draws and shows them at once. The arbiter's verdict stands. */
  async judge(projectile: Entity, blow: Blow): Promise<void> {
    const { room, roster, happenings } = this.game
    if (this.judged.has(projectile) || room.isSpent(projectile)) return
    const target = playersOf(roster).find(
      (craft) => craft.playerId !== blow.by && distance(craft.position, projectile.position) < TOUCH_M,
    )
    if (!target) return

    this.judged.add(projectile)
    const flash = happenings.flash('hit', target.position)
    const verdict = await room.hit(target, { projectile, data: blow })
    if (verdict.confirmed) return
    happenings.flashes.delete(flash)
    // A shell is judged by whoever owns it by then, and may still hit after this node's guess has lapsed.
    const isFinal = !projectile.persistent && !room.isSpent(projectile)
    if (isFinal && blow.by === room.playerId) happenings.announce(`Hit taken back: ${verdict.reason}`)
  }
}
