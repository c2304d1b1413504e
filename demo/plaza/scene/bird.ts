import { Color, ConeGeometry, Group, type Material, Mesh, SphereGeometry, TorusGeometry } from 'three'
import { Model, PALETTE } from './model.js'
import { addSilhouette } from './silhouette.js'

const BEAK = '#ff9a2e'

/** The character's model: a plump bird in a scarf. It faces -z, and each part's origin is its joint. */
export class Bird extends Group {
  readonly body = new Group()
  readonly head = new Group()
  readonly eyes = createEyes()
  readonly scarfEnd = new Model().roundedBox(PALETTE.cream, [0.15, 0.05, 0.4], [0, 0, 0.18], 0.02).toMesh()
  /** The left one first. */
  readonly wings: readonly Mesh[]
  readonly feet: readonly Mesh[] = [createFoot(), createFoot()]
  private readonly silhouette: Material

  constructor(readonly colour: string) {
    super()
    const plumage = new Color(colour).offsetHSL(0, -0.15, -0.07)
    const darker = plumage.clone().multiplyScalar(0.6)
    this.wings = [-1, 1].map((side) => {
      const wing = new Model().ball(darker, [0.075, 0.31, 0.17], [0, -0.25, 0]).toMesh()
      wing.position.set(side * 0.35, 0.72, 0)
      return wing
    })
    this.eyes.position.y = 0.25
    this.scarfEnd.position.set(0.1, 0.76, 0.27)
    this.head.position.y = 0.75
    this.head.add(createHead(plumage, darker), this.eyes)
    this.body.add(createTrunk(plumage, darker), this.head, this.scarfEnd, ...this.wings)
    this.add(this.body, ...this.feet)
    this.silhouette = addSilhouette(this, darker)
  }

  override dispose(): void {
    super.dispose()
    this.removeFromParent()
    this.silhouette.dispose()
    this.traverse((part) => part instanceof Mesh && part.geometry.dispose())
  }
}

function createTrunk(plumage: Color, darker: Color): Mesh {
  const model = new Model()
    .ball(plumage, [0.39, 0.43, 0.37], [0, 0.42, 0])
    .ball(PALETTE.cream, [0.28, 0.31, 0.24], [0, 0.38, -0.18])
    .add(PALETTE.cream, new TorusGeometry(0.25, 0.075, 8, 20).rotateX(Math.PI / 2), [0, 0.76, 0])
  for (const fan of [-0.5, 0, 0.5]) {
    const feather = new SphereGeometry(1, 10, 8).scale(0.08, 0.04, 0.2).translate(0, 0, 0.15)
    model.add(darker, feather.rotateX(-0.5).rotateY(fan), [0, 0.26, 0.28])
  }
  return model.toMesh()
}

function createHead(plumage: Color, darker: Color): Mesh {
  const beak = new ConeGeometry(0.11, 0.22, 10).rotateX(-Math.PI / 2).scale(1, 0.7, 1)
  const model = new Model().ball(plumage, [0.33, 0.3, 0.31], [0, 0.22, 0]).add(BEAK, beak, [0, 0.16, -0.38])
  for (const side of [-1, 1]) model.ball(PALETTE.cream, [0.14, 0.16, 0.1], [side * 0.125, 0.23, -0.21])
  for (const lean of [-0.2, 0.4, 1]) {
    const feather = new SphereGeometry(1, 8, 6).scale(0.035, 0.12, 0.05).translate(0, 0.09, 0)
    model.add(darker, feather.rotateX(lean), [0, 0.48, 0])
  }
  return model.toMesh()
}

function createEyes(): Mesh {
  const model = new Model()
  for (const side of [-1, 1]) {
    model.ball(PALETTE.ink, [0.048, 0.068, 0.03], [side * 0.13, 0, -0.295])
    model.ball('#ffffff', [0.016, 0.016, 0.012], [side * 0.13 + 0.015, 0.028, -0.32])
  }
  return model.toMesh()
}

function createFoot(): Mesh {
  return new Model()
    .ball(BEAK, [0.12, 0.055, 0.19], [0, 0.05, -0.06])
    .column(BEAK, 0.04, 0.2, [0, 0.05, 0])
    .toMesh()
}
