// Saves of version 1, which release 0.2.0 wrote. They have no id and no receipts, and all count as one world.
import * as z from 'zod/mini'
import { key, TICK_MS } from '../../../protocol/acts.js'
import { fieldsSchema } from '../../../protocol/entity-state.js'
import { isJson, type Json } from '../../../protocol/json.js'
import { channelValuesSchema } from '../../../protocol/pdu-channels.js'
import { playerIdSchema } from '../../../protocol/players.js'
import { quaternion, vector } from '../../../protocol/pose-schemas.js'
import { type SavedRoomContent, savedTimeSchema as time } from '../../../protocol/saved-room.js'
import { nodeIdSchema } from '../../../protocol/signaling.js'
import { objectSchema } from '../../../protocol/world.js'
import { OBJECT_PREFIX } from '../../entities/attachment.js'
import { allStamped, knownAt } from '../../entities/stamps.js'
import { createTables, listTables } from '../tables.js'

const WORLD_ID = 'version-1'
/** Stands for the nodes that owned its entities, which it does not name. */
const NOBODY = '0'

const json = z.custom<Json>((value) => isJson(value))
const author = { nodeId: nodeIdSchema, playerId: playerIdSchema }

export const version1Schema = z.object({
  timeMs: time,
  unitsPerMetre: z.number(),
  states: z.array(z.object({ name: key, value: json })),
  claims: z.array(z.object({ key, ...author, untilMs: z.optional(z.number()) })),
  objects: z.array(z.extend(objectSchema, { key })),
  scheduled: z.array(
    z.object({
      type: key,
      atMs: z.number(),
      source: z.optional(key),
      target: z.optional(key),
      data: json,
      ...author,
    }),
  ),
  entities: z.array(
    z.object({
      id: key,
      kind: z.string(),
      parentId: z.optional(z.string()),
      position: vector,
      orientation: quaternion,
      velocity: vector,
      angularVelocity: vector,
      fields: fieldsSchema,
      channels: channelValuesSchema,
      scale: vector,
      preset: z.optional(z.string()),
      persistent: z.boolean(),
      transferable: z.boolean(),
      keep: z.optional(z.object({ ...author, forMs: time, untilMs: time })),
    }),
  ),
  despawned: z.array(key),
})

export function fromVersion1(saved: z.infer<typeof version1Schema>): SavedRoomContent {
  const { timeMs, unitsPerMetre } = saved
  const tables = createTables()
  tables.head = { ...tables.head, id: WORLD_ID, events: saved.scheduled.length }
  const world = listTables(tables)
  // As if an act had run on every tick, so that a later save contains an earlier one.
  world.receipts.push([NOBODY, { ran: [[1, 1 + Math.floor(timeMs / TICK_MS)]], refused: [], atMs: timeMs }])
  const stamps = knownAt(allStamped(0), 0, timeMs, timeMs)
  for (const { name, value } of saved.states)
    world.states.push([name, { text: JSON.stringify(value), ran: 0 }])
  for (const { key, nodeId, playerId, untilMs } of saved.claims)
    world.claims.push([key, { from: nodeId, player: playerId, grant: WORLD_ID, untilMs }])
  for (const { key, ...object } of saved.objects) world.objects.push([key, object])
  for (const [number, { nodeId, playerId, ...event }] of saved.scheduled.entries())
    world.schedule.push([
      `${NOBODY}.${number}`,
      { ...event, from: nodeId, player: playerId, orderedAtMs: timeMs, number },
    ])

  const parents = new Set([
    ...saved.objects.map(({ key }) => OBJECT_PREFIX + key),
    ...saved.entities.map(({ id }) => id),
  ])
  for (const {
    id,
    kind,
    parentId,
    fields,
    channels,
    scale,
    preset,
    persistent,
    transferable,
    keep,
    ...pose
  } of saved.entities) {
    if (parentId !== undefined && !parents.has(parentId))
      throw new Error(`entity ${id} of kind "${kind}": its parent is missing`)
    const terms = {
      persistent: persistent || undefined,
      keepForMs: keep?.forMs,
      untransferable: !transferable || undefined,
    }
    const wait = keep && {
      owner: keep.nodeId,
      player: keep.playerId,
      away: 'parked' as const,
      untilMs: keep.untilMs,
    }
    world.rows.push([id, { ...terms, epoch: 0, owner: NOBODY, away: 'orphaned', ...wait }])
    const isScaled = Object.values(scale).some((factor) => factor !== 1)
    const all = {
      ...channels,
      ...(isScaled && { 'scale.x': scale.x, 'scale.y': scale.y, 'scale.z': scale.z }),
    }
    const place = { ...pose, parent: parentId, atMs: timeMs }
    world.values.push([id, { id, kind, preset, ...terms, fields, channels: all, place, stamps }])
  }
  for (const id of saved.despawned) world.rows.push([id, { owner: NOBODY, epoch: 0, away: 'ended' }])
  return { format: 'reckon-mesh-room', version: 2, worldId: WORLD_ID, timeMs, unitsPerMetre, world }
}
