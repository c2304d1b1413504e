// What an owner has set on an entity, as it passes to the next owner: fields, channels, scale and parent.
import type { Writes } from '../../protocol/entity-messages.js'
import { MalformedError } from '../../protocol/malformed.js'
import { ReckonError } from '../api/error.js'
import { createQuaternion, normalize } from '../motion/quaternion.js'
import type { EntityRecord } from './entity.js'
import { type FieldState, isSame, salvagePeerFields } from './fields.js'
import { UNSCALED } from './stamps.js'

/** Sets the fields and channels of an entity that is about to be this node's. */
export function adoptValues(entity: EntityRecord, writes: Writes): void {
  const { channels } = writes
  entity.fields = acceptFields(entity, writes) ?? entity.fields
  if (!channels || entity.openChannels().problemWith(channels)) return
  for (const [name, value] of Object.entries({ ...UNSCALED, ...channels }))
    entity.openChannels().set(name, value)
}

/** For an entity that is this node's. It does nothing if the last owner's own messages brought the change. */
export function adoptParent(entity: EntityRecord, { parent, pose }: Writes): void {
  if (parent === entity.parentId) return
  const { tree } = entity.set
  const frame = parent === undefined ? undefined : tree.find(parent)
  // The parent may be gone by now, or have been attached to this entity meanwhile.
  if (parent !== undefined && !(frame && ifValid(() => tree.check(entity, frame.handle)))) return
  entity.reparent(parent)
  if (!pose) return
  const { position, orientation } = pose
  entity.owned?.teleport({ position, orientation: normalize(createQuaternion(), orientation) }, undefined)
}

/** For an entity that is this node's already, so that peers are sent whatever changes. */
export function adoptLate(entity: EntityRecord, writes: Writes): void {
  const { owned, channelValues } = entity
  const fields = acceptFields(entity, writes)
  if (fields && !isSame(fields, entity.fields)) owned?.setFields(fields)

  const now = new Map(Object.entries({ ...UNSCALED, ...channelValues?.all() }))
  const changes = Object.entries(writes.channels ?? {}).filter(([name, value]) => now.get(name) !== value)
  const channels = Object.fromEntries(changes)
  if (changes.length > 0 && !entity.openChannels().problemWith(channels))
    owned?.setChannels(channels, undefined)
  adoptParent(entity, writes)
}

function acceptFields(entity: EntityRecord, { fields, given }: Writes): FieldState | undefined {
  const { settings, events } = entity.set.context
  const schema = settings.schemaOf(entity.kind)
  const accepted = ifValid(() => salvagePeerFields({ values: fields, given }, schema, entity.fields).fields)
  if (accepted && entity.present && !isSame(accepted.values, entity.fields.values))
    events.emit('fields', entity.handle)
  return accepted
}

/** What this node's own user could not set, such as fields that break its schema, is not taken from a release either. */
function ifValid<Value>(check: () => Value): Value | undefined {
  try {
    return check()
  } catch (error) {
    if (error instanceof MalformedError || error instanceof ReckonError) return undefined
    throw error
  }
}
