import { MAX_STATE_BYTES, TICK_MS } from '../../protocol/ledger.js'
import { MAX_ATTACHMENT_DEPTH } from '../../protocol/limits.js'
import {
  MAX_SAVED_ROOM_LENGTH,
  SAVED_ROOM_FORMAT,
  SAVED_ROOM_VERSION,
  type SavedEntity,
  type SavedRoomContent,
  savedRoomSchema,
} from '../../protocol/saved-room.js'
import { checkSample } from '../api/check-sample.js'
import type { SpawnOptions } from '../api/entity.js'
import { ReckonError } from '../api/error.js'
import type { RoomOptions } from '../api/options.js'
import { OBJECT_PREFIX } from '../entities/attachment.js'
import { ChannelValues } from '../entities/channels.js'
import { checkKeepTime } from '../entities/custody.js'
import type { Entities } from '../entities/entities.js'
import { changeFields, NO_FIELDS } from '../entities/fields.js'
import { type SettingsBook, toPreset } from '../entities/settings.js'
import { toJsonText } from '../ledger/arguments.js'
import { GONE, writeOwner } from '../ledger/rules/owners.js'
import { createTables, saveTables } from '../ledger/tables.js'
import type { World } from '../ledger/world.js'

/** Checks all of the `restore` option before anything connects, so that a save which cannot open founds nothing. */
export function readSavedRoom(
  { restore, role }: RoomOptions,
  book: SettingsBook,
): SavedRoomContent | undefined {
  if (restore === undefined) return undefined
  try {
    if (role === 'spectator') throw new Error('a spectator cannot restore a room')
    const saved = parse(typeof restore === 'string' ? restore : JSON.stringify(restore))
    if (saved.unitsPerMetre !== book.metre)
      throw new Error(
        `it was saved with unitsPerMetre ${saved.unitsPerMetre}, and this room has ${book.metre}`,
      )
    for (const { name, value } of saved.states) toJsonText(`the state "${name}"`, value, MAX_STATE_BYTES)
    checkEntities(saved, book)
    return saved
  } catch (cause) {
    throw new ReckonError('invalid-argument', `cannot restore the room: ${(cause as Error).message}`, {
      cause,
    })
  }
}

function parse(text: string): SavedRoomContent {
  if (text.length > MAX_SAVED_ROOM_LENGTH)
    throw new Error(`it has ${text.length} characters, and a saved room has at most ${MAX_SAVED_ROOM_LENGTH}`)
  let content: { format?: unknown; version?: unknown } | null
  try {
    // An editor may have put a byte order mark first, which counts as white space.
    content = JSON.parse(text.trim())
  } catch (cause) {
    throw new Error(`it is not JSON, or was cut short (${(cause as Error).message})`)
  }
  if (content?.format !== SAVED_ROOM_FORMAT)
    throw new Error(`it is not what room.save gives, which has the format "${SAVED_ROOM_FORMAT}"`)
  if (typeof content.version === 'number' && content.version > SAVED_ROOM_VERSION)
    throw new Error(
      `it has version ${content.version}, and this release reads ${SAVED_ROOM_VERSION}; update reckon-mesh`,
    )
  const parsed = savedRoomSchema.safeParse(content)
  if (!parsed.success) throw new Error(`it is damaged at "${parsed.error.issues[0]?.path.join('.')}"`)
  return parsed.data
}

function checkEntities({ entities, objects }: SavedRoomContent, book: SettingsBook): void {
  const depths = new Map(objects.map(({ key }) => [OBJECT_PREFIX + key, 0]))
  for (const entity of entities) {
    const { id, kind, parentId, fields, keep } = entity
    try {
      const depth = parentId === undefined ? 0 : (depths.get(parentId) ?? Infinity) + 1
      if (depths.has(id)) throw new Error('it is there twice')
      if (depth > MAX_ATTACHMENT_DEPTH) throw new Error('its parent is missing, or too deep')
      depths.set(id, depth)
      if (keep) checkKeepTime('keep.forMs', keep.forMs)
      changeFields(NO_FIELDS, fields, book.schemaOf(kind))
      new ChannelValues(book.channelsOf(kind)).check(checkSample(optionsOf(entity)))
    } catch (cause) {
      throw new Error(`entity ${id} of kind "${kind}": ${(cause as Error).message}`)
    }
  }
}

/** For the node that has just founded the room, and whose clock has been set to the save's. */
export function restoreRoom(saved: SavedRoomContent, world: World, entities: Entities): void {
  const { service: ledger } = world
  const tables = createTables()
  // Claims and scheduled events are known by the entries that made them, so each stands for one.
  let index = 1
  for (const { name, value } of saved.states) tables.seeds.set(name, JSON.stringify(value))
  for (const { key, nodeId, playerId, untilMs } of saved.claims)
    tables.claims.set(key, { holder: nodeId, player: playerId, grant: index++, untilMs })
  for (const { key, ...object } of saved.objects) tables.objects.set(key, object)
  for (const { nodeId, playerId, ...event } of saved.scheduled)
    tables.schedule.set(String(index++), {
      ...event,
      from: nodeId,
      player: playerId,
      orderedAtMs: saved.timeMs,
    })
  for (const { id } of saved.entities)
    writeOwner(tables, id, { ownerId: ledger.mesh.id, epoch: 1, locked: false, isAdopted: true })
  for (const id of saved.despawned) writeOwner(tables, id, GONE)

  ledger.joinedAtMs = saved.timeMs
  const tick = Math.floor(saved.timeMs / TICK_MS)
  ledger.install({ index, tick, epochStarts: [[1, 1]], tables: saveTables(tables), missed: [] })
  // Objects are shown on a tick, and entities may ride on them.
  while (ledger.runNextTick());
  for (const entity of saved.entities) {
    const { id, parentId, keep } = entity
    const waiting = keep && {
      ownerId: keep.nodeId,
      playerId: keep.playerId,
      untilMs: ledger.mesh.localNow() + keep.untilMs - saved.timeMs,
    }
    if (!saved.despawned.includes(id)) entities.restore(id, optionsOf(entity), parentId, waiting)
  }
}

function optionsOf({ id, parentId, keep, preset, scale, channels, ...options }: SavedEntity): SpawnOptions {
  const isScaled = Object.values(scale).some((factor) => factor !== 1)
  return {
    ...options,
    keepForMs: keep?.forMs,
    preset: toPreset(preset),
    scale: isScaled ? scale : undefined,
    channels: Object.keys(channels).length > 0 ? channels : undefined,
  }
}
