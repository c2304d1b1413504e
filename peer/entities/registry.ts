import type { EntityId } from '../api/entity.js'
import type { EntityContext } from './context.js'
import type { Handle } from './handle.js'
import { Painter } from './replica/painter.js'

const MAX_REMEMBERED_EXITS = 4096

/** Which entities this node holds and shows, and the events that say so. */
export class Registry {
  /** Also those that are held for the ledger and not shown. */
  readonly all = new Map<EntityId, Handle>()
  readonly replicas = new Map<EntityId, Handle>()
  readonly owned = new Map<EntityId, Handle>()
  readonly painter = new Painter()
  /** A user who kept the handle of a replica that left the radius gets the same one when it returns. */
  private readonly exited = new Map<EntityId, WeakRef<Handle>>()

  constructor(private readonly context: EntityContext) {}

  takeExited(id: EntityId): Handle | undefined {
    const entity = this.exited.get(id)?.deref()
    this.exited.delete(id)
    return entity
  }

  /** Lists it under its present owner. */
  file(entity: Handle): void {
    const { id } = entity
    this.all.set(id, entity)
    this.owned.delete(id)
    this.replicas.delete(id)
    this.painter.list(entity, entity.present ? entity.track : undefined)
    if (!entity.present) return
    const list = entity.publication ? this.owned : this.replicas
    list.set(id, entity)
    entity.wasReplica ||= list === this.replicas
  }

  show(entity: Handle, event: 'spawn' | 'enter'): void {
    if (entity.present) return
    entity.present = true
    entity.wasReplica = true
    entity.track?.update(this.context.mesh.roomNow())
    this.file(entity)
    this.context.events.emit(event, entity)
  }

  hide(entity: Handle): void {
    if (!entity.present) return
    entity.present = false
    this.file(entity)
    this.context.events.emit('exit', entity)
  }

  setFrozen(entity: Handle, frozen: boolean): void {
    if (entity.frozen === frozen) return
    entity.frozen = frozen
    const roomMs = this.context.mesh.roomNow()
    if (frozen) entity.track?.freeze(roomMs)
    else entity.track?.thaw(roomMs)
    if (entity.present) this.context.events.emit('freeze', entity)
  }

  remove(entity: Handle, event: 'despawn' | 'exit'): void {
    if (this.all.get(entity.id) !== entity) return
    const wasPresent = entity.present
    entity.present = false
    this.file(entity)
    this.all.delete(entity.id)
    if (event === 'exit') this.rememberExit(entity)
    this.context.hooks.removed?.(entity)
    if (entity.wasReplica && (wasPresent || event === 'despawn')) this.context.events.emit(event, entity)
  }

  private rememberExit(entity: Handle): void {
    this.exited.set(entity.id, new WeakRef(entity))
    const [oldest] = this.exited.keys()
    if (oldest !== undefined && this.exited.size > MAX_REMEMBERED_EXITS) this.exited.delete(oldest)
  }
}
