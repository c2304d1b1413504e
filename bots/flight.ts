import type { MotionSample } from '../peer/api/motion.js'

/** Waypoints are this near the centre, so that the widest turn stays inside the demo's arena. */
const COURSE_RADIUS_M = 11
const ARRIVAL_M = 5
const HOVER_M = 0.6
const SLOWEST_M_PER_S = 6
const FASTEST_M_PER_S = 12
const MAX_TURN_RAD_PER_S = 2.6
const STEERING_GAIN_PER_S = 2.5
const STEERING_LAG_S = 0.12
const THROTTLE_LAG_S = 0.8

interface Waypoint {
  x: number
  z: number
  speed: number
}

/** A craft that flies from one random waypoint to the next. At heading 0 its nose points along −z. */
export class Flight {
  private x: number
  private z: number
  private heading: number
  private speed = SLOWEST_M_PER_S
  private turnRate = 0
  private waypoint: Waypoint

  constructor(private readonly random: () => number) {
    const start = this.pickWaypoint()
    this.x = start.x
    this.z = start.z
    this.heading = 2 * Math.PI * random()
    this.waypoint = this.pickWaypoint()
  }

  step(dtS: number): void {
    const dx = this.waypoint.x - this.x
    const dz = this.waypoint.z - this.z
    const offCourse = Math.atan2(-dx, -dz) - this.heading
    const shortestTurn = Math.atan2(Math.sin(offCourse), Math.cos(offCourse))
    const steering = Math.min(Math.abs(shortestTurn) * STEERING_GAIN_PER_S, MAX_TURN_RAD_PER_S)

    this.turnRate += ((Math.sign(shortestTurn) * steering - this.turnRate) * dtS) / STEERING_LAG_S
    this.speed += ((this.waypoint.speed - this.speed) * dtS) / THROTTLE_LAG_S
    this.heading += this.turnRate * dtS
    this.x -= Math.sin(this.heading) * this.speed * dtS
    this.z -= Math.cos(this.heading) * this.speed * dtS
    if (Math.hypot(dx, dz) < ARRIVAL_M) this.waypoint = this.pickWaypoint()
  }

  sample(): MotionSample {
    const { x, z, heading, speed } = this
    return {
      position: { x, y: HOVER_M, z },
      velocity: { x: -Math.sin(heading) * speed, y: 0, z: -Math.cos(heading) * speed },
      orientation: { x: 0, y: Math.sin(heading / 2), z: 0, w: Math.cos(heading / 2) },
      angularVelocity: { x: 0, y: this.turnRate, z: 0 },
    }
  }

  private pickWaypoint(): Waypoint {
    const angle = 2 * Math.PI * this.random()
    const radius = COURSE_RADIUS_M * (0.6 + 0.4 * this.random())
    const speed = SLOWEST_M_PER_S + (FASTEST_M_PER_S - SLOWEST_M_PER_S) * this.random()
    return { x: radius * Math.cos(angle), z: radius * Math.sin(angle), speed }
  }
}
