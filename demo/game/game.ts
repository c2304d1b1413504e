import type { SharedState } from 'reckon-mesh'
import { Autoplay } from './autoplay.js'
import { inBackground } from './background.js'
import { BOLT_KIND, fireBolt } from './bolts.js'
import { type Item, pickUpBox } from './boxes.js'
import type { GameContext } from './context.js'
import { Health } from './health.js'
import { Hits } from './hits.js'
import { playersOf } from './players.js'
import { countScore, type Score, type Scores, scoreOf } from './score.js'
import { launcherOf, SHELL_KIND, Shells } from './shells.js'
import { Strikes } from './strikes.js'
import { Vault } from './vault.js'

const RELOAD_S = 0.3

/** Puts the game's parts together, and steps them. */
export class Game {
  readonly vault: Vault
  readonly scores: SharedState<Scores>
  private readonly autoplay: Autoplay
  private readonly hits: Hits
  private readonly shells: Shells
  private readonly strikes: Strikes
  private untilReloadedS = 0

  constructor(private readonly context: GameContext) {
    this.scores = context.room.share<Scores>('scores', [], countScore)
    this.vault = new Vault(context)
    this.autoplay = new Autoplay(context, this.vault)
    this.hits = new Hits(context)
    this.shells = new Shells(context)
    this.strikes = new Strikes(context, new Health(context))
  }

  /** What the next shot will be, if not a bolt. */
  get item(): Item | null {
    return scoreOf(this.scores.predicted, this.context.room.playerId).item
  }

  /** The players in the room, best first, and in the same order on every node. */
  get standings(): Score[] {
    return playersOf(this.context.roster)
      .map(({ playerId }) => scoreOf(this.scores.predicted, playerId))
      .sort((a, b) => b.points - a.points || (a.playerId < b.playerId ? -1 : 1))
  }

  step(dtS: number): void {
    const { pilot, happenings } = this.context
    this.autoplay.step(dtS)
    pilot.step(dtS, this.autoplay.goal)
    this.vault.step(dtS)
    this.stepTrigger(dtS)
    this.stepProjectiles(dtS)
    this.strikes.step()
    inBackground(pickUpBox(this.context))
    happenings.step()
  }

  private stepTrigger(dtS: number): void {
    const {
      room,
      pilot: { hands },
    } = this.context
    const { item } = this
    this.untilReloadedS -= dtS
    // A shot cannot be taken back, so the trigger waits until an item is certain.
    if (this.untilReloadedS > 0 || (item && item !== scoreOf(this.scores.value, room.playerId).item)) return
    const pulled = hands.take('fire') || (!hands.steering && this.autoplay.wantsToFire())
    if (!pulled) return

    this.untilReloadedS = RELOAD_S
    const leader = this.standings.find(({ playerId }) => playerId !== room.playerId)
    if (item === 'strike' && leader) this.strikes.call(leader.playerId)
    else if (item === 'shell') this.shells.launch()
    else fireBolt(this.context)
    if (item) inBackground(room.transact('item-used'))
  }

  private stepProjectiles(dtS: number): void {
    const { room } = this.context
    for (const entity of [...room.owned.values(), ...room.replicas.values()]) {
      if (entity.kind === BOLT_KIND) {
        inBackground(this.hits.judge(entity, { damage: 1, by: entity.playerId }))
      } else if (entity.kind === SHELL_KIND) {
        this.shells.step(entity, dtS)
        if (entity.present) inBackground(this.hits.judge(entity, { damage: 2, by: launcherOf(entity) }))
      }
    }
  }
}
