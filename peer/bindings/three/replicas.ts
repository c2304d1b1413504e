import type { EntityId } from '../../api/entity.js'
import type { EntityOf, Kinds } from '../../api/kinds.js'
import type { Room } from '../../api/room.js'
import { type BindOptions, bindObject, checkBindOptions } from './object.js'
import type { Object3DLike } from './transform.js'

/**
 * Keeps a bound object in `scene` for every replica, from its spawn or entry to its despawn or exit.
 * `create` may return nothing to skip a replica; `dispose` frees what `create` made. The returned function
 * removes them all.
 */
export function bindReplicas<K extends Kinds, Drawn extends Object3DLike>(
  room: Room<K>,
  scene: Object3DLike,
  create: (replica: EntityOf<K>) => Drawn | undefined,
  dispose?: (object: Drawn, replica: EntityOf<K>) => void,
  options: BindOptions = {},
): () => void {
  checkBindOptions(options)
  const removers = new Map<EntityId, () => void>()

  const add = (replica: EntityOf<K>): void => {
    if (removers.has(replica.id)) return
    const object = create(replica)
    if (!object) return
    scene.add(object)
    const unbind = bindObject(object, replica, options)
    removers.set(replica.id, () => {
      removers.delete(replica.id)
      unbind()
      object.removeFromParent()
      dispose?.(object, replica)
    })
  }
  const remove = (replica: EntityOf<K>): void => removers.get(replica.id)?.()

  const subscriptions = [
    room.on('spawn', add),
    room.on('enter', add),
    room.on('despawn', remove),
    room.on('exit', remove),
  ]
  return () => {
    for (const unsubscribe of subscriptions.splice(0)) unsubscribe()
    for (const removeOne of removers.values()) removeOne()
  }
}
