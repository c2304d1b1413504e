import {
  BoxGeometry,
  BufferGeometry,
  EdgesGeometry,
  Group,
  LineBasicMaterial,
  LineSegments,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  RingGeometry,
  Shape,
  ShapeGeometry,
  Vector2,
  Vector3,
} from 'three'
import { LINE_COLOUR } from '../common/colours.js'
import { CORNER_M, GOAL, GOAL_COLOURS, HALF_DEPTH_M, HALF_WIDTH_M } from './layout.js'

const WALL = { heightM: 0.9, thicknessM: 0.3, colour: '#35455e' }
const MARKING_COLOUR = '#4a5d7c'
const POST_M = 0.16

/** The floor with its markings, the walls, and a goal at each end. */
export function createGround(): Group {
  const [x, z] = [HALF_WIDTH_M, HALF_DEPTH_M]
  // From a goalpost to the halfway line.
  const quarter = [
    new Vector2(x, GOAL.halfWidthM),
    new Vector2(x, z - CORNER_M),
    new Vector2(x - CORNER_M, z),
    new Vector2(0, z),
  ]
  const mirrored = (signX: number, signZ: number): Vector2[] =>
    quarter.map((point) => new Vector2(signX * point.x, signZ * point.y))
  const quarters = [mirrored(1, 1), mirrored(-1, 1).reverse(), mirrored(-1, -1), mirrored(1, -1).reverse()]

  const floor = new ShapeGeometry(new Shape(quarters.flat())).rotateX(-Math.PI / 2)
  const ground = new Group().add(
    new Mesh(floor, new MeshLambertMaterial({ color: '#1a2536' })),
    createMarkings(),
  )
  for (const points of quarters) {
    for (const [index, to] of points.slice(1).entries()) ground.add(createWall(points[index] ?? to, to))
  }
  return ground.add(createGoal(GOAL_COLOURS.east), createGoal(GOAL_COLOURS.west).rotateY(Math.PI))
}

/** Its inner face is on the line, which runs round the yard one way. */
function createWall(from: Vector2, to: Vector2): Mesh {
  const along = to.clone().sub(from)
  const box = new BoxGeometry(along.length() + WALL.thicknessM / 2, WALL.heightM, WALL.thicknessM)
  const wall = new Mesh(box, new MeshLambertMaterial({ color: WALL.colour }))
  wall.position.set((from.x + to.x) / 2, WALL.heightM / 2, (from.y + to.y) / 2)
  return wall.rotateY(-along.angle()).translateZ(-WALL.thicknessM / 2)
}

function createMarkings(): Group {
  const ends: Vector3[] = []
  for (let x = CORNER_M - HALF_WIDTH_M; x < HALF_WIDTH_M; x += 2)
    ends.push(new Vector3(x, 0, -HALF_DEPTH_M), new Vector3(x, 0, HALF_DEPTH_M))
  for (let z = CORNER_M - HALF_DEPTH_M; z < HALF_DEPTH_M; z += 2)
    ends.push(new Vector3(-HALF_WIDTH_M, 0, z), new Vector3(HALF_WIDTH_M, 0, z))
  const paint = new MeshBasicMaterial({ color: MARKING_COLOUR })
  return new Group()
    .add(
      new LineSegments(
        new BufferGeometry().setFromPoints(ends),
        new LineBasicMaterial({ color: LINE_COLOUR }),
      ),
      new Mesh(new RingGeometry(2.4, 2.5, 64).rotateX(-Math.PI / 2), paint).translateY(0.005),
      new Mesh(new BoxGeometry(0.1, 0.01, 2 * HALF_DEPTH_M), paint),
    )
    .translateY(0.01)
}

function createGoal(color: string): Group {
  const { halfWidthM, heightM, depthM } = GOAL
  const paint = new MeshLambertMaterial({ color })
  const net = new BoxGeometry(depthM, heightM, 2 * halfWidthM).translate(depthM / 2, heightM / 2, 0)
  const mouth = new Group().add(
    new Mesh(new BoxGeometry(POST_M, POST_M, 2 * halfWidthM + POST_M), paint).translateY(heightM),
    new LineSegments(
      new EdgesGeometry(net),
      new LineBasicMaterial({ color, transparent: true, opacity: 0.5 }),
    ),
    new Mesh(
      new BoxGeometry(depthM, 0.01, 2 * halfWidthM),
      new MeshBasicMaterial({ color, transparent: true, opacity: 0.22 }),
    ).translateX(depthM / 2),
  )
  for (const side of [-1, 1]) {
    const post = new Mesh(new BoxGeometry(POST_M, heightM, POST_M), paint)
    mouth.add(post.translateY(heightM / 2).translateZ(side * halfWidthM))
  }
  return new Group().add(mouth.translateX(HALF_WIDTH_M))
}
