// Where everything stands, in metres. The camera looks north, along -z, so all that is tall is at the north or the sides.

import type { Vec3 } from 'reckon-mesh'
import type { Block, Round, Solid } from './solids.js'

export const GRAVITY = 24

export const SQUARE: Block = { west: -16, east: 16, north: -14, south: 12, top: 0 }

export const LOW_LEDGE: Block = { west: -16, east: -11, north: -14, south: -9, top: 1 }
export const HIGH_LEDGE: Block = { west: -11, east: -8, north: -14, south: -9, top: 2 }
export const TERRACE: Block = { west: -8, east: 4, north: -14, south: -9, top: 3 }
export const BEHIND_LIFT: Block = { west: 4, east: 7, north: -14, south: -12, top: TERRACE.top }
/** As it is at the bottom of its travel. */
export const LIFT: Block = { west: 4, east: 7, north: -12, south: -9, top: 0.12 }

export const GARDEN: Block = { west: 7, east: 16, north: -14, south: -7.25, top: 0 }
export const DOORWAY: Block = { west: 10.5, east: 12.5, north: -7.4, south: -7.1, top: 2.3 }
export const GARDEN_WALLS: readonly Block[] = [
  { west: 7, east: 7.5, north: -14, south: -7.5, top: 1.45 },
  { west: 7, east: 10, north: -7.5, south: -7, top: 1.45 },
  { west: 13, east: 16, north: -7.5, south: -7, top: 1.45 },
]
export const DOOR_POSTS: readonly Block[] = [
  { west: 10, east: 10.5, north: -7.6, south: -6.9, top: 2.6 },
  { west: 12.5, east: 13, north: -7.6, south: -6.9, top: 2.6 },
]

export const FOUNTAIN: Round = { x: 0, z: 1.5, radius: 2.3, top: 0.5 }
export const FOUNTAIN_STEM: Round = { ...FOUNTAIN, radius: 0.7, top: 2 }
/** The middle of the road that runs round the fountain. */
export const ROAD_RADIUS_M = 6.5

export const TREES: readonly Round[] = [
  { x: -14.6, z: -4.5 },
  { x: -14.6, z: 2 },
  { x: 14.6, z: -2 },
  { x: 14.6, z: 4.5 },
  { x: 14.2, z: -12 },
].map((place) => ({ ...place, radius: 0.7, top: 9 }))

export const FLOWER_BEDS: readonly Round[] = [-11.5, 11.5].map((x) => ({ x, z: 9, radius: 1.3, top: 0.45 }))
export const BENCHES: readonly Block[] = [-7, -1.2, 4.6].map((west) => ({
  west,
  east: west + 2.4,
  north: 10.2,
  south: 11.1,
  top: 0.45,
}))

export const CART_HOME: Vec3 = { x: ROAD_RADIUS_M, y: 0, z: FOUNTAIN.z }
export const CRATE_HOMES: readonly Vec3[] = [
  { x: -10.4, y: 0, z: 2.2 },
  { x: -11.4, y: 0, z: 3.6 },
  { x: -10, y: 0, z: 4.8 },
]

const FAR_M = 100
/** Unseen walls that keep everything in the square. */
const EDGES: readonly Block[] = [
  { west: -FAR_M, east: SQUARE.west },
  { west: SQUARE.east, east: FAR_M },
  { north: -FAR_M, south: SQUARE.north },
  { north: SQUARE.south, south: FAR_M },
].map((sides) => ({ west: -FAR_M, east: FAR_M, north: -FAR_M, south: FAR_M, top: FAR_M, ...sides }))

export const FIXED_SOLIDS: readonly Solid[] = [
  LOW_LEDGE,
  HIGH_LEDGE,
  TERRACE,
  BEHIND_LIFT,
  ...GARDEN_WALLS,
  ...DOOR_POSTS,
  FOUNTAIN,
  FOUNTAIN_STEM,
  ...TREES,
  ...FLOWER_BEDS,
  ...BENCHES,
  ...EDGES,
]
