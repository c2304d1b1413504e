import type { EntityId, SpawnOptions } from '../api/entity.js'
import type { AnyEntity } from '../api/world.js'

/** What the rules need of this node's entities. */
export interface Entities {
  /** Also those that are held and not shown. */
  get(id: EntityId): AnyEntity | undefined
  all(): Iterable<AnyEntity>
  spawn(options: SpawnOptions): AnyEntity
  declare(key: string, options: SpawnOptions): AnyEntity
  ownerChanged(id: EntityId): void
  retire(id: EntityId): void
}
