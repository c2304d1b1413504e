import { type Mesh, PlaneGeometry, RingGeometry } from 'three'
import { FOUNTAIN, GARDEN, ROAD_RADIUS_M, SQUARE } from '../game/layout.js'
import { Model, PALETTE, scatter, vary } from './model.js'

const TILE_M = 2
const JOINT_M = 0.05
const ROAD_STONES = 36

/** The quay that the plaza stands on, its paving, and the sea. */
export function createGround(): Mesh {
  const model = new Model()
    .add(PALETTE.sea, flat(400, 400), [0, -1.6, 0])
    .block(PALETTE.cream, { ...SQUARE, top: -1.58 }, -1.7, 1.1)
    .block(PALETTE.wall, { ...SQUARE, top: -0.02 }, -1.6, 0.6)
    .block(PALETTE.grass, { ...GARDEN, top: 0.02 })

  for (let x = SQUARE.west + TILE_M / 2; x < SQUARE.east; x += TILE_M) {
    for (let z = SQUARE.north + TILE_M / 2; z < SQUARE.south; z += TILE_M)
      model.add(vary(PALETTE.paving, scatter(x, z), 0.07), flat(TILE_M - JOINT_M, TILE_M - JOINT_M), [
        x,
        0,
        z,
      ])
  }
  addRoad(model)
  addRipples(model)
  const mesh = model.toMesh()
  mesh.castShadow = false
  return mesh
}

function flat(width: number, depth: number): PlaneGeometry {
  return new PlaneGeometry(width, depth).rotateX(-Math.PI / 2)
}

function addRoad(model: Model): void {
  const ring = (inner: number, outer: number, pieces: number, start: number, angle: number): RingGeometry =>
    new RingGeometry(inner, outer, pieces, 1, start, angle).rotateX(-Math.PI / 2)
  const [inner, outer] = [ROAD_RADIUS_M - 1.5, ROAD_RADIUS_M + 1.5]
  const kerb = ring(inner - 0.2, outer + 0.2, 2 * ROAD_STONES, 0, 2 * Math.PI)
  model.add(PALETTE.stone, kerb, [FOUNTAIN.x, 0.01, FOUNTAIN.z])

  const angle = (2 * Math.PI) / ROAD_STONES
  for (let row = 0; row < 3; row++) {
    for (let stone = 0; stone < ROAD_STONES; stone++) {
      const shape = ring(inner + row, inner + row + 0.97, 2, (stone + row / 2) * angle, 0.97 * angle)
      model.add(vary(PALETTE.road, scatter(stone, row), 0.08), shape, [FOUNTAIN.x, 0.02, FOUNTAIN.z])
    }
  }
}

function addRipples(model: Model): void {
  for (let index = 0; index < 260; index++) {
    const at = [80 * scatter(index, 1) - 40, -1.59, 60 * scatter(index, 2) - 35] as const
    model.add(PALETTE.water, flat(0.8 + 1.6 * scatter(index, 3), 0.14), at)
  }
}
