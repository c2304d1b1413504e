import type { Vec3 } from 'reckon-mesh'

export type Shape = 'crate' | 'ball' | 'pusher'

/** From the middle of the yard to its walls. */
export const HALF_WIDTH_M = 12
export const HALF_DEPTH_M = 8
export const CRATE_SIDE_M = 1
export const BALL_RADIUS_M = 0.7
export const PUSHER = { radiusM: 0.7, heightM: 0.7 }

export interface Home {
  key: string
  shape: Shape
  position: Vec3
}

function crateAt(x: number, level: number, z: number): Omit<Home, 'key'> {
  return { shape: 'crate', position: { x, y: (level + 0.5) * CRATE_SIDE_M, z } }
}

const pyramid = [4, 3, 2, 1].flatMap((count, level) =>
  Array.from({ length: count }, (_, index) => crateAt(-5 + (index - (count - 1) / 2) * 1.1, level, -2)),
)
const tower = [0, 1, 2, 3, 4].map((level) => crateAt(0.5, level, -3))
const block = [0, 1].flatMap((level) =>
  [5, 6.05].flatMap((x) => [-2, -0.95].map((z) => crateAt(x, level, z))),
)
const ball: Omit<Home, 'key'> = { shape: 'ball', position: { x: 0, y: BALL_RADIUS_M, z: 1.5 } }

/** Where the shared bodies start. Every node declares the same keys. */
export const HOMES: readonly Home[] = [...pyramid, ...tower, ...block, ball].map((home, index) => ({
  ...home,
  key: `${home.shape}-${index}`,
}))
