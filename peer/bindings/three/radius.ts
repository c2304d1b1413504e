import type { Vec3 } from '../../../protocol/geometry.js'
import { add, distance, length } from '../../motion/vector.js'
import { alongAxes, type Object3DLike, type Transform, worldTransform } from './transform.js'

/** The part of three.js's `Mesh` that tells its size. */
interface MeshLike extends Object3DLike {
  readonly isMesh?: boolean
  readonly geometry?: {
    readonly boundingSphere: { center: Vec3; radius: number } | null
    computeBoundingSphere(): void
  }
}

/**
 * How far an object's visible meshes reach from its origin, in the world's units; 0 if it has none. Lines, points and
 * sprites are left out: a beam or a label may be far larger than the body.
 */
export function radiusOf(object: Object3DLike): number {
  const transform = worldTransform(object)
  return reachFrom(transform.position, object, transform)
}

function reachFrom(origin: Vec3, object: MeshLike, transform: Transform): number {
  let reach = 0
  for (const child of object.children ?? []) {
    if (child.visible) reach = Math.max(reach, reachFrom(origin, child, worldTransform(child, transform)))
  }
  const geometry = object.isMesh ? object.geometry : undefined
  if (geometry?.boundingSphere === null) geometry.computeBoundingSphere()
  const sphere = geometry?.boundingSphere
  if (!sphere) return reach
  const centre = alongAxes(transform.axes, sphere.center)
  const stretch = Math.max(...transform.axes.map(length))
  const own = distance(origin, add(centre, centre, transform.position)) + stretch * sphere.radius
  return own > reach && own < Infinity ? own : reach
}
