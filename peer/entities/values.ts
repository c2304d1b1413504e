// From an entity to its state and back: the values that flow from its owner, as the log and snapshots carry them.
import { DEFAULT_KIND } from '../../protocol/entity-messages.js'
import type { EntityState, Place } from '../../protocol/entity-state.js'
import type { Vec3 } from '../../protocol/geometry.js'
import { MalformedError } from '../../protocol/malformed.js'
import { checkSample } from '../api/check-sample.js'
import type { Channels, EntitySettings } from '../api/entity.js'
import { ReckonError } from '../api/error.js'
import type { MotionSample, Pose } from '../api/motion.js'
import { predictValue } from '../motion/channel.js'
import { createPose } from '../motion/pose.js'
import { createQuaternion, IDENTITY, normalize, turn } from '../motion/quaternion.js'
import { predict } from '../motion/shadow.js'
import { addScaled, createVector, distance, isZero, ZERO } from '../motion/vector.js'
import type { Identity } from './context.js'
import type { EntityRecord } from './entity.js'
import { type FieldState, isSame, salvagePeerFields } from './fields.js'
import type { Announcement } from './receive/peer-receiver.js'
import { pickSettings, toPreset } from './settings.js'
import { allStamped, knownAt, PLACE_KEY, UNSCALED, withWritten } from './stamps.js'

/** An owner that was heard had the entity on its prediction until then, less the time that a PDU may take to come. */
const IN_FLIGHT_MS = 1000
/** No prediction goes unconfirmed for longer, whatever a clock that has slept may say. */
const LONGEST_PREDICTION_MS = 10_000
/** To a metre, or to a unit of anything else: far finer than a PDU. */
const STEPS = 1e5

export function identityOf({
  id,
  kind = DEFAULT_KIND,
  persistent,
  keepForMs,
  untransferable,
}: EntityState): Identity {
  return {
    id,
    kind,
    persistent: persistent ?? keepForMs !== undefined,
    outlivesWait: persistent ?? false,
    keepForMs,
    transferable: !untransferable,
  }
}

export function termsOf({ outlivesWait, keepForMs, transferable }: Identity) {
  return { persistent: outlivesWait || undefined, keepForMs, untransferable: !transferable || undefined }
}

/** Of an entity that this node owns, or has declared. */
export function ownState(entity: EntityRecord): EntityState {
  const { owned, epoch, ownSettings, localPose, parentId } = entity
  const { mesh } = entity.set.context
  owned?.publishFields(Infinity)
  owned?.advanceCoasting(mesh.localNow())
  const atMs = Math.round(mesh.roomNow())
  const place = placeOf(entity, localPose, parentId, atMs)
  if (owned?.coast && owned.pdu.acceleration) place.acceleration = moving(owned.pdu.acceleration)
  const stamps = withWritten(entity.stamps ?? allStamped(0), entity.written ?? [], epoch)
  return {
    ...valuesOf(entity, entity.fields, entity.channelValues?.all() ?? {}),
    preset: entity.settings.namedPreset,
    coast: owned?.coast || undefined,
    // A function, such as `constrain`, is left out. JSON would make null of Infinity.
    settings:
      ownSettings &&
      JSON.parse(JSON.stringify(ownSettings, (_, value) => (value === Infinity ? Number.MAX_VALUE : value))),
    mark: entity.mark || undefined,
    place,
    stamps: knownAt(stamps, epoch, owned?.fieldsAtMs ?? 1, owned ? atMs : 1),
  }
}

/** The newest that an owner has sent of it, which may be well ahead of what is drawn. */
export function heardState(entity: EntityRecord, source: Announcement): EntityState {
  const { mesh, clock } = entity.set.context
  const { pdu, epoch, first } = source
  const heardMs = clock.toRoom(source.heardAtMs ?? mesh.heardAtMs(source.ownerId))
  const atMs = Math.round(Math.min(Math.max(heardMs, pdu.timeMs), pdu.timeMs + LONGEST_PREDICTION_MS))
  const pose = predict(pdu, atMs, createPose())
  const channels = channelsOf(source, atMs)
  // PDUs do not say what their owner has set and what it has inherited, but a change shows it.
  const before = first && channelsOf(first, first.pdu.timeMs)
  const changed = Object.keys(before ? channels : {}).filter((name) => channels[name] !== before?.[name])
  const hasMoved =
    first &&
    (pdu.frame !== first.pdu.frame ||
      distance(pdu.position, first.pdu.position) > entity.settings.threshold / 10 ||
      !isSame(pdu.orientation, first.pdu.orientation))
  const written = [...changed.map((name) => `c${name}`), ...(hasMoved ? [PLACE_KEY] : [])]
  const stamps = withWritten(source.stamps, written, epoch)
  return {
    ...valuesOf(entity, source.fields, channels),
    preset: source.preset,
    mark: source.mark || undefined,
    place: placeOf(entity, pose, pdu.parentId, atMs),
    stamps: knownAt(stamps, epoch, source.fieldsAtMs, Math.max(pdu.timeMs, atMs - IN_FLIGHT_MS)),
  }
}

/** An entity that nobody sends stands still in its parent's frame, and that may have moved on. */
export function standingState(entity: EntityRecord, state: EntityState): EntityState {
  const frame = entity.parentId === state.place.parent && frameOf(entity, entity.parentId)
  return frame ? { ...state, place: { ...state.place, frame } } : state
}

/** Sets all but its pose, on an entity that this node is not sending. */
export function putValues(entity: EntityRecord, state: EntityState): void {
  const { set, attachment: before } = entity
  const { parent, frame, lifeMs, atMs } = state.place
  entity.fields = acceptFields(entity, state) ?? entity.fields
  entity.mark = state.mark ?? 0
  entity.channelPlayback = entity.nextFrame = undefined
  entity.channelValues?.keepOnly([])
  if (state.channels && !entity.openChannels().problemWith(state.channels))
    for (const [name, value] of Object.entries(state.channels)) entity.openChannels().set(name, value)
  entity.ownersPreset = toPreset(state.preset)
  if (lifeMs !== undefined)
    entity.endsAtMs = set.context.mesh.localNow() + atMs + lifeMs - set.context.mesh.roomNow()
  entity.setParentId(parent)
  if (entity.attachment !== before && frame && parent !== undefined && !set.tree.find(parent))
    entity.attachment?.assume({ ...createPose(), ...sampleOf({ ...frame, atMs }, undefined) })
}

/** An entity's own settings go with it, under any that this node has given it. */
export function putSettings(entity: EntityRecord, { settings }: EntityState): void {
  const inherited = settings && ifValid(() => pickSettings(settings as EntitySettings))
  if (inherited) entity.ownSettings = { ...inherited, ...entity.ownSettings }
  entity.refreshSettings()
}

/** Where it is `afterMs` later. With undefined it is at rest. */
export function sampleOf(place: Place, afterMs: number | undefined): MotionSample & Pose {
  const {
    velocity = ZERO,
    angularVelocity = ZERO,
    acceleration,
  } = afterMs === undefined ? ({} as Partial<Place>) : place
  const afterS = (afterMs ?? 0) / 1000
  const position = addScaled(createVector(), place.position, velocity, afterS)
  if (acceleration) addScaled(position, position, acceleration, (afterS * afterS) / 2)
  const orientation = normalize(createQuaternion(), place.orientation ?? IDENTITY)
  const sample = {
    position,
    velocity: addScaled(createVector(), velocity, acceleration ?? ZERO, afterS),
    orientation: turn(orientation, orientation, angularVelocity, afterS),
    angularVelocity: createVector(angularVelocity),
    ...(acceleration && { acceleration }),
  }
  return ifValid(() => checkSample(sample)) ? sample : createPose()
}

/** Has an entity of this node's take on what an earlier owner had set, so that peers are sent whatever changes. */
export function putLate(entity: EntityRecord, state: EntityState, hasNewPlace: boolean): void {
  const { owned, channelValues, set } = entity
  const fields = acceptFields(entity, state)
  if (fields && !isSame(fields, entity.fields)) owned?.setFields(fields)
  entity.mark = state.mark ?? 0
  const now = new Map(Object.entries({ ...UNSCALED, ...channelValues?.all() }))
  const changes = Object.entries(state.channels ?? {}).filter(([name, value]) => now.get(name) !== value)
  const channels = Object.fromEntries(changes)
  if (changes.length > 0 && !entity.openChannels().problemWith(channels))
    owned?.setChannels(channels, undefined)

  const { parent } = state.place
  const frame = parent === undefined ? undefined : set.tree.find(parent)
  // The parent may be gone by now, or have been attached to this entity meanwhile.
  if (
    !hasNewPlace ||
    (parent !== undefined && !(frame && ifValid(() => set.tree.check(entity, frame.handle))))
  )
    return
  const sample = sampleOf(state.place, undefined)
  if (parent !== entity.parentId) entity.reparent(parent)
  if (distance(sample.position, entity.localPose.position) > 0) owned?.teleport(sample, undefined)
}

function valuesOf(entity: EntityRecord, { values, given }: FieldState, channels: Channels) {
  return {
    id: entity.id,
    kind: entity.kind === DEFAULT_KIND ? undefined : entity.kind,
    ...termsOf(entity),
    fields: Object.keys(values).length > 0 ? values : undefined,
    given,
    channels: Object.keys(channels).length > 0 ? channels : undefined,
  }
}

function placeOf(
  entity: EntityRecord,
  pose: Readonly<Pose>,
  parent: string | undefined,
  atMs: number,
): Place {
  const { set, endsAtMs } = entity
  return {
    atMs,
    parent,
    frame: frameOf(entity, parent),
    position: rounded(createVector(pose.position), STEPS / set.context.settings.metre),
    orientation: pose.orientation.w === 1 ? undefined : rounded(createQuaternion(pose.orientation), STEPS),
    velocity: moving(pose.velocity),
    angularVelocity: moving(pose.angularVelocity),
    lifeMs: endsAtMs === undefined ? undefined : Math.round(set.context.clock.toRoom(endsAtMs) - atMs),
  }
}

/** Where its parent is, or was last seen. */
function frameOf({ set, attachment }: EntityRecord, parent: string | undefined): Place['frame'] {
  const frame = parent === undefined ? undefined : (set.tree.find(parent)?.worldPose() ?? attachment?.frame())
  return frame && { position: createVector(frame.position), orientation: createQuaternion(frame.orientation) }
}

function moving(rate: Readonly<Vec3>): Vec3 | undefined {
  return isZero(rate) ? undefined : rounded(createVector(rate), STEPS)
}

/** JSON would spell out 17 digits. */
function rounded<Parts extends Vec3>(parts: Parts, stepsPerUnit: number): Parts {
  const steps = 10 ** Math.ceil(Math.log10(stepsPerUnit))
  for (const [axis, value] of Object.entries(parts))
    Object.assign(parts, { [axis]: Math.round(value * steps) / steps + 0 })
  return parts
}

function channelsOf(
  { pdu, channelNames, stepped }: NonNullable<Announcement['first']>,
  atMs: number,
): Channels {
  const { numbers = [], timeMs = atMs } = pdu.channels ?? {}
  const named = numbers.slice(0, channelNames.length)
  const values = named.map((state, index) => [
    channelNames[index],
    predictValue(state, Math.max(0, atMs - timeMs)),
  ])
  return {
    ...Object.fromEntries(values.filter(([, value]) => Math.abs(value as number) <= 1e15)),
    ...stepped,
  }
}

function acceptFields(entity: EntityRecord, { fields = {}, given }: EntityState): FieldState | undefined {
  const { settings, events } = entity.set.context
  const schema = settings.schemaOf(entity.kind)
  const accepted = ifValid(() => salvagePeerFields({ values: fields, given }, schema, entity.fields).fields)
  if (accepted && entity.present && !isSame(accepted.values, entity.fields.values))
    events.emit('fields', entity.handle)
  return accepted
}

/** What this node's own user could not set, such as fields that break its schema, is not taken from a peer either. */
function ifValid<Value>(check: () => Value): Value | undefined {
  try {
    return check()
  } catch (error) {
    if (error instanceof MalformedError || error instanceof ReckonError) return undefined
    throw error
  }
}
