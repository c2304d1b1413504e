import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { invalid } from '../api/check.js'
import type { Entity, EntityId } from '../api/entity.js'
import type { EntityOf, Kinds } from '../api/kinds.js'
import type { Room } from '../api/room.js'
import type { Loop } from './three/binding.js'
import { PoseWatcher } from './three/pose-watcher.js'

export { bindMixer, type ClipLike, type MixerLike } from './three/mixer.js'

/** The part of three.js's `Vector3` that the binding uses. */
interface Vector3Like extends Vec3 {
  clone(): Vector3Like
  copy(vector: Vec3): unknown
}

/** The part of three.js's `Quaternion` that the binding uses. */
interface QuaternionLike extends Quat {
  clone(): QuaternionLike
  set(x: number, y: number, z: number, w: number): unknown
  invert(): QuaternionLike
  premultiply(quaternion: QuaternionLike): unknown
}

/** The part of three.js's `Object3D` that the binding uses. Any `Object3D` fits. */
export interface Object3DLike {
  readonly position: Vector3Like
  readonly quaternion: QuaternionLike
  readonly parent: Object3DLike | null
  getWorldPosition(target: Vector3Like): Vector3Like
  getWorldQuaternion(target: QuaternionLike): QuaternionLike
  worldToLocal(vector: Vector3Like): unknown
  add(object: Object3DLike): unknown
  removeFromParent(): unknown
}

/**
 * Keeps an object and an entity together, in world coordinates. While this node owns the entity, the
 * object's motion is published, whether it is moved in frames or in `room.onStep`. While it does not, each
 * `room.update()` places the object. The binding ends when the entity despawns, or when the returned
 * function is called.
 */
export function bindObject(object: Object3DLike, entity: Entity<string, unknown>): () => void {
  if (typeof object?.getWorldPosition !== 'function') throw invalid('object', 'a three.js Object3D', object)
  if (!entity?.room) throw invalid('entity', 'an entity or a replica of a room', entity)
  const { room } = entity
  const position = object.position.clone()
  const orientation = object.quaternion.clone()
  const watcher = new PoseWatcher()
  let bound = true

  const follow = (): void => {
    object.position.copy(entity.position)
    const { x, y, z, w } = entity.orientation
    object.quaternion.set(x, y, z, w)
    if (!object.parent) return
    object.parent.worldToLocal(object.position)
    object.quaternion.premultiply(object.parent.getWorldQuaternion(orientation).invert())
  }

  const publish = (loop: Loop, timeMs: number, final: boolean): void => {
    if (!bound || !entity.isMine) return
    object.getWorldPosition(position)
    object.getWorldQuaternion(orientation)
    const moved = watcher.moved(position, orientation, loop, timeMs)
    if (moved || (final && watcher.stopped(loop, timeMs))) entity.move({ position, orientation, timeMs })
  }

  const synchronise = (loop: Loop, timeMs: number): void => {
    if (!entity.isMine) {
      if (loop === 'frame') follow()
    } else if (entity.present) {
      publish(loop, timeMs, false)
      // The object may be moved later in this same frame, and that pose belongs to this time too.
      Promise.resolve().then(() => publish(loop, timeMs, true))
    } else {
      unbind()
    }
  }

  const subscriptions = [
    room.on('update', (timeMs) => synchronise('frame', timeMs)),
    room.on('step', (timeMs) => synchronise('step', timeMs)),
    // A hidden tab has had no frame in which to place the object, and would publish where it last was.
    room.on('owner', ({ id }) => {
      if (id === entity.id && entity.isMine) follow()
    }),
    room.on('despawn', (gone) => {
      if (gone.id === entity.id) unbind()
    }),
  ]

  function unbind(): void {
    bound = false
    for (const unsubscribe of subscriptions.splice(0)) unsubscribe()
  }

  if (!entity.isMine) follow()
  return unbind
}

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
): () => void {
  const removers = new Map<EntityId, () => void>()

  const add = (replica: EntityOf<K>): void => {
    if (removers.has(replica.id)) return
    const object = create(replica)
    if (!object) return
    scene.add(object)
    const unbind = bindObject(object, replica)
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
