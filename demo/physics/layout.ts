import type { Vec3 } from 'reckon-mesh'
import { NODE_COLOURS } from '../common/colours.js'

export type Shape = 'crate' | 'ball' | 'pusher'

/** From the middle of the yard to its walls. */
export const HALF_WIDTH_M = 12
export const HALF_DEPTH_M = 8
export const CRATE_SIDE_M = 1
export const BALL_RADIUS_M = 0.55
export const PUSHER = { radiusM: 0.7, heightM: 0.7 }
/** A goal is a recess in the middle of an end wall. */
export const GOAL = { halfWidthM: 2.8, heightM: 2.4, depthM: 2.2 }
/** The first node defends the west, and the second the east. */
export const GOAL_COLOURS = { west: NODE_COLOURS[0] ?? '', east: NODE_COLOURS[1] ?? '' }
/** The corners are cut off this far, so that a ball can be played out of them. */
export const CORNER_M = 2
export const KICK_OFF: Vec3 = { x: 0, y: 3, z: 0 }

export interface Home {
  key: string
  shape: Shape
  position: Vec3
}

function crateAt(x: number, level: number, z: number): Omit<Home, 'key'> {
  return { shape: 'crate', position: { x, y: (level + 0.5) * CRATE_SIDE_M, z } }
}

const pyramid = [4, 3, 2, 1].flatMap((count, level) =>
  Array.from({ length: count }, (_, index) => crateAt(-5 + (index - (count - 1) / 2) * 1.1, level, -5.5)),
)
const tower = [0, 1, 2, 3, 4].map((level) => crateAt(0.5, level, -5.5))
const block = [0, 1].flatMap((level) =>
  [5, 6.05].flatMap((x) => [-6, -4.95].map((z) => crateAt(x, level, z))),
)
const ball: Omit<Home, 'key'> = { shape: 'ball', position: { x: 0, y: BALL_RADIUS_M, z: 0 } }

/** Where the shared bodies start. Every node declares the same keys. */
export const HOMES: readonly Home[] = [...pyramid, ...tower, ...block, ball].map((home, index) => ({
  ...home,
  key: `${home.shape}-${index}`,
}))
