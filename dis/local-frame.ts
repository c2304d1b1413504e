import { eulerFromOrientation, orientationFromEuler } from '../peer/motion/euler.js'
import { conjugate, createQuaternion, multiply, rotate, unrotate } from '../peer/motion/quaternion.js'
import { add, createVector, cross, subtract } from '../peer/motion/vector.js'
import type { Quat, Vec3 } from '../protocol/geometry.js'
import type { EntityStatePdu } from './entity-state.js'
import { type Geodetic, locationFromGeodetic, RADIANS_PER_DEGREE } from './geodesy.js'
import { requireWithin } from './validation.js'

/** Motion in a local frame, with every rate in that frame's axes, as `entity.move` takes it. */
export interface LocalMotion {
  position: Vec3
  velocity: Vec3
  acceleration: Vec3
  orientation: Quat
  angularVelocity: Vec3
}

/** The fields of a PDU that describe motion. */
export type DisMotion = Pick<
  EntityStatePdu,
  'algorithm' | 'location' | 'velocity' | 'acceleration' | 'orientation' | 'angularVelocity'
>

/** Beyond the Moon. */
export const MAX_DISTANCE_M = 1e9

/** From right, up, back to forward, right, down; and so from east, up, south to north, east, down. */
const Y_UP_TO_Z_DOWN: Readonly<Quat> = { x: -0.5, y: -0.5, z: 0.5, w: 0.5 }
const Z_DOWN_TO_Y_UP: Readonly<Quat> = { x: 0.5, y: 0.5, z: -0.5, w: 0.5 }

function usesBodyAxes(algorithm: number): boolean {
  return algorithm >= 6 && algorithm <= 9
}

/** In axes that turn, acceleration is the change of the velocity's components, which leaves out ω × v. */
function usesTurningAxes(algorithm: number): boolean {
  return algorithm === 7 || algorithm === 8
}

/**
 * A flat frame that touches the Earth at its origin: x east, y up, z south. An entity's nose is its −z and
 * its top is its +y, so one that is level and heading north has no rotation.
 */
export class LocalFrame {
  readonly origin: Readonly<Geodetic>
  private readonly centre: Vec3
  private readonly toEarth: Quat
  private readonly fromEarth: Quat

  constructor(origin: Geodetic) {
    requireWithin('origin.latitudeDeg', origin.latitudeDeg, -90, 90)
    requireWithin('origin.longitudeDeg', origin.longitudeDeg, -180, 180)
    requireWithin('origin.heightM', origin.heightM, -MAX_DISTANCE_M, MAX_DISTANCE_M)
    this.origin = { ...origin }
    this.centre = locationFromGeodetic(origin)
    const yaw = origin.longitudeDeg * RADIANS_PER_DEGREE
    const pitch = -(origin.latitudeDeg + 90) * RADIANS_PER_DEGREE
    const northEastDown = orientationFromEuler({ yaw, pitch, roll: 0 }, 'ZYX')
    this.toEarth = multiply(northEastDown, northEastDown, Y_UP_TO_Z_DOWN)
    this.fromEarth = conjugate(createQuaternion(), this.toEarth)
  }

  /** A PDU's motion in this frame. */
  toLocal(pdu: DisMotion): LocalMotion {
    const { psi, theta, phi } = pdu.orientation
    const body = orientationFromEuler({ yaw: psi, pitch: theta, roll: phi }, 'ZYX')
    multiply(body, this.fromEarth, body)

    const rateAxes = usesBodyAxes(pdu.algorithm) ? body : this.fromEarth
    const position = subtract(createVector(), pdu.location, this.centre)
    const velocity = rotate(createVector(), pdu.velocity, rateAxes)
    const acceleration = rotate(createVector(), pdu.acceleration, rateAxes)
    const angularVelocity = rotate(createVector(), pdu.angularVelocity, body)
    if (usesTurningAxes(pdu.algorithm)) {
      add(acceleration, acceleration, cross(createVector(), angularVelocity, velocity))
    }

    return {
      position: rotate(position, position, this.fromEarth),
      velocity,
      acceleration,
      orientation: multiply(body, body, Y_UP_TO_Z_DOWN),
      angularVelocity,
    }
  }

  /** The fields of a PDU for motion in this frame, with rates in the axes that the algorithm wants. */
  toDis(motion: LocalMotion, algorithm = 4): DisMotion {
    const body = multiply(createQuaternion(), motion.orientation, Z_DOWN_TO_Y_UP)
    const { yaw, pitch, roll } = eulerFromOrientation(multiply(createQuaternion(), this.toEarth, body), 'ZYX')

    const rateAxes = usesBodyAxes(algorithm) ? body : this.fromEarth
    const location = rotate(createVector(), motion.position, this.toEarth)
    const acceleration = createVector(motion.acceleration)
    if (usesTurningAxes(algorithm)) {
      subtract(acceleration, acceleration, cross(createVector(), motion.angularVelocity, motion.velocity))
    }

    return {
      algorithm,
      location: add(location, location, this.centre),
      velocity: unrotate(createVector(), motion.velocity, rateAxes),
      acceleration: unrotate(acceleration, acceleration, rateAxes),
      orientation: { psi: yaw, theta: pitch, phi: roll },
      angularVelocity: unrotate(createVector(), motion.angularVelocity, body),
    }
  }
}
