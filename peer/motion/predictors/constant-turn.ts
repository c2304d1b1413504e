import * as packed from '../packed.js'
import { arc, integrateArc } from './arc.js'
import type { PathPredictor } from './predictor.js'
import { secondOrder } from './second-order.js'

const { ACCELERATION, at, POSITION, VELOCITY } = packed

/** Slower than a millimetre a second, there is no heading to turn. */
const LEAST_SPEED_SQUARED = 1e-6

/**
 * With A = gV + N and N across the path, the speed grows as 1 + gt and the heading turns at ω = |N| / |V|:
 *
 *     velocity = (1 + gt)(cos(ωt)·V + c₁N)
 *     position = P₀ + (c₁ + g(tc₁ − c₂))·V + (c₂ + g(tc₂ − c₃))·N
 */
export const constantTurn: PathPredictor = (state, base, elapsed, out) => {
  const vx = at(state, base + VELOCITY)
  const vy = at(state, base + VELOCITY + 1)
  const vz = at(state, base + VELOCITY + 2)
  const speedSquared = vx * vx + vy * vy + vz * vz
  if (speedSquared < LEAST_SPEED_SQUARED) return secondOrder(state, base, elapsed, out)
  let nx = at(state, base + ACCELERATION)
  let ny = at(state, base + ACCELERATION + 1)
  let nz = at(state, base + ACCELERATION + 2)
  const g = (vx * nx + vy * ny + vz * nz) / speedSquared
  nx -= g * vx
  ny -= g * vy
  nz -= g * vz
  arc.rateSquared = (nx * nx + ny * ny + nz * nz) / speedSquared
  integrateArc(elapsed)

  const { rateSquared, c1, c2, c3 } = arc
  const { position, velocity } = out
  const t = elapsed.seconds
  const along = c1 + g * (t * c1 - c2)
  const across = c2 + g * (t * c2 - c3)
  position.x = at(state, base + POSITION) + along * vx + across * nx
  position.y = at(state, base + POSITION + 1) + along * vy + across * ny
  position.z = at(state, base + POSITION + 2) + along * vz + across * nz
  const growth = 1 + g * t
  const cosine = 1 - rateSquared * c2
  velocity.x = growth * (cosine * vx + c1 * nx)
  velocity.y = growth * (cosine * vy + c1 * ny)
  velocity.z = growth * (cosine * vz + c1 * nz)
}
