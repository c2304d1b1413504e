// A save is checked whole before anything is done with it, so that one which cannot open changes nothing.
import type * as z from 'zod/mini'
import { MAX_STATE_BYTES } from '../../../protocol/acts.js'
import { DEFAULT_KIND } from '../../../protocol/entity-messages.js'
import {
  MAX_SAVED_ROOM_LENGTH,
  SAVED_ROOM_FORMAT,
  SAVED_ROOM_VERSION,
  type SavedRoomContent,
  savedRoomSchema,
} from '../../../protocol/saved-room.js'
import type { Copy, WorldData } from '../../../protocol/world.js'
import { checkSample } from '../../api/check-sample.js'
import { ReckonError } from '../../api/error.js'
import { ChannelValues } from '../../entities/channels.js'
import { changeFields, NO_FIELDS } from '../../entities/fields.js'
import type { SettingsBook } from '../../entities/settings.js'
import { toJsonText } from '../arguments.js'
import { fromVersion1, version1Schema } from './version-1.js'

/** `action` completes "cannot …". */
export function readSave(given: unknown, book: SettingsBook, action: string): Copy {
  try {
    const { timeMs, unitsPerMetre, world } = parse(
      typeof given === 'string' ? given : (JSON.stringify(given) ?? ''),
    )
    if (unitsPerMetre !== book.metre)
      throw new Error(`it was saved with unitsPerMetre ${unitsPerMetre}, and this room has ${book.metre}`)
    if (!world.head.id) throw new Error('it is damaged at "world.head.id"')
    for (const [name, { text }] of world.states)
      toJsonText(`the state "${name}"`, parseJson(text), MAX_STATE_BYTES)
    checkEntities(world, book)
    return { world, timeMs, isSave: true }
  } catch (cause) {
    throw new ReckonError('invalid-argument', `cannot ${action}: ${(cause as Error).message}`, { cause })
  }
}

function parse(text: string): SavedRoomContent {
  if (text.length > MAX_SAVED_ROOM_LENGTH)
    throw new Error(`it has ${text.length} characters, and a saved room has at most ${MAX_SAVED_ROOM_LENGTH}`)
  const content = parseJson(text) as { format?: unknown; version?: unknown } | null
  if (content?.format !== SAVED_ROOM_FORMAT)
    throw new Error(`it is not what room.save gives, which has the format "${SAVED_ROOM_FORMAT}"`)
  if (typeof content.version === 'number' && content.version > SAVED_ROOM_VERSION)
    throw new Error(
      `it has version ${content.version}, and this release reads ${SAVED_ROOM_VERSION}; update reckon-mesh`,
    )
  return check(
    savedRoomSchema,
    content.version === 1 ? fromVersion1(check(version1Schema, content)) : content,
  )
}

function parseJson(text: string): unknown {
  try {
    // An editor may have put a byte order mark first, which counts as white space.
    return JSON.parse(text.trim())
  } catch (cause) {
    throw new Error(`it is not JSON, or was cut short (${(cause as Error).message})`)
  }
}

function check<Value>(schema: z.ZodMiniType<Value>, content: unknown): Value {
  const parsed = schema.safeParse(content)
  if (!parsed.success) throw new Error(`it is damaged at "${parsed.error.issues[0]?.path.join('.')}"`)
  return parsed.data
}

function checkEntities({ rows, values }: WorldData, book: SettingsBook): void {
  const seen = new Set<string>()
  for (const [
    id,
    { id: ownId, kind = DEFAULT_KIND, fields = {}, given = fields, channels = {}, place },
  ] of values) {
    try {
      if (seen.has(id) || id !== ownId) throw new Error('it is there twice')
      seen.add(id)
      checkSample(place)
      changeFields(NO_FIELDS, given, book.schemaOf(kind))
      const problem = new ChannelValues(book.channelsOf(kind)).problemWith(channels)
      if (problem) throw problem
    } catch (cause) {
      throw new Error(`entity ${id} of kind "${kind}": ${(cause as Error).message}`)
    }
  }
  for (const [id, { away }] of rows)
    if (away !== 'ended' && !seen.has(id)) throw new Error(`entity ${id} has no values`)
}
