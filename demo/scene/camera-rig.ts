import type { Entity } from 'reckon-mesh'
import { Box3, type PerspectiveCamera, Vector3 } from 'three'
import { ARENA_RADIUS_M, clamp, easing } from '../flight/geometry.js'
import { CRAFT_KIND } from '../flight/pilot.js'
import type { Viewpoint } from './viewpoint.js'

/** The camera never turns, so that "up" on the keys is always up on the screen. */
const BEARING = new Vector3(0, 0.76, 0.65).normalize()
const FOLLOW_M = 24
const LEAN = 0.35

/** Moves the camera to what the viewpoint names, a few metres or many kilometres away. */
export class CameraRig {
  readonly focus = new Vector3()
  distanceM = FOLLOW_M
  private readonly goal = new Vector3()
  private lastSubject: Viewpoint['subject'] | undefined

  constructor(
    private readonly camera: PerspectiveCamera,
    private readonly viewpoint: Viewpoint,
  ) {}

  update(entities: readonly Entity[], dtS: number): void {
    const { subject, zoom } = this.viewpoint
    const goalDistanceM = zoom * (subject === 'everything' ? this.frame(entities) : this.follow(subject))
    const share = this.lastSubject ? easing(subject === 'everything' ? 6 : 3, dtS) : 1
    this.lastSubject = subject
    this.focus.lerp(this.goal, share)
    this.distanceM *= (goalDistanceM / this.distanceM) ** share

    const { camera } = this
    camera.position.copy(this.focus).addScaledVector(BEARING, this.distanceM)
    camera.lookAt(this.focus)
    camera.near = this.distanceM / 20
    camera.far = this.distanceM * 2000
    camera.updateProjectionMatrix()
    camera.updateMatrixWorld()
  }

  private follow(subject: Entity): number {
    const { position } = subject
    if (subject.kind === CRAFT_KIND && Math.hypot(position.x, position.z) < ARENA_RADIUS_M * 1.5) {
      // Leaning toward the centre keeps the other crafts in view, where there is room for that.
      const roominess = Math.min(this.viewpoint.zoom, 1) * clamp(this.camera.aspect - 0.5, 0, 1)
      this.goal.copy(position).multiplyScalar(1 - LEAN * roominess)
      return FOLLOW_M
    }
    // Easing alone would trail far behind an aircraft.
    if (subject === this.lastSubject) this.focus.add(position).sub(this.goal)
    this.goal.copy(position)
    return FOLLOW_M * 2
  }

  private frame(entities: readonly Entity[]): number {
    const corner = new Vector3(ARENA_RADIUS_M, 0, ARENA_RADIUS_M)
    const bounds = new Box3().setFromPoints([corner, corner.clone().negate()])
    for (const { position } of entities) bounds.expandByPoint(this.goal.copy(position))
    const size = bounds.getSize(new Vector3())
    bounds.getCenter(this.goal)
    const tangent = Math.tan((this.camera.fov * Math.PI) / 360)
    const halfHeightM = (size.z * BEARING.y + size.y * BEARING.z) / 2
    const halfDepthM = (size.z * BEARING.z + size.y * BEARING.y) / 2
    // What lies far off ends up in the corners, where the legend and the scoreboard are.
    const margin = clamp(size.length() / corner.length() / 2, 1, 1.6)
    return margin * (Math.max(size.x / 2 / this.camera.aspect, halfHeightM) / tangent + halfDepthM)
  }
}
