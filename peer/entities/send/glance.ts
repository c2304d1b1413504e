// The threshold test for a node that owns a crowd. Taking a sample in full reads so much of an entity's memory that with
// a thousand entities the processor mostly waits for that. All that the test alone needs lies in one flat array, with
// successive entities side by side. Even the pose, whose every number V8 keeps apart, is written only when it is read.
import type { MoveOptions } from '../../api/entity.js'
import type { Pose } from '../../api/motion.js'
import * as packed from '../../motion/packed.js'
import { createPose } from '../../motion/pose.js'
import { angleBetween, createQuaternion, normalize, rotationBetween } from '../../motion/quaternion.js'
import { Shadow } from '../../motion/shadow.js'
import { createVector, distance, equals, scale } from '../../motion/vector.js'
import type { SettingsInForce } from '../settings.js'

const { at, createPool, load, loadQuaternion, STATE_SIZE, store, storeQuaternion } = packed

/** A sample passes at a glance if its error is within this share of the thresholds. */
const GLANCE_SHARE = 0.85

// What follows the packed shadow. Times are local.
const UNTIL = STATE_SIZE
const MOST_M = UNTIL + 1
const MOST_RAD = MOST_M + 1
const LEVER = MOST_RAD + 1
/** The last sample: its time, its distance from the shadow, and its pose. */
const TIME = LEVER + 1
const ERROR = TIME + 1
const POSITION = ERROR + 1
const VELOCITY = POSITION + 3
const ORIENTATION = VELOCITY + 3
const SPIN = ORIENTATION + 4
const SIZE = SPIN + 3

const allocate = createPool(SIZE)
const shadow = createPose()
const facing = createQuaternion()
const last = createQuaternion()
const scratch = createVector()

/** An entity's shadow, which can also take a sample that is well within the threshold. */
export class Glance extends Shadow {
  /** The last sample was only glanced at. */
  isAhead = false
  isOriented = false
  private isPoseBehind = false

  constructor(private readonly pose: Pose) {
    super(allocate())
    this.close()
  }

  get timeMs(): number {
    return at(this.numbers, TIME)
  }

  get errorM(): number {
    return at(this.numbers, ERROR)
  }

  isOpenAt(localMs: number): boolean {
    return localMs < at(this.numbers, UNTIL)
  }

  /** The pose has been taken in full, and samples for `forMs` after it need not be. */
  open(localMs: number, forMs: number, settings: Readonly<SettingsInForce>, isOriented: boolean): void {
    const { numbers, pose } = this
    this.isOriented = isOriented
    numbers[UNTIL] = localMs + forMs
    numbers[MOST_M] = GLANCE_SHARE * settings.threshold
    numbers[MOST_RAD] = GLANCE_SHARE * settings.angleThreshold
    numbers[LEVER] = settings.lever
    numbers[TIME] = localMs
    store(numbers, POSITION, pose.position)
    storeQuaternion(numbers, ORIENTATION, pose.orientation)
  }

  close(): void {
    this.numbers[UNTIL] = -Infinity
  }

  /** Keeps the sample and returns true, if the threshold test is all that it needs and it passes. */
  take(sample: MoveOptions, localMs: number, clock: { toRoom(localMs: number): number }): boolean {
    const { numbers, isOriented } = this
    const { position, velocity, orientation, angularVelocity } = sample
    if (!this.isOpenAt(localMs) || localMs <= at(numbers, TIME) || !velocity) return false
    if (sample.key || sample.acceleration || (isOriented ? !orientation : orientation || angularVelocity))
      return false
    this.predict(clock.toRoom(localMs), shadow, isOriented)
    const errorM = distance(position, shadow.position)
    const errorRad = orientation ? angleBetween(normalize(facing, orientation), shadow.orientation) : 0
    if (errorM + at(numbers, LEVER) * errorRad > at(numbers, MOST_M) || errorRad > at(numbers, MOST_RAD))
      return false
    if (equals(position, load(scratch, numbers, POSITION))) return false

    if (orientation) {
      loadQuaternion(last, numbers, ORIENTATION)
      const perS = 1000 / (localMs - at(numbers, TIME))
      store(numbers, SPIN, angularVelocity ?? scale(scratch, rotationBetween(scratch, last, facing), perS))
      storeQuaternion(numbers, ORIENTATION, facing)
    }
    store(numbers, POSITION, position)
    store(numbers, VELOCITY, velocity)
    numbers[TIME] = localMs
    numbers[ERROR] = errorM
    this.isAhead = this.isPoseBehind = true
    return true
  }

  /** Brings the pose up to the last sample. */
  writePose(): void {
    if (!this.isPoseBehind) return
    this.isPoseBehind = false
    const { numbers, pose } = this
    load(pose.position, numbers, POSITION)
    load(pose.velocity, numbers, VELOCITY)
    if (!this.isOriented) return
    loadQuaternion(pose.orientation, numbers, ORIENTATION)
    load(pose.angularVelocity, numbers, SPIN)
  }
}
