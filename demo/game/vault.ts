import { type Flat, flatDistance } from '../flight/geometry.js'
import { inBackground } from './background.js'
import type { GameContext } from './context.js'
import { playersOf } from './players.js'

export const VAULT_RADIUS_M = 2.6
export const VAULT_HEIGHT_M = 2
export const PAD: Flat = { x: 0, z: 17 }
export const PAD_RADIUS_M = 1.6

const WALL_KEY = 'vault-wall'
const SLIDE_MS = 1200
const OPEN_S = 8

/** The wall around the best box. It is a world object: only transactions move it, so it moves everywhere alike. */
export class Vault {
  private asking = false
  private openForS = 0

  constructor(private readonly game: GameContext) {}

  /** How much of the wall stands above the floor. */
  get heightM(): number {
    const sunkM = -(this.game.room.objects.get(WALL_KEY)?.position.y ?? 0)
    return Math.min(Math.max(VAULT_HEIGHT_M - sunkM, 0), VAULT_HEIGHT_M)
  }

  get open(): boolean {
    return this.game.room.objects.get(WALL_KEY)?.animation?.name === 'open'
  }

  step(dtS: number): void {
    const { room, pilot } = this.game
    pilot.flight.centreWallM = this.heightM > 0.5 ? VAULT_RADIUS_M : 0
    this.openForS = this.open ? this.openForS + dtS : 0
    if (this.asking) return

    if (!room.objects.has(WALL_KEY)) {
      if (this.isKeeper()) this.ask(room.addObject(WALL_KEY))
    } else if (!this.open && flatDistance(pilot.flight.position, PAD) < PAD_RADIUS_M) {
      this.slide('open', -VAULT_HEIGHT_M)
    } else if (this.openForS > OPEN_S && this.isKeeper()) {
      this.slide('close', 0)
    }
  }

  /** One player does the chores. It need not be the arbiter, which may be a bot that knows no game. */
  private isKeeper(): boolean {
    const { room, roster } = this.game
    return playersOf(roster).every((craft) => craft.frozen || craft.ownerId >= room.id)
  }

  private slide(name: 'open' | 'close', y: number): void {
    this.ask(this.game.room.animateObject(WALL_KEY, { name, to: { x: 0, y, z: 0 }, durationMs: SLIDE_MS }))
  }

  private ask(request: Promise<boolean>): void {
    this.asking = true
    inBackground(
      request.then(() => {
        this.asking = false
      }),
    )
  }
}
