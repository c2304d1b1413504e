import { type ColorRepresentation, GreaterDepth, Mesh, MeshBasicMaterial, type Object3D } from 'three'

/** Silhouettes are drawn after the scenery and before all else, so that only the scenery brings one out. */
export const SCENERY_ORDER = -2
const SILHOUETTE_ORDER = -1

/** Shows a model as a flat shape wherever a tree or a wall hides it. Returns the material, to be disposed of. */
export function addSilhouette(model: Object3D, color: ColorRepresentation): MeshBasicMaterial {
  const material = new MeshBasicMaterial({ color, depthFunc: GreaterDepth, depthWrite: false })
  const parts: Mesh[] = []
  model.traverse((part) => part instanceof Mesh && parts.push(part))
  for (const part of parts) {
    const silhouette = new Mesh(part.geometry, material)
    silhouette.renderOrder = SILHOUETTE_ORDER
    part.add(silhouette)
  }
  return material
}
