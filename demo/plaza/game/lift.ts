import type { Room } from 'reckon-mesh'
import { Fixture } from './fixture.js'
import { LIFT, TERRACE } from './layout.js'
import { type Block, centreOf } from './solids.js'

const TRAVEL_MS = 2200
const WAIT_S = 1.5

/** The platform that goes up to the terrace and down again for ever. Its position is the middle of its deck. */
export class Lift extends Fixture {
  /** The same object in every step, so that a character can tell that it stands on it. */
  readonly solid: Block & { top: number } = { ...LIFT }

  constructor(room: Room) {
    super(room, 'lift', { ...centreOf(LIFT), y: LIFT.top })
  }

  override step(dtS: number, isKeeper: boolean): void {
    super.step(dtS, isKeeper)
    this.solid.top = this.object?.position.y ?? LIFT.top
    if (!isKeeper || this.restedS < WAIT_S) return
    const y = this.isUp ? LIFT.top : TERRACE.top
    this.animate({ to: { ...this.home, y }, durationMs: TRAVEL_MS })
  }

  /** Whether it is nearer the top than the bottom. */
  get isUp(): boolean {
    return this.solid.top > TERRACE.top / 2
  }
}
