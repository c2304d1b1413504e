import { ConeGeometry, IcosahedronGeometry, type Mesh, TorusGeometry } from 'three'
import { along } from '../../flight/geometry.js'
import {
  BEHIND_LIFT,
  BENCHES,
  DOOR_POSTS,
  DOORWAY,
  FLOWER_BEDS,
  FOUNTAIN,
  FOUNTAIN_STEM,
  GARDEN,
  GARDEN_WALLS,
  HIGH_LEDGE,
  LOW_LEDGE,
  SQUARE,
  TERRACE,
  TREES,
} from '../game/layout.js'
import { type Block, centreOf, type Round } from '../game/solids.js'
import { addHouses } from './houses.js'
import { flowerColour, Model, PALETTE, scatter, type Triple, vary } from './model.js'
import { SCENERY_ORDER } from './silhouette.js'

/** All that stands in the plaza and never moves. */
export function createScenery(): Mesh {
  const model = new Model()
  for (const block of [LOW_LEDGE, HIGH_LEDGE, TERRACE, BEHIND_LIFT, ...GARDEN_WALLS]) addWall(model, block)
  for (const block of [LOW_LEDGE, HIGH_LEDGE, TERRACE, BEHIND_LIFT]) addTiles(model, block)
  for (const tree of TREES) addTree(model, tree)
  for (const bed of FLOWER_BEDS) addFlowerBed(model, bed)
  for (const bench of BENCHES) addBench(model, bench)
  addHouses(model)
  addArcade(model)
  addGarden(model)
  addFountain(model)
  addParapet(model)
  const mesh = model.toMesh()
  mesh.renderOrder = SCENERY_ORDER
  return mesh
}

function addWall(model: Model, block: Block): void {
  model
    .block(PALETTE.wall, { ...block, top: block.top - 0.16 })
    .block(PALETTE.stone, block, block.top - 0.16, 0.05)
}

/** The pale edge that is left round them shows where one level ends and the next begins. */
function addTiles(model: Model, { west, east, north, south, top }: Block): void {
  const edgeM = 0.25
  const [columns, rows] = [east - west, south - north]
  const [width, depth] = [(columns - 2 * edgeM) / columns, (rows - edgeM) / rows]
  for (let column = 0; column < columns; column++) {
    for (let row = 0; row < rows; row++) {
      const at = [west + edgeM + (column + 0.5) * width, top, north + (row + 0.5) * depth] as const
      model.box(vary(PALETTE.road, scatter(at[0], row), 0.1), [width - 0.04, 0.02, depth - 0.04], at)
    }
  }
}

/** Shuttered arches in the terrace's face, under a string of flags. */
function addArcade(model: Model): void {
  const z = TERRACE.south
  for (let x = TERRACE.west + 1.5; x < TERRACE.east; x += 3) {
    model
      .box(PALETTE.teal, [1.5, 1.3, 0.06], [x, 0.65, z])
      .ball(PALETTE.teal, [0.75, 0.75, 0.03], [x, 1.3, z])
    model.add(PALETTE.stone, new TorusGeometry(0.8, 0.09, 6, 14, Math.PI), [x, 1.3, z])
    for (const side of [-0.8, 0.8]) model.column(PALETTE.stone, 0.09, 1.3, [x + side, 0, z])
  }
  for (let flag = 0; flag < 24; flag++) {
    const sag = 0.22 * Math.sin((((flag % 6) + 0.5) / 6) * Math.PI)
    const shape = new ConeGeometry(0.2, 0.36, 4).rotateX(Math.PI).scale(1, 1, 0.1)
    model.add(flowerColour(flag), shape, [TERRACE.west + 0.25 + flag / 2, 2.7 - sag, z + 0.1])
  }
}

/** The crown is narrow and the trees stand at the sides, so that they seldom come between camera and character. */
function addTree(model: Model, { x, z, radius }: Round): void {
  model
    .column(PALETTE.roof, radius * 0.8, 0.55, [x, 0, z], radius)
    .column(PALETTE.darkWood, 0.14, 1.6, [x, 0.5, z])
  for (let tier = 0; tier < 3; tier++) {
    const shape = new IcosahedronGeometry(0.95 - 0.2 * tier, 1).rotateY(z + tier)
    shape.computeVertexNormals()
    model.add(vary(PALETTE.leaf, tier / 2, 0.12), shape, [x, 2.3 + 0.75 * tier, z])
  }
}

function addGarden(model: Model): void {
  const door = centreOf(DOORWAY)
  for (const post of DOOR_POSTS) {
    const { x, z } = centreOf(post)
    model.block(PALETTE.stone, post).ball(PALETTE.roof, [0.22, 0.22, 0.22], [x, post.top + 0.2, z])
  }
  for (let stone = 1; stone < 6; stone++)
    model.column(PALETTE.stone, 0.36, 0.04, [door.x + 0.25 * (-1) ** stone, 0, door.z - 0.9 * stone])
  for (let flower = 0; flower < 70; flower++) {
    const x = GARDEN.west + 0.8 + (GARDEN.east - GARDEN.west - 1.2) * scatter(flower, 5)
    const z = GARDEN.north + 0.3 + (GARDEN.south - GARDEN.north - 1) * scatter(flower, 6)
    if (Math.abs(x - door.x) > 1.2) addFlower(model, flower, [x, 0, z])
  }
}

function addFlower(model: Model, index: number, [x, y, z]: Triple): void {
  model.add(PALETTE.leaf, new ConeGeometry(0.1, 0.3, 4), [x, y + 0.15, z])
  model.add(flowerColour(index), new IcosahedronGeometry(0.11), [x, y + 0.33, z])
}

function addFlowerBed(model: Model, { x, z, radius, top }: Round): void {
  model
    .column(PALETTE.stone, radius, top, [x, 0, z])
    .column(PALETTE.grass, radius - 0.18, top + 0.02, [x, 0, z])
  // Turning by the golden angle spreads them evenly, as in a sunflower.
  const flowers = 23
  for (let flower = 0; flower < flowers; flower++) {
    const out = along(2.4 * flower, (radius - 0.3) * Math.sqrt(flower / flowers))
    addFlower(model, flower, [x + out.x, top, z + out.z])
  }
}

function addBench(model: Model, bench: Block): void {
  const { west, east, north, top } = bench
  for (const x of [west + 0.2, east - 0.4])
    model.block(PALETTE.stone, { ...bench, west: x, east: x + 0.2, top: top - 0.08 })
  for (const z of [north, north + 0.33, north + 0.66])
    model.block(PALETTE.teal, { ...bench, north: z, south: z + 0.24 }, top - 0.08)
}

function addFountain(model: Model): void {
  const { x, z, radius, top } = FOUNTAIN
  const rim = (around: number, thickness: number): TorusGeometry =>
    new TorusGeometry(around - thickness, thickness, 8, 40).rotateX(Math.PI / 2)
  model
    .column(PALETTE.wall, radius - 0.08, top - 0.1, [x, 0, z])
    .column(PALETTE.water, radius - 0.2, top - 0.04, [x, 0, z])
    .add(PALETTE.stone, rim(radius, 0.16), [x, top - 0.1, z])
    .column(PALETTE.stone, 0.55, 1.1, [x, top - 0.1, z], 0.22)
    .column(PALETTE.stone, 0.22, 0.45, [x, FOUNTAIN_STEM.top - 0.55, z], FOUNTAIN_STEM.radius + 0.1)
    .column(PALETTE.water, FOUNTAIN_STEM.radius, 0.05, [x, FOUNTAIN_STEM.top - 0.12, z])
    .add(PALETTE.stone, rim(FOUNTAIN_STEM.radius + 0.15, 0.08), [x, FOUNTAIN_STEM.top - 0.08, z])
}

/** Low, because the camera looks over the southern one. */
function addParapet(model: Model): void {
  const { west, east, north, south } = SQUARE
  addWall(model, { west: west - 0.5, east: east + 0.5, north: south, south: south + 0.5, top: 0.55 })
  addWall(model, { west: west - 0.5, east: west, north, south: south - 0.1, top: 0.55 })
  addWall(model, { west: east, east: east + 0.5, north, south: south - 0.1, top: 0.55 })
}
