import { ConeGeometry, type Mesh, PlaneGeometry, RingGeometry, SphereGeometry } from 'three'
import { FOUNTAIN, GARDEN, ROAD_RADIUS_M, SQUARE } from '../game/layout.js'
import { Model, PALETTE, scatter, vary } from './model.js'

const TILE_M = 2
const JOINT_M = 0.05
const ROAD_STONES = 36

/** The quay that the plaza stands on, its paving, and the sea. */
export function createGround(): Mesh {
  // The layers go in from the top down, so that no time is spent on shading what the next would cover.
  const model = new Model().block(PALETTE.grass, { ...GARDEN, top: 0.02 })
  addRoad(model)
  addPaving(model)
  addQuay(model)
  addBoat(model, PALETTE.red, -19.5, -1)
  addBoat(model, PALETTE.yellow, 19.3, -4)
  addSea(model)
  const mesh = model.toMesh()
  mesh.castShadow = false
  return mesh
}

function addPaving(model: Model): void {
  const size = TILE_M - JOINT_M
  for (let x = SQUARE.west + TILE_M / 2; x < SQUARE.east; x += TILE_M) {
    for (let z = SQUARE.north + TILE_M / 2; z < SQUARE.south; z += TILE_M)
      model.add(vary(PALETTE.paving, scatter(x, z), 0.07), flat(size, size), [x, 0, z])
  }
}

function addQuay(model: Model): void {
  for (let x = SQUARE.west; x <= SQUARE.east; x += 4)
    model.box(PALETTE.stone, [0.6, 2, 0.3], [x, -0.6, SQUARE.south + 0.6])
  model.block(PALETTE.wall, { ...SQUARE, top: -0.02 }, -1.6, 0.5)
  model.block(PALETTE.cream, { ...SQUARE, top: -1.58 }, -1.7, 1.1)
}

function flat(width: number, depth: number): PlaneGeometry {
  return new PlaneGeometry(width, depth).rotateX(-Math.PI / 2)
}

function addRoad(model: Model): void {
  const ring = (inner: number, outer: number, pieces: number, start: number, angle: number): RingGeometry =>
    new RingGeometry(inner, outer, pieces, 1, start, angle).rotateX(-Math.PI / 2)
  const [inner, outer] = [ROAD_RADIUS_M - 1.5, ROAD_RADIUS_M + 1.5]
  const angle = (2 * Math.PI) / ROAD_STONES
  for (let row = 0; row < 3; row++) {
    for (let stone = 0; stone < ROAD_STONES; stone++) {
      const shape = ring(inner + row, inner + row + 0.97, 2, (stone + row / 2) * angle, 0.97 * angle)
      model.add(vary(PALETTE.road, scatter(stone, row), 0.08), shape, [FOUNTAIN.x, 0.02, FOUNTAIN.z])
    }
  }
  const kerb = ring(inner - 0.2, outer + 0.2, 2 * ROAD_STONES, 0, 2 * Math.PI)
  model.add(PALETTE.stone, kerb, [FOUNTAIN.x, 0.01, FOUNTAIN.z])
}

function addSea(model: Model): void {
  for (let index = 0; index < 260; index++) {
    const at = [80 * scatter(index, 1) - 40, -1.59, 60 * scatter(index, 2) - 35] as const
    model.add(PALETTE.water, flat(0.8 + 1.6 * scatter(index, 3), 0.14), at)
  }
  model.add(PALETTE.sea, flat(400, 400), [0, -1.6, 0])
}

function addBoat(model: Model, colour: string, x: number, z: number): void {
  const heading = x < 0 ? 1 : -1
  const hull = new SphereGeometry(1, 16, 8, 0, 2 * Math.PI, Math.PI / 2).scale(2, 0.9, 0.9).rotateY(heading)
  const deck = new SphereGeometry(1, 16, 8).scale(1.95, 0.04, 0.87).rotateY(heading)
  const sail = new ConeGeometry(1.3, 2.8, 4).scale(1, 1, 0.05).rotateY(heading)
  model
    .add(colour, hull, [x, -1.05, z])
    .add(PALETTE.wood, deck, [x, -1.08, z])
    .column(PALETTE.darkWood, 0.06, 3.5, [x, -1.1, z])
    .add(PALETTE.cream, sail, [x, 0.85, z])
}
