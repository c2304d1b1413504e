import { invalid } from '../../api/check.js'
import type { AnyEntity } from '../../api/world.js'

/** The loops that can move an object: animation frames, and the room's ticker. */
export type Loop = 'frame' | 'step'

/** Something of three.js's that is kept together with an entity, in whichever direction its owner calls for. */
export interface Binding {
  /** While the entity is mine. It is called twice for each time, and `isFinal` when the user's code has run. */
  publish(loop: Loop, timeMs: number, isFinal: boolean): void
  /** In each frame while the entity is not mine. */
  follow(): void
  /** The entity has become mine. A hidden tab has had no frame in which to follow it up to here. */
  take(): void
  end(): void
}

export function checkBoundEntity(entity: AnyEntity): void {
  if (!entity?.room) throw invalid('entity', 'an entity or a replica of a room', entity)
}

/** Runs a binding until its entity despawns, or the returned function is called. */
export function runBinding(entity: AnyEntity, binding: Binding): () => void {
  const { room } = entity
  let isBound = true

  const synchronise = (loop: Loop, timeMs: number): void => {
    if (!entity.isMine) {
      if (loop === 'frame') binding.follow()
    } else if (entity.present) {
      binding.publish(loop, timeMs, false)
      // The object may be moved later in this same frame, and that pose belongs to this time too.
      Promise.resolve().then(() => isBound && entity.isMine && binding.publish(loop, timeMs, true))
    } else {
      unbind()
    }
  }

  const subscriptions = [
    room.on('update', (timeMs) => synchronise('frame', timeMs)),
    room.on('step', (timeMs) => synchronise('step', timeMs)),
    room.on('owner', ({ id }) => {
      if (id === entity.id && entity.isMine) binding.take()
    }),
    room.on('despawn', ({ id }) => {
      if (id === entity.id) unbind()
    }),
  ]

  function unbind(): void {
    if (!isBound) return
    isBound = false
    for (const unsubscribe of subscriptions) unsubscribe()
    binding.end()
  }

  if (!entity.isMine) binding.follow()
  return unbind
}
