import type { MotionState } from '../../protocol/pdu.js'
import type { Pose } from '../api/motion.js'
import { at, load, loadOrientation, packState, SPIN, STATE_SIZE, TIME } from './packed.js'
import { hold } from './predictors/hold.js'
import type { Elapsed, PathPredictor } from './predictors/predictor.js'
import { PREDICTORS } from './predictors/traits.js'
import { turn } from './quaternion.js'
import { createVector, isZero } from './vector.js'

const rotation = createVector()
const elapsed: Elapsed = { seconds: 0.5 }

/** The prediction from one state, laid out to be read in every frame. */
export class Shadow {
  /** The packed state, and after it whatever a subclass asked room for. */
  protected readonly numbers: Float64Array
  protected path: PathPredictor = hold
  protected turns = false

  constructor(size = STATE_SIZE) {
    this.numbers = new Float64Array(size)
  }

  follow(state: Readonly<MotionState>): void {
    const { path, rotates } = PREDICTORS[state.predictor]
    packState(this.numbers, state)
    this.path = path
    this.turns = rotates && !isZero(state.angularVelocity)
    if (!this.turns) this.numbers.fill(0, SPIN, SPIN + 3)
  }

  predict(roomMs: number, out: Pose): Pose {
    elapsed.seconds = (roomMs - at(this.numbers, TIME)) / 1000
    this.path(this.numbers, elapsed, out)
    this.orient(elapsed, out)
    return out
  }

  /** Turns about a fixed axis by ωt. */
  protected orient(time: Readonly<Elapsed>, { orientation, angularVelocity }: Pose): void {
    loadOrientation(orientation, this.numbers)
    load(angularVelocity, this.numbers, SPIN)
    if (!this.turns) return
    rotation.x = angularVelocity.x * time.seconds
    rotation.y = angularVelocity.y * time.seconds
    rotation.z = angularVelocity.z * time.seconds
    turn(orientation, orientation, rotation, 1)
  }
}
