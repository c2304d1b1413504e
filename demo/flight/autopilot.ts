import type { Command, Flight } from './flight.js'
import { ARENA_RADIUS_M, along, clamp, type Flat, flatDistance, headingTo, turnBetween } from './geometry.js'

const ARRIVED_M = 5
/** How far ahead of its heading it steers, which sets how tightly it turns. */
const MAX_LEAD_RAD = 0.42
const MEAN_S_BETWEEN_JUMPS = 25

/**
 * Flies from waypoint to waypoint in a slalom. A straight line would cost nothing at any threshold, and so
 * would show nothing.
 */
export class Autopilot {
  private waypoint: Flat = { x: 0, z: 0 }
  private timeS: number

  /** `keepOutM` is the radius of an obstacle at the centre. */
  constructor(
    private readonly random: () => number,
    private readonly keepOutM = 0,
  ) {
    this.timeS = random() * 100
    this.chooseWaypoint()
  }

  /** A `goal` takes the place of the waypoint. */
  command(flight: Flight, dtS: number, goal?: Flat): Command {
    this.timeS += dtS
    if (flatDistance(flight.position, this.waypoint) < ARRIVED_M) this.chooseWaypoint()
    const target = goal ?? this.waypoint
    const nearness = Math.min(flatDistance(flight.position, target) / 8, 1)
    // Periods with no common multiple, so that the course never repeats.
    const slalom = 0.4 * Math.sin(this.timeS * 3.1)
    const surge = 0.15 * Math.sin(this.timeS * 1.3)
    const turn = turnBetween(
      flight.heading,
      headingTo(flight.position, this.roundObstacle(flight.position, target)),
    )
    return {
      heading: flight.heading + clamp(turn * 0.6, -MAX_LEAD_RAD, MAX_LEAD_RAD) * (2 - nearness),
      throttle: 0.62 * (0.5 + 0.5 * nearness) + surge,
      sway: slalom * (0.5 + 0.5 * nearness),
      jump: this.random() < dtS / MEAN_S_BETWEEN_JUMPS,
    }
  }

  private chooseWaypoint(): void {
    this.waypoint = along(this.random() * 2 * Math.PI, ARENA_RADIUS_M * (0.4 + 0.3 * this.random()))
  }

  /** Aims beside the obstacle while it lies between the craft and its target. */
  private roundObstacle(from: Flat, target: Flat): Flat {
    const fromCentreM = Math.hypot(from.x, from.z)
    const lengthM = flatDistance(from, target)
    const sideM = (from.x * target.z - from.z * target.x) / lengthM
    const approaching = from.x * (target.x - from.x) + from.z * (target.z - from.z) < 0
    const blocked = approaching && lengthM > fromCentreM + 1 && Math.abs(sideM) < this.keepOutM
    if (!blocked) return target
    const scale = ((sideM < 0 ? -1 : 1) * this.keepOutM * 1.6) / fromCentreM
    return { x: -from.z * scale, z: from.x * scale }
  }
}
