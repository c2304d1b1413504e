// Euler angles at the edge. Inside, everything is a quaternion and a rate about world axes.
import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { rotate, unrotate } from './quaternion.js'
import { createVector } from './vector.js'

/** Angles in radians, or their rates in radians a second. Yaw is applied first, then pitch, then roll. */
export interface EulerAngles {
  yaw: number
  pitch: number
  roll: number
}

/**
 * The axes of yaw, pitch and roll. `YXZ` suits a world with y up, and is three.js's order of that name.
 * `ZYX` is the aerospace order (ψ, θ, φ) that DIS uses.
 */
export type EulerOrder = 'YXZ' | 'ZYX'

/** Closer to straight up or down than this cosine of pitch, yaw and roll are one rotation. */
const GIMBAL_LOCK = 1e-7

// The two orders differ by a cyclic change of axes, so the formulas are written for Z-Y-X alone.
function toZyx(v: Readonly<Vec3>, order: EulerOrder): Vec3 {
  return order === 'ZYX' ? createVector(v) : { x: v.z, y: v.x, z: v.y }
}

function fromZyx(v: Vec3, order: EulerOrder): Vec3 {
  return order === 'ZYX' ? v : { x: v.y, y: v.z, z: v.x }
}

/** The orientation that these Euler angles describe. */
export function orientationFromEuler(angles: Readonly<EulerAngles>, order: EulerOrder = 'YXZ'): Quat {
  const [cy, sy] = [Math.cos(angles.yaw / 2), Math.sin(angles.yaw / 2)]
  const [cp, sp] = [Math.cos(angles.pitch / 2), Math.sin(angles.pitch / 2)]
  const [cr, sr] = [Math.cos(angles.roll / 2), Math.sin(angles.roll / 2)]
  const axis = {
    x: cy * cp * sr - sy * sp * cr,
    y: cy * sp * cr + sy * cp * sr,
    z: sy * cp * cr - cy * sp * sr,
  }
  return { ...fromZyx(axis, order), w: cy * cp * cr + sy * sp * sr }
}

/** Yaw and roll within ±π, pitch within ±π/2. Pointing straight up or down, roll is 0. */
export function eulerFromOrientation(orientation: Readonly<Quat>, order: EulerOrder = 'YXZ'): EulerAngles {
  const { x, y, z } = toZyx(orientation, order)
  const { w } = orientation
  const forwardX = w * w + x * x - y * y - z * z
  const forwardY = 2 * (w * z + x * y)
  const level = Math.hypot(forwardX, forwardY)
  const pitch = Math.atan2(2 * (w * y - x * z), level)
  if (level < GIMBAL_LOCK) {
    return { yaw: Math.atan2(2 * (w * z - x * y), w * w - x * x + y * y - z * z), pitch, roll: 0 }
  }
  const roll = Math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z)
  return { yaw: Math.atan2(forwardY, forwardX), pitch, roll }
}

/** The angular velocity about world axes, as `move` takes it, of Euler angles that change at these rates. */
export function angularVelocityFromEulerRates(
  angles: Readonly<EulerAngles>,
  rates: Readonly<EulerAngles>,
  order: EulerOrder = 'YXZ',
): Vec3 {
  const { pitch, roll } = angles
  const body = {
    x: rates.roll - rates.yaw * Math.sin(pitch),
    y: rates.pitch * Math.cos(roll) + rates.yaw * Math.sin(roll) * Math.cos(pitch),
    z: rates.yaw * Math.cos(roll) * Math.cos(pitch) - rates.pitch * Math.sin(roll),
  }
  return rotate(body, fromZyx(body, order), orientationFromEuler(angles, order))
}

/** How fast the Euler angles change. Yaw and roll rates grow without bound as pitch nears ±90°. */
export function eulerRatesFromAngularVelocity(
  angles: Readonly<EulerAngles>,
  angularVelocity: Readonly<Vec3>,
  order: EulerOrder = 'YXZ',
): EulerAngles {
  const { pitch, roll } = angles
  const body = toZyx(unrotate(createVector(), angularVelocity, orientationFromEuler(angles, order)), order)
  const yaw = (body.y * Math.sin(roll) + body.z * Math.cos(roll)) / Math.cos(pitch)
  return {
    yaw,
    pitch: body.y * Math.cos(roll) - body.z * Math.sin(roll),
    roll: body.x + yaw * Math.sin(pitch),
  }
}
