import type { NodeId, SharedState } from 'reckon-mesh'
import { Autoplay } from './autoplay.js'
import { inBackground } from './background.js'
import { BOLT_KIND, fireBolt } from './bolts.js'
import { type Item, pickUpBox } from './boxes.js'
import type { GameContext } from './context.js'
import { Health } from './health.js'
import { Hits } from './hits.js'
import { playersOf } from './players.js'
import { countScore, pointsOf, type Scores } from './score.js'
import { launcherOf, SHELL_KIND, Shells } from './shells.js'
import { Strikes } from './strikes.js'
import { Vault } from './vault.js'

const RELOAD_S = 0.3

/** Puts the game's parts together, and steps them. */
export class Game {
  readonly vault: Vault
  /** What the next shot will be, if not a bolt. */
  item: Item | undefined
  readonly scores: SharedState<Scores>
  private readonly autoplay: Autoplay
  private readonly hits: Hits
  private readonly shells: Shells
  private readonly strikes: Strikes
  private untilReloadedS = 0

  constructor(
    private readonly context: GameContext,
    scoresIfFirst: Scores = [],
  ) {
    this.scores = context.room.share('scores', scoresIfFirst, countScore)
    this.vault = new Vault(context)
    this.autoplay = new Autoplay(context, this.vault)
    this.hits = new Hits(context)
    this.shells = new Shells(context)
    this.strikes = new Strikes(context, new Health(context))
  }

  /** The players in the room, best first, and in the same order on every node. */
  get standings(): { nodeId: NodeId; points: number }[] {
    return playersOf(this.context.roster)
      .map(({ ownerId, playerId }) => ({ nodeId: ownerId, points: pointsOf(this.scores.value, playerId) }))
      .sort((a, b) => b.points - a.points || (a.nodeId < b.nodeId ? -1 : 1))
  }

  step(dtS: number): void {
    const { pilot, happenings } = this.context
    this.autoplay.step(dtS)
    pilot.step(dtS, this.autoplay.goal)
    this.vault.step(dtS)
    this.stepTrigger(dtS)
    this.stepProjectiles(dtS)
    inBackground(
      pickUpBox(this.context, (item) => {
        this.item = item
      }),
    )
    happenings.step()
  }

  private stepTrigger(dtS: number): void {
    const { hands } = this.context.pilot
    this.untilReloadedS -= dtS
    if (this.untilReloadedS > 0) return
    const pulled = hands.take('fire') || (!hands.steering && this.autoplay.wantsToFire())
    if (!pulled) return

    this.untilReloadedS = RELOAD_S
    const leader = this.standings.find(({ nodeId }) => nodeId !== this.context.room.id)
    if (this.item === 'strike' && leader) this.strikes.call(leader.nodeId)
    else if (this.item === 'shell') this.shells.launch()
    else fireBolt(this.context)
    this.item = undefined
  }

  private stepProjectiles(dtS: number): void {
    const { room } = this.context
    for (const entity of [...room.owned.values(), ...room.replicas.values()]) {
      if (entity.kind === BOLT_KIND) {
        inBackground(this.hits.judge(entity, { damage: 1, by: entity.ownerId }))
      } else if (entity.kind === SHELL_KIND) {
        this.shells.step(entity, dtS)
        if (entity.present) inBackground(this.hits.judge(entity, { damage: 2, by: launcherOf(entity) }))
      }
    }
  }
}
