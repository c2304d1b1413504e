import { copyJson } from '../../protocol/json.js'
import type { TableRows } from '../../protocol/ledger-operations.js'
import { MAX_ENTITIES_PER_NODE } from '../../protocol/limits.js'
import {
  MAX_SAVED_ROOM_LENGTH,
  SAVED_ROOM_FORMAT,
  SAVED_ROOM_VERSION,
  type SavedEntity,
  type SavedRoom,
  type SavedRoomContent,
} from '../../protocol/saved-room.js'
import { ReckonError } from '../api/error.js'
import type { RequestOptions } from '../api/world.js'
import { OBJECT_PREFIX } from '../entities/attachment.js'
import { isSceneObject } from '../entities/context.js'
import type { Entities } from '../entities/entities.js'
import type { EntityRecord } from '../entities/entity.js'
import { checkOptions } from '../ledger/arguments.js'
import { isGone } from '../ledger/rules/owners.js'
import type { World } from '../ledger/world.js'
import { copyPose, createPose } from '../motion/pose.js'

interface Cut {
  index: number
  tables: TableRows
  timeMs: number
  entities: SavedEntity[]
  /** False while a peer's entities or a shared state are still on their way to this node. */
  isWhole: boolean
}

/**
 * An entry of the ledger that changes nothing marks the cut. The tables are read as it becomes final, and the shared
 * states on its tick, so both hold exactly the entries before it.
 */
export function saveRoom(world: World, entities: Entities, options: RequestOptions): Promise<SavedRoom> {
  checkOptions(options)
  const { service: ledger } = world
  let cut: Cut
  const settle = (): void => {
    const timeMs = Math.round(ledger.mesh.roomNow())
    const tables = ledger.saveTables()
    cut = {
      index: ledger.log.final,
      tables,
      timeMs,
      entities: saveEntities(entities, tables, timeMs),
      isWhole: entities.hasHeardAll(),
    }
  }
  const read = (): SavedRoom | ReckonError | undefined => {
    const states = cut.tables.seeds.map(([name, text]) => ({ name, value: JSON.parse(text) }))
    for (const [name] of cut.tables.keepers) {
      const copy = world.states.copyOf(name)
      if (!copy)
        return new ReckonError(
          'invalid-argument',
          `cannot save the state "${name}" until this node shares it`,
        )
      // A state that has just arrived may be as of a later entry.
      cut.isWhole &&= copy.ready && copy.index <= cut.index
      states.push({ name, value: copy.value })
    }
    return cut.isWhole ? write(cut, states, entities.context.settings.metre) : undefined
  }
  return ledger.request(options, { operation: { op: 'pass' }, onTick: true, settle, read }).then((saved) => {
    if (saved instanceof ReckonError) throw saved
    return saved ?? saveRoom(world, entities, options)
  })
}

function write(
  { tables, timeMs, entities }: Cut,
  states: SavedRoomContent['states'],
  unitsPerMetre: number,
): SavedRoom | ReckonError {
  const content: SavedRoomContent = {
    format: SAVED_ROOM_FORMAT,
    version: SAVED_ROOM_VERSION,
    timeMs,
    unitsPerMetre,
    states,
    // Every node will have left by the time that the room is restored.
    claims: tables.claims
      .filter(([, { lapses }]) => !lapses)
      .map(([key, { holder, player = holder, untilMs }]) => ({
        key,
        nodeId: holder,
        playerId: player,
        untilMs,
      })),
    objects: tables.objects.map(([key, object]) => ({ key, ...object })),
    scheduled: tables.schedule
      .filter(([, { atMs }]) => atMs > timeMs)
      .map(([, { from, player = from, orderedAtMs, ...event }]) => ({
        ...event,
        nodeId: from,
        playerId: player,
      })),
    entities,
    despawned: tables.owners.filter(([id, owner]) => isSceneObject(id) && isGone(owner)).map(([id]) => id),
  }
  const text = JSON.stringify(content)
  if (text.length <= MAX_SAVED_ROOM_LENGTH && entities.length <= MAX_ENTITIES_PER_NODE)
    return JSON.parse(text)
  const limits = `${MAX_SAVED_ROOM_LENGTH} characters and ${MAX_ENTITIES_PER_NODE} entities`
  return new ReckonError(
    'limit-exceeded',
    `a saved room may have ${limits}, got ${text.length} and ${entities.length}`,
  )
}

/** Parents come before their children. */
function saveEntities(entities: Entities, { objects }: TableRows, timeMs: number): SavedEntity[] {
  const saved = new Map<string, SavedEntity>()
  const objectIds = new Set(objects.map(([key]) => OBJECT_PREFIX + key))
  const add = (entity: EntityRecord | undefined): void => {
    if (!entity?.persistent || saved.has(entity.id) || entities.context.ledger().refuses(entity.id)) return
    const { parentId = '' } = entity
    if (entity.attachment?.parent) add(entities.all.get(parentId))
    saved.set(entity.id, saveEntity(entity, saved.has(parentId) || objectIds.has(parentId), timeMs))
  }
  for (const entity of entities.all.values()) add(entity)
  return [...saved.values()]
}

function saveEntity(entity: EntityRecord, keepsParent: boolean, timeMs: number): SavedEntity {
  const { id, kind, fields, transferable, keepForMs: forMs, handle, waiting } = entity
  const worldPose = entity.worldPose()
  const { ownerId: nodeId, playerId } = handle
  const leftMs = waiting && Math.ceil(waiting.untilMs - entity.set.context.mesh.localNow())
  return {
    id,
    kind,
    parentId: keepsParent ? entity.parentId : undefined,
    ...copyPose(createPose(), keepsParent ? entity.localPose : worldPose),
    fields: copyJson(fields.given ?? fields.values) as SavedEntity['fields'],
    channels: { ...handle.channels },
    scale: { ...handle.scale },
    preset: entity.settings.namedPreset,
    persistent: entity.outlivesWait,
    transferable,
    keep:
      forMs === undefined || !nodeId
        ? undefined
        : { nodeId, playerId, forMs, untilMs: timeMs + (leftMs ?? forMs) },
  }
}
