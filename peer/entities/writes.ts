// What an owner has set on an entity, as it passes to the next owner: fields, channels, scale and parent.
import type { Writes } from '../../protocol/entity-messages.js'
import { MalformedError } from '../../protocol/malformed.js'
import { ReckonError } from '../api/error.js'
import { createQuaternion, normalize } from '../motion/quaternion.js'
import { createVector } from '../motion/vector.js'
import type { ChannelValue } from './channels.js'
import type { EntityRecord } from './entity.js'
import { changeFields, type FieldState, isSame, salvagePeerFields } from './fields.js'

/** A scale of 1 is left out of an entity's channels. */
const UNSCALED = { 'scale.x': 1, 'scale.y': 1, 'scale.z': 1 }

export function writesOf({ fields, channelValues, parentId, localPose, pdu }: EntityRecord): Writes {
  const pose = {
    position: createVector(localPose.position),
    orientation: createQuaternion(localPose.orientation),
  }
  return {
    fields: fields.values,
    given: fields.given,
    channels: channelValues?.all(),
    parent: parentId,
    pose: pdu?.frame ? pose : undefined,
  }
}

/** Sets the fields and channels of an entity that is about to be this node's. */
export function adoptValues(entity: EntityRecord, { fields, given, channels }: Writes): void {
  const schema = entity.set.context.settings.schemaOf(entity.kind)
  const accepted = ifValid(() => salvagePeerFields({ values: fields, given }, schema, entity.fields).fields)
  if (accepted) {
    reportFields(entity, accepted)
    entity.fields = accepted
  }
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

/**
 * A three-way merge, for writes that arrive after this node has gone on from `base` without them. It takes what the
 * earlier owner changed since `lateBase`, except where a later owner has changed the same thing.
 */
export function mergeLate(entity: EntityRecord, base: Writes, late: Writes, lateBase: Writes): void {
  const { owned, fields, kind, set } = entity
  const now = writesOf(entity)
  /** One that was deleted is undefined. */
  const changesTo = <Value>(
    valuesOf: (writes: Writes) => Readonly<Record<string, Value>>,
  ): [string, Value | undefined][] => {
    const mapOf = (writes: Writes) => new Map(Object.entries(valuesOf(writes)))
    const [before, after, ourBase, ours] = [mapOf(lateBase), mapOf(late), mapOf(base), mapOf(now)]
    return [...new Set([...before.keys(), ...after.keys()])]
      .filter(
        (name) => !isSame(after.get(name), before.get(name)) && isSame(ours.get(name), ourBase.get(name)),
      )
      .map((name) => [name, after.get(name)])
  }

  const fieldChanges = Object.fromEntries(changesTo((writes) => writes.given ?? writes.fields))
  const merged = ifValid(() => changeFields(fields, fieldChanges, set.context.settings.schemaOf(kind)))
  if (merged) {
    reportFields(entity, merged)
    owned?.setFields(merged)
  }

  const changes = changesTo<ChannelValue>((writes) => ({ ...UNSCALED, ...writes.channels }))
  const channels = Object.fromEntries(
    changes.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  )
  if (changes.length > 0 && !entity.openChannels().problemWith(channels))
    owned?.setChannels(channels, undefined)

  if (changesTo(({ parent }) => ({ parent })).length > 0) adoptParent(entity, late)
}

function reportFields(entity: EntityRecord, next: FieldState): void {
  if (entity.present && !isSame(next.values, entity.fields.values))
    entity.set.context.events.emit('fields', entity.handle)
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
