import { type Flat, flatDistance } from '../flight/geometry.js'
import { aim } from './bolts.js'
import { BOXES } from './boxes.js'
import type { GameContext } from './context.js'
import { PAD, type Vault } from './vault.js'

// For the whole room. The game's traffic does not depend on the threshold, so a busy game would flatten the charts.
const S_BETWEEN_SHOTS = 4
const S_BETWEEN_ERRANDS = 16
/** After anything happens in the ledger, autopilots start nothing for this long, so that bursts do not pile up. */
const LULL_S = 4

/** How the autopilot plays: now and then it fetches a box, or shoots at whoever is ahead. */
export class Autoplay {
  private untilShotS = 2
  private untilErrandS: number
  private errand: Flat | undefined
  private ledgerEntries = 0
  private quietForS = 0

  constructor(
    private readonly game: GameContext,
    private readonly vault: Vault,
  ) {
    this.untilErrandS = 3 + game.random() * S_BETWEEN_ERRANDS
  }

  /** Where the autopilot should fly, if anywhere in particular. */
  get goal(): Flat | undefined {
    return this.quietForS > LULL_S || this.vault.open ? this.errand : undefined
  }

  step(dtS: number): void {
    const { entries } = this.game.room.ledger
    this.quietForS = entries === this.ledgerEntries ? this.quietForS + dtS : 0
    this.ledgerEntries = entries
    this.untilShotS -= dtS
    this.untilErrandS -= dtS
    this.chooseErrand()
  }

  wantsToFire(): boolean {
    if (this.untilShotS > 0 || this.quietForS < LULL_S || aim(this.game) === undefined) return false
    this.untilShotS = this.pause(S_BETWEEN_SHOTS)
    return true
  }

  private chooseErrand(): void {
    const errands = this.errands()
    if (this.errand && !errands.includes(this.errand)) {
      // Whoever opens the vault goes on to empty it.
      const opened = this.errand === PAD
      this.errand = opened ? errands.find((place) => flatDistance(place, { x: 0, z: 0 }) < 1) : undefined
      this.untilErrandS = this.pause(S_BETWEEN_ERRANDS)
    } else if (!this.errand && this.untilErrandS <= 0) {
      this.errand = errands[Math.floor(this.game.random() * errands.length)]
    }
  }

  private errands(): Flat[] {
    const boxes = BOXES.filter(({ key }) => !this.game.room.isTaken(key))
    return boxes.map(({ item, position }) => (item === 'strike' && !this.vault.open ? PAD : position))
  }

  private pause(roomPauseS: number): number {
    return roomPauseS * (this.game.room.peers.size + 1) * (0.5 + this.game.random())
  }
}
