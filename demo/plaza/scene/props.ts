import type { Entity } from 'reckon-mesh'
import { CylinderGeometry, Group, type Mesh, TorusGeometry } from 'three'
import { SEATS } from '../game/cart.js'
import { CRATE_SIZE_M } from '../game/crate.js'
import { DOORWAY, LIFT, TERRACE } from '../game/layout.js'
import { Model, PALETTE, vary } from './model.js'

const WHEEL_RADIUS_M = 0.36
const SIDES = [-1, 1]

export function createCrate(): Mesh {
  const [size, beam] = [CRATE_SIZE_M, 0.11]
  const model = new Model().box(PALETTE.wood, [size - 0.06, size - 0.06, size - 0.06], [0, size / 2, 0])
  const edge = (size - beam) / 2
  for (const a of [-edge, edge]) {
    for (const b of [-edge, edge]) {
      model.box(PALETTE.darkWood, [beam, size, beam], [a, size / 2, b])
      model.box(PALETTE.darkWood, [size, beam, beam], [0, size / 2 + a, b])
      model.box(PALETTE.darkWood, [beam, beam, size], [a, size / 2 + b, 0])
    }
  }
  return model.toMesh()
}

/** Its origin is the foot of the hinge. */
export function createDoor(): Mesh {
  const planks = 6
  const width = (DOORWAY.east - DOORWAY.west) / planks
  const model = new Model()
  for (let plank = 0; plank < planks; plank++) {
    const height = DOORWAY.top - 0.35 + 0.35 * Math.sin(((plank + 0.5) / planks) * Math.PI)
    const at = [(plank + 0.5) * width, height / 2 + 0.04, 0] as const
    model.box(vary(PALETTE.red, plank % 2), [width - 0.02, height, 0.12], at)
  }
  for (const y of [0.45, 1.65]) model.box(PALETTE.ink, [1.3, 0.1, 0.16], [0.65, y, 0])
  return model.ball(PALETTE.yellow, [0.1, 0.1, 0.2], [1.7, 1.05, 0]).toMesh()
}

/** Its origin is the middle of the deck. The piston below reaches the ground even at the top. */
export function createLift(): Mesh {
  const size = LIFT.east - LIFT.west - 0.1
  const model = new Model()
    .box(PALETTE.yellow, [size, 0.2, size], [0, -0.11, 0])
    .box(PALETTE.teal, [size - 0.5, 0.2, size - 0.5], [0, -0.1, 0])
    .add(PALETTE.cream, new TorusGeometry(0.7, 0.06, 4, 32).rotateX(Math.PI / 2).scale(1, 0.2, 1))
  for (let fold = 0; fold * 0.25 < TERRACE.top; fold++) {
    const width = size - (fold % 2 ? 0.1 : 0.3)
    model.box(fold % 2 ? PALETTE.teal : PALETTE.ink, [width, 0.25, width], [0, -0.33 - fold * 0.25, 0])
  }
  return model.toMesh()
}

/** The cart, whose wheels roll with its speed and turn with its `steer` channel. */
export class CartModel extends Group {
  private readonly wheels: Mesh[] = []

  constructor() {
    super()
    this.add(createCartBody())
    for (const z of [-0.85, 0.9]) {
      for (const side of SIDES) {
        const wheel = createWheel()
        wheel.position.set(side * 0.92, WHEEL_RADIUS_M, z)
        wheel.rotation.order = 'YXZ'
        this.wheels.push(wheel)
      }
    }
    this.add(...this.wheels)
  }

  update({ velocity, channels }: Entity, dtS: number): void {
    for (const { rotation, position } of this.wheels) {
      rotation.x -= (Math.hypot(velocity.x, velocity.z) * dtS) / WHEEL_RADIUS_M
      if (position.z < 0) rotation.y = Number(channels.steer) || 0
    }
  }
}

function createCartBody(): Mesh {
  const model = new Model()
    .roundedBox(PALETTE.red, [1.75, 0.36, 2.75], [0, 0.44, 0.05], 0.15)
    .roundedBox(PALETTE.red, [1.6, 0.55, 0.75], [0, 0.7, -0.98], 0.22)
    .roundedBox(PALETTE.cream, [0.3, 0.57, 0.77], [0, 0.7, -0.98], 0.1)
    .roundedBox(PALETTE.cream, [1.8, 0.14, 0.2], [0, 0.36, -1.36], 0.06)
    .roundedBox(PALETTE.red, [1.7, 0.6, 0.2], [0, 0.8, 1.38])
    .add(PALETTE.ink, new TorusGeometry(0.19, 0.035, 6, 16).rotateX(-0.7), [-0.43, 1.08, -0.62])
  for (const side of SIDES) model.ball(PALETTE.yellow, [0.14, 0.14, 0.08], [side * 0.5, 0.72, -1.35])
  for (const { x, y, z } of SEATS) {
    model.roundedBox(PALETTE.cream, [0.74, 0.3, 0.7], [x, y - 0.02, z])
    model.roundedBox(PALETTE.cream, [0.74, 0.45, 0.14], [x, y + 0.25, z + 0.38], 0.06)
  }
  return model.toMesh()
}

function createWheel(): Mesh {
  const disc = (radius: number, width: number): CylinderGeometry =>
    new CylinderGeometry(radius, radius, width, 18).rotateZ(Math.PI / 2)
  return new Model()
    .add(PALETTE.ink, disc(WHEEL_RADIUS_M, 0.26))
    .add(PALETTE.cream, disc(0.2, 0.28))
    .box(PALETTE.red, [0.3, 0.34, 0.08], [0, 0, 0])
    .toMesh()
}
