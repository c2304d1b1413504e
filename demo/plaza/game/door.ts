import type { Room } from 'reckon-mesh'
import { Fixture } from './fixture.js'
import { facing, headingOf } from './heading.js'
import { DOORWAY } from './layout.js'
import { centreOf } from './solids.js'

const SWING_MS = 700
const OPEN_ANGLE = 1.75
const STAYS_OPEN_S = 6

/** The garden's door. Its position is the foot of its hinge. */
export class Door extends Fixture {
  constructor(room: Room) {
    super(room, 'door', { x: DOORWAY.west, y: 0, z: centreOf(DOORWAY).z })
  }

  /** Whether there is room to pass. */
  get isOpen(): boolean {
    return this.object !== undefined && headingOf(this.object.orientation) > OPEN_ANGLE / 2
  }

  open(): void {
    this.animate({ name: 'open', orientation: facing(OPEN_ANGLE), durationMs: SWING_MS })
  }

  override step(dtS: number, isKeeper: boolean): void {
    super.step(dtS, isKeeper)
    if (isKeeper && this.isOpen && this.restedS > STAYS_OPEN_S)
      this.animate({ name: 'close', orientation: facing(0), durationMs: SWING_MS })
  }
}
