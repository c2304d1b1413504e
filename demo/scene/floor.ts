import {
  BufferGeometry,
  CircleGeometry,
  Group,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  MeshBasicMaterial,
  type Object3D,
  RingGeometry,
  Vector3,
} from 'three'
import { ARENA_RADIUS_M } from '../flight/geometry.js'

const CELL_M = 2
const FAR_CELLS = 40

/** The arena's disc, grid and rim. */
export function createFloor(): Object3D {
  const flat = (geometry: BufferGeometry, color: string): Mesh =>
    new Mesh(geometry.rotateX(-Math.PI / 2), new MeshBasicMaterial({ color }))
  const halfChord = (offset: number): number => Math.sqrt(ARENA_RADIUS_M ** 2 - offset ** 2)
  return inOrderBehindAll(
    flat(new CircleGeometry(ARENA_RADIUS_M, 96), '#131d2d'),
    grid(ARENA_RADIUS_M, CELL_M, halfChord, '#1e2c42'),
    flat(new RingGeometry(ARENA_RADIUS_M, ARENA_RADIUS_M + 0.18, 96), '#4a6690'),
  )
}

/** A grid of unit cells, to be scaled and moved under whatever is watched far from the arena. */
export function createFarGrid(): Object3D {
  const lines = inOrderBehindAll(grid(FAR_CELLS, 1, () => FAR_CELLS, '#1b283c'))
  lines.renderOrder--
  return lines
}

function grid(
  reach: number,
  cell: number,
  halfLength: (offset: number) => number,
  color: string,
): LineSegments {
  const ends: Vector3[] = []
  const pieces = (2 * reach) / cell
  for (let offset = -reach; offset <= reach; offset += cell) {
    const half = halfLength(offset)
    // In pieces, because software WebGL drops a whole line if one end is behind the camera.
    for (let piece = 0; piece < pieces; piece++) {
      const span = [piece, piece + 1].map((end) => half * ((2 * end) / pieces - 1))
      ends.push(...span.map((along) => new Vector3(offset, 0, along)))
      ends.push(...span.map((along) => new Vector3(along, 0, offset)))
    }
  }
  return new LineSegments(new BufferGeometry().setFromPoints(ends), new LineBasicMaterial({ color }))
}

/** The floor takes no part in depth: its layers cannot flicker, and it hides nothing that lies below y = 0. */
function inOrderBehindAll(...layers: (Mesh | LineSegments)[]): Group {
  for (const [index, layer] of layers.entries()) {
    Object.assign(layer.material, { depthTest: false, depthWrite: false })
    layer.renderOrder = index
  }
  const group = new Group().add(...layers)
  group.renderOrder = -1
  return group
}
