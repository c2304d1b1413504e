import type { Vec3 } from 'reckon-mesh'
import {
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  DynamicDrawUsage,
  Mesh,
  MeshBasicMaterial,
  type PerspectiveCamera,
  Vector3,
} from 'three'
import { colourOf } from './colour-cache.js'

export interface Pen {
  colour: string
  widthPx: number
  opacity?: number
}

const MAX_SEGMENTS = 8000
const CIRCLE_SEGMENTS = 40
const X_AXIS = new Vector3(1, 0, 0)
const Z_AXIS = new Vector3(0, 0, 1)

/** Lines with a width, which WebGL lacks: ribbons that face the camera, listed afresh each frame. */
export class Strokes {
  readonly object: Mesh
  private readonly positions = dynamicAttribute(3)
  private readonly colours = dynamicAttribute(4)
  private segments = 0
  /** The size of a pixel, one metre from the camera. */
  private pixelM = 0
  private readonly direction = new Vector3()
  private readonly sight = new Vector3()
  private readonly right = new Vector3()
  private readonly up = new Vector3()

  constructor(
    private readonly camera: PerspectiveCamera,
    depthTest: boolean,
  ) {
    const geometry = new BufferGeometry()
    geometry
      .setAttribute('position', this.positions)
      .setAttribute('color', this.colours)
      .setIndex(quadIndices())
    const material = new MeshBasicMaterial({
      vertexColors: true,
      transparent: true,
      depthWrite: false,
      depthTest,
      side: DoubleSide,
      forceSinglePass: true,
    })
    this.object = new Mesh(geometry, material)
    this.object.frustumCulled = false
    this.object.renderOrder = depthTest ? 1 : 3
  }

  begin(heightPx: number): void {
    this.segments = 0
    this.pixelM = (2 * Math.tan((this.camera.fov * Math.PI) / 360)) / heightPx
    this.right.setFromMatrixColumn(this.camera.matrixWorld, 0)
    this.up.setFromMatrixColumn(this.camera.matrixWorld, 1)
  }

  /** The length that looks one pixel long at a point. */
  pixelAt(point: Vec3): number {
    return this.pixelM * this.sight.subVectors(point, this.camera.position).length()
  }

  line(from: Vec3, to: Vec3, pen: Pen, opacity = pen.opacity ?? 1): void {
    if (this.segments === MAX_SEGMENTS) return
    const halfWidthM = (this.pixelAt(from) * pen.widthPx) / 2
    const side = this.direction.subVectors(to, from).cross(this.sight).setLength(halfWidthM)
    const { r, g, b } = colourOf(pen.colour)
    for (let corner = 0; corner < 4; corner++) {
      const { x, y, z } = corner < 2 ? from : to
      const sign = corner % 2 === 0 ? 1 : -1
      const vertex = this.segments * 4 + corner
      this.positions.setXYZ(vertex, x + side.x * sign, y + side.y * sign, z + side.z * sign)
      this.colours.setXYZW(vertex, r, g, b, opacity)
    }
    this.segments++
  }

  path(points: readonly Vec3[], pen: Pen): void {
    let previous: Vec3 | undefined
    for (const point of points) {
      if (previous) this.line(previous, point, pen)
      previous = point
    }
  }

  /** A circle that lies flat, or one that faces the camera and so outlines a sphere. */
  circle(centre: Vec3, radiusM: number, lie: 'flat' | 'facing', pen: Pen): void {
    const [u, v] = lie === 'flat' ? [X_AXIS, Z_AXIS] : [this.right, this.up]
    const points = Array.from({ length: CIRCLE_SEGMENTS + 1 }, (_, index) => {
      const angle = (index / CIRCLE_SEGMENTS) * 2 * Math.PI
      const point = new Vector3().copy(centre).addScaledVector(u, Math.cos(angle) * radiusM)
      return point.addScaledVector(v, Math.sin(angle) * radiusM)
    })
    this.path(points, pen)
  }

  end(): void {
    this.object.visible = this.segments > 0
    this.object.geometry.setDrawRange(0, this.segments * 6)
    for (const attribute of [this.positions, this.colours]) {
      attribute.clearUpdateRanges()
      attribute.addUpdateRange(0, this.segments * 4 * attribute.itemSize)
      attribute.needsUpdate = true
    }
  }
}

function dynamicAttribute(itemSize: number): BufferAttribute {
  return new BufferAttribute(new Float32Array(MAX_SEGMENTS * 4 * itemSize), itemSize).setUsage(
    DynamicDrawUsage,
  )
}

function quadIndices(): BufferAttribute {
  const corners = [0, 1, 2, 2, 1, 3]
  const indices = new Uint16Array(MAX_SEGMENTS * 6)
  for (let quad = 0; quad < MAX_SEGMENTS; quad++) {
    for (const [index, corner] of corners.entries()) indices[quad * 6 + index] = quad * 4 + corner
  }
  return new BufferAttribute(indices, 1)
}
