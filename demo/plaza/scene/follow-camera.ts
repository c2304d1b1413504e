import { type PerspectiveCamera, Vector3 } from 'three'
import { clamp, easing } from '../../flight/geometry.js'
import { SQUARE } from '../game/layout.js'

/** From the character to the camera. It never turns, so "up" on the stick is always north. */
const BACKWARD = new Vector3(0, 0.5, 1).normalize()
const ON_FOOT_M = 15.5
const IN_THE_CART_M = 18

/** Follows from the south and from above. Nothing tall stands on that side, so it cannot end up in a wall. */
export class FollowCamera {
  private focus: Vector3 | undefined
  private distanceM = ON_FOOT_M

  constructor(private readonly camera: PerspectiveCamera) {
    camera.fov = 40
    camera.far = 300
  }

  update(character: Vector3, isSeated: boolean, dtS: number): void {
    const { camera } = this
    // Near the edges it stops following, to show more of the plaza and less of the sea.
    const marginM = Math.min(3.2 * camera.aspect, 5)
    const x = clamp(character.x, SQUARE.west + marginM, SQUARE.east - marginM)
    const z = Math.min(character.z - 1.5, SQUARE.south - 4)
    const wanted = new Vector3(x, 0.8 * character.y + 1.3, z)
    this.focus ??= wanted
    const { y } = this.focus
    // Height is followed more slowly, so that a jump does not shake the picture.
    this.focus.lerp(wanted, easing(5, dtS)).setY(y + (wanted.y - y) * easing(2.5, dtS))

    this.distanceM += ((isSeated ? IN_THE_CART_M : ON_FOOT_M) - this.distanceM) * easing(2, dtS)
    const narrowness = clamp(1 / camera.aspect, 1, 1.3)
    camera.position.copy(this.focus).addScaledVector(BACKWARD, this.distanceM * narrowness)
    camera.lookAt(this.focus)
  }
}
