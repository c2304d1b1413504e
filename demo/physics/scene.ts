import {
  Mesh,
  MeshBasicMaterial,
  type PerspectiveCamera,
  Plane,
  Raycaster,
  RingGeometry,
  Vector2,
  Vector3,
} from 'three'
import { MUTED_COLOUR } from '../common/colours.js'
import type { Stage } from '../common/stage.js'
import { createGround } from './ground.js'
import { PieceView } from './piece-view.js'
import type { Player } from './player.js'
import type { Piece, Yard } from './yard.js'

const CARRY_HEIGHT_M = 1.8
const VIEW_DIRECTION = new Vector3(0, 0.77, 0.64)

/** Draws the yard on every frame, and lets the pointer drive and carry. */
export function showYard(stage: Stage, yard: Yard, player: Player): void {
  const views = new Map<Piece, PieceView>()
  const ring = new Mesh(
    new RingGeometry(0.99, 1, 96).rotateX(-Math.PI / 2),
    new MeshBasicMaterial({ color: MUTED_COLOUR }),
  )
  stage.scene.add(createGround(), ring)

  stage.onFrame((timeMs) => {
    yard.room.update(timeMs)
    frameYard(stage.camera)
    for (const piece of yard.pieces.values()) {
      if (views.has(piece)) continue
      const view = new PieceView(piece, piece === yard.pusher)
      views.set(piece, view)
      stage.scene.add(view)
    }
    for (const [piece, view] of views) {
      if (piece.body.isValid()) {
        view.update(yard.colourOf(piece.entity.ownerId) ?? MUTED_COLOUR)
      } else {
        view.dispose()
        views.delete(piece)
      }
    }
    const { visibility } = yard.room.settings
    ring.visible = visibility !== undefined
    ring.position.copy(yard.pusher.shared.position).setY(0.03)
    ring.scale.setScalar(visibility?.radius ?? 1)
  })
  listenToPointer(stage, player, views)
}

/** Backs away until the whole yard fits, whatever the window's shape. */
function frameYard(camera: PerspectiveCamera): void {
  const distanceM = Math.max(24, 4 + 33 / camera.aspect)
  camera.position.copy(VIEW_DIRECTION).multiplyScalar(distanceM)
  camera.lookAt(0, 0, 0.5)
}

function listenToPointer({ canvas, camera }: Stage, player: Player, views: Map<Piece, PieceView>): void {
  const raycaster = new Raycaster()

  function pieceUnder(event: PointerEvent): Piece | undefined {
    const { left, top, width, height } = canvas.getBoundingClientRect()
    const onScreen = new Vector2(
      (2 * (event.clientX - left)) / width - 1,
      1 - (2 * (event.clientY - top)) / height,
    )
    raycaster.setFromCamera(onScreen, camera)
    const loose = [...views.values()].filter((view) => view.visible && view.piece.shape === 'crate')
    const [nearest] = raycaster.intersectObjects(
      loose.map((view) => view.mesh),
      false,
    )
    return loose.find((view) => view.mesh === nearest?.object)?.piece
  }

  function aim(): void {
    const level = new Plane(new Vector3(0, 1, 0), player.carried ? -CARRY_HEIGHT_M : 0)
    player.aim = raycaster.ray.intersectPlane(level, new Vector3()) ?? player.aim
  }

  canvas.addEventListener('pointerdown', (event) => {
    if (!event.isPrimary || event.button !== 0) return
    canvas.setPointerCapture(event.pointerId)
    const piece = pieceUnder(event)
    if (piece) void player.pickUp(piece)
    aim()
  })
  canvas.addEventListener('pointermove', (event) => {
    if (!event.isPrimary) return
    const piece = pieceUnder(event)
    if (player.aim) aim()
    if (player.carried) canvas.style.cursor = 'grabbing'
    else canvas.style.cursor = piece ? 'grab' : ''
  })
  canvas.addEventListener('lostpointercapture', () => player.letGo())
}
