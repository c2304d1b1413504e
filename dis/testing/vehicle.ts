// DIS seen from outside, at the place where the axes are plain: Earth's x is up, its y east and its z north.
import type { Vec3 } from '../../peer/index.js'
import { createEntityState, type EntityStatePdu, timestampFromSeconds, timestampToSeconds } from '../index.js'

export const ORIGIN = { latitudeDeg: 0, longitudeDeg: 0, heightM: 0 }
const EARTH_RADIUS_M = 6_378_137

export function earthFromLocal({ x, y, z }: Vec3): Vec3 {
  return { x: EARTH_RADIUS_M + y, y: x, z: -z }
}

export function separation(a: Vec3, b: Vec3): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z)
}

/** Where a DIS receiver has an entity of algorithm 4 at a time on the sender's clock. */
export function reckonRvw(pdu: EntityStatePdu, seconds: number): Vec3 {
  const t = seconds - timestampToSeconds(pdu.timestamp, seconds)
  const along = (axis: keyof Vec3): number =>
    pdu.location[axis] + pdu.velocity[axis] * t + (pdu.acceleration[axis] * t * t) / 2
  return { x: along('x'), y: along('y'), z: along('z') }
}

/** A vehicle that leaves the origin northward and turns right, at 15 m/s on a circle of 30 m. */
export const TURNING = {
  positionAt: (t: number): Vec3 => ({ x: 30 - 30 * Math.cos(t / 2), y: 0, z: -30 * Math.sin(t / 2) }),
  velocityAt: (t: number): Vec3 => ({ x: 15 * Math.sin(t / 2), y: 0, z: -15 * Math.cos(t / 2) }),
}

/** The turning vehicle's PDU after `t` seconds, from a simulation whose clock then read `clockS + t`. */
export function turningPdu(t: number, clockS = 0): EntityStatePdu {
  const [sine, cosine] = [Math.sin(t / 2), Math.cos(t / 2)]
  return createEntityState({
    timestamp: timestampFromSeconds(clockS + t),
    entityId: { site: 7, application: 8, entity: 9 },
    marking: 'Rover 1',
    location: earthFromLocal(TURNING.positionAt(t)),
    velocity: { x: 0, y: 15 * sine, z: 15 * cosine },
    acceleration: { x: 0, y: 7.5 * cosine, z: -7.5 * sine },
    orientation: { psi: Math.PI / 2, theta: t / 2 - Math.PI / 2, phi: -Math.PI / 2 },
    angularVelocity: { x: 0, y: 0, z: 0.5 },
  })
}

/** The turning vehicle's simulation: asked often, it gives a PDU whenever the last is off by `threshold`. */
export function createTurningSender(
  threshold: number,
  clockS = 0,
): (t: number) => EntityStatePdu | undefined {
  let last: EntityStatePdu | undefined
  return (t) => {
    const pdu = turningPdu(t, clockS)
    if (last && separation(reckonRvw(last, clockS + t), pdu.location) <= threshold) return undefined
    last = pdu
    return pdu
  }
}
