import {
  BoxGeometry,
  type BufferGeometry,
  CircleGeometry,
  Color,
  ConeGeometry,
  CylinderGeometry,
  EdgesGeometry,
  Group,
  IcosahedronGeometry,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  Vector3,
} from 'three'
import { MUTED_COLOUR } from '../common/colours.js'
import { BACKDROP } from '../common/stage.js'
import { BALL_RADIUS_M, CRATE_SIDE_M, PUSHER, type Shape } from './layout.js'
import type { Piece } from './yard.js'

const FORCE_COLOUR = '#ffffff'

/** An arrow is this long for a force equal to the body's weight, and grows with the square root. */
const METRES_AT_ONE_G = 1.6
const SHORTEST_ARROW_M = 0.3
const LONGEST_ARROW_M = 4
const HEAD_M = 0.35
/** A correction lasts a few frames, so its arrow is eased for the eye. */
const ARROW_EASING = 0.35
const ASLEEP_BRIGHTNESS = 0.6

const WHITE = new Color('#ffffff')
const UP = new Vector3(0, 1, 0)
const GEOMETRIES: Record<Shape, BufferGeometry> = {
  crate: new BoxGeometry(CRATE_SIDE_M, CRATE_SIDE_M, CRATE_SIDE_M),
  ball: new IcosahedronGeometry(BALL_RADIUS_M, 1),
  pusher: new CylinderGeometry(PUSHER.radiusM * 0.8, PUSHER.radiusM, PUSHER.heightM, 32),
}
const CRATE_EDGES = new EdgesGeometry(GEOMETRIES.crate)
const SHAFT = new CylinderGeometry(0.045, 0.045, 1, 8).translate(0, 0.5, 0)
const HEAD = new ConeGeometry(0.16, HEAD_M, 12).translate(0, HEAD_M / 2, 0)
const DISC = new CircleGeometry(1, 24).rotateX(-Math.PI / 2)
const EDGE_MATERIAL = new LineBasicMaterial({ color: BACKDROP })
const ARROW_MATERIAL = new MeshBasicMaterial({ color: FORCE_COLOUR, depthTest: false, transparent: true })
const SHADE_MATERIAL = new MeshBasicMaterial({
  color: '#000000',
  transparent: true,
  opacity: 0.25,
  depthWrite: false,
})

/** Draws one piece in its owner's colour, with its shade on the floor and the force that corrects it. */
export class PieceView extends Group {
  readonly mesh: Mesh<BufferGeometry, MeshLambertMaterial>
  private readonly shade = new Mesh(DISC, SHADE_MATERIAL)
  private readonly shaft = new Mesh(SHAFT, ARROW_MATERIAL)
  private readonly head = new Mesh(HEAD, ARROW_MATERIAL)
  private readonly arrow = new Group().add(this.shaft, this.head)
  private readonly force = new Vector3()
  private readonly tint = new Color()

  constructor(
    readonly piece: Piece,
    isOwnPusher: boolean,
  ) {
    super()
    const material = new MeshLambertMaterial({ color: MUTED_COLOUR, flatShading: piece.shape === 'ball' })
    this.mesh = new Mesh(GEOMETRIES[piece.shape], material)
    if (piece.shape === 'crate') this.mesh.add(new LineSegments(CRATE_EDGES, EDGE_MATERIAL))
    if (isOwnPusher) this.mesh.add(ownMark())
    this.shade.scale.setScalar(piece.shape === 'ball' ? BALL_RADIUS_M : 0.85)
    this.add(this.mesh, this.shade, this.arrow)
  }

  update(ownerColour: string): void {
    const { shared, body, entity, shape } = this.piece
    this.visible = entity.present
    this.mesh.position.copy(shared.position)
    this.mesh.quaternion.copy(shared.orientation)
    this.shade.position.copy(shared.position).setY(0.02)
    this.tint.set(ownerColour)
    // Pale, so that it stands out from its owner's crates.
    if (shape === 'ball') this.tint.lerp(WHITE, 0.7)
    if (shape === 'crate' && body.isSleeping()) this.tint.multiplyScalar(ASLEEP_BRIGHTNESS)
    this.mesh.material.color.lerp(this.tint, 0.4)

    this.force.lerp(shared.force, ARROW_EASING)
    const lengthM = Math.min(
      METRES_AT_ONE_G * Math.sqrt(this.force.length() / (9.81 * body.mass())),
      LONGEST_ARROW_M,
    )
    this.arrow.visible = lengthM > SHORTEST_ARROW_M
    if (!this.arrow.visible) return
    this.arrow.position.copy(shared.position)
    this.arrow.quaternion.setFromUnitVectors(UP, this.force.clone().normalize())
    this.shaft.scale.y = lengthM
    this.head.position.y = lengthM
  }

  override dispose(): void {
    super.dispose()
    this.removeFromParent()
    this.mesh.material.dispose()
  }
}

function ownMark(): Mesh {
  const mark = new Mesh(DISC, new MeshBasicMaterial({ color: '#ffffff' }))
  mark.scale.setScalar(0.25)
  mark.position.y = PUSHER.heightM / 2 + 0.01
  return mark
}
