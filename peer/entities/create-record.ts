import { DEFAULT_KIND } from '../../protocol/entity-messages.js'
import { MAX_KEEP_MS, MAX_KIND_LENGTH } from '../../protocol/limits.js'
import { checkBoolean, numberCheck, text } from '../api/check.js'
import { MOVE_OPTIONS, unknownOptions } from '../api/check-sample.js'
import type { EntityId, SpawnOptions } from '../api/entity.js'
import { EntityRecord, type EntitySet } from './entity.js'
import { changeFields, copyOwnFields, NO_FIELDS } from './fields.js'
import { ENTITY_CHECKS, pickSettings } from './settings.js'

const checkKeepTime = numberCheck(
  `a number of milliseconds from 0 to ${MAX_KEEP_MS}`,
  (ms) => ms >= 0 && ms <= MAX_KEEP_MS,
)

const SPAWN_OPTIONS = [
  ...MOVE_OPTIONS,
  'kind',
  'fields',
  'coast',
  'persistent',
  'transferable',
  'keepForMs',
  'parent',
  ...Object.keys(ENTITY_CHECKS),
]

/** Checks what a user passed to `spawn` or `declare`, and makes an entity of it that is not listed yet. */
export function createRecord(set: EntitySet, id: EntityId, options: SpawnOptions): EntityRecord {
  const { kind = DEFAULT_KIND, persistent = false, coast = false, keepForMs } = options
  text(1, MAX_KIND_LENGTH)('kind', kind)
  checkBoolean('persistent', persistent)
  checkBoolean('coast', coast)
  const fields = changeFields(
    NO_FIELDS,
    copyOwnFields(options.fields ?? {}),
    set.context.settings.schemaOf(kind),
  )
  const warning = unknownOptions('spawn', options, SPAWN_OPTIONS)
  if (warning) set.context.events.warnOnce(warning)
  const settings = pickSettings(options)
  const { transferable = set.context.settings.isTransferable(kind, settings) } = options
  checkBoolean('transferable', transferable)
  if (keepForMs !== undefined) checkKeepTime('keepForMs', keepForMs)
  const identity = {
    id,
    kind,
    persistent: persistent || keepForMs !== undefined,
    outlivesWait: persistent,
    keepForMs,
    transferable,
  }
  const entity = new EntityRecord(set, identity, fields, settings)
  if (options.parent !== undefined) entity.setParentId(set.tree.check(undefined, options.parent))
  if (set.context.settings.channelsOf(kind)) entity.openChannels()
  for (const [name, value] of Object.entries(entity.checkChannels(options) ?? {}))
    entity.openChannels().set(name, value)
  return entity
}
