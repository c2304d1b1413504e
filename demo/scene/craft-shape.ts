import { BufferGeometry, Float32BufferAttribute } from 'three'

type Point = [x: number, y: number, z: number]

const NOSE: Point = [0, -0.02, -1.25]
const CANOPY: Point = [0, 0.3, 0.15]
const TAIL: Point = [0, 0.08, 0.62]
const KEEL: Point = [0, -0.2, 0.2]
const SHOULDER: Point = [0.3, 0.04, 0.05]
const HIP: Point = [0.28, 0.02, 0.6]
const WING_TIP: Point = [0.95, -0.06, 0.85]
const WINGLET: Point = [1.0, 0.26, 1.0]
const WING_FRONT: Point = [0.72, -0.03, 0.42]

/** The right half, wound to face outwards. */
const HALF: Point[][] = [
  [NOSE, CANOPY, SHOULDER],
  [CANOPY, HIP, SHOULDER],
  [CANOPY, TAIL, HIP],
  [NOSE, SHOULDER, WING_TIP],
  [SHOULDER, HIP, WING_TIP],
  [NOSE, WING_TIP, KEEL],
  [KEEL, WING_TIP, HIP],
  [KEEL, HIP, TAIL],
  [WING_FRONT, WING_TIP, WINGLET],
  [WING_FRONT, WINGLET, WING_TIP],
]

/** A dart two metres long, with its nose along -z. */
export function craftShape(): BufferGeometry {
  const mirrored = HALF.map((face) => face.map(([x, y, z]): Point => [-x, y, z]).reverse())
  const geometry = new BufferGeometry()
  geometry.setAttribute('position', new Float32BufferAttribute([...HALF, ...mirrored].flat(2), 3))
  geometry.computeVertexNormals()
  return geometry
}
