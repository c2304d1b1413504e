import type { Quat, Vec3 } from 'reckon-mesh'
import {
  type BufferGeometry,
  Color,
  DynamicDrawUsage,
  InstancedMesh,
  type Material,
  Matrix4,
  Quaternion,
  Vector3,
} from 'three'
import { colourOf } from './colour-cache.js'

const UPRIGHT: Quat = { x: 0, y: 0, z: 0, w: 1 }

/** Copies of one shape, drawn in one call and listed afresh each frame. Those past its capacity are left out. */
export class Batch {
  readonly object: InstancedMesh
  private readonly matrix = new Matrix4()
  private readonly position = new Vector3()
  private readonly rotation = new Quaternion()
  private readonly scale = new Vector3()

  constructor(
    geometry: BufferGeometry,
    material: Material,
    private readonly capacity: number,
  ) {
    this.object = new InstancedMesh(geometry, material, capacity)
    this.object.instanceMatrix.setUsage(DynamicDrawUsage)
    this.object.setColorAt(0, new Color())
    this.object.frustumCulled = false
    this.clear()
  }

  clear(): void {
    this.object.count = 0
    this.object.visible = false
  }

  add(position: Vec3, colour: string, size: number | Vec3 = 1, { x, y, z, w }: Quat = UPRIGHT): void {
    const { object } = this
    if (object.count === this.capacity) return
    if (typeof size === 'number') this.scale.setScalar(size)
    else this.scale.copy(size)
    this.matrix.compose(this.position.copy(position), this.rotation.set(x, y, z, w), this.scale)
    object.setMatrixAt(object.count, this.matrix)
    object.setColorAt(object.count, colourOf(colour))
    object.count++
    object.visible = true
    object.instanceMatrix.needsUpdate = true
    if (object.instanceColor) object.instanceColor.needsUpdate = true
  }
}
