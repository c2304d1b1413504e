import { checkFunction, checkObject, invalid } from '../../api/check.js'
import type { Entity } from '../../api/entity.js'
import type { Kinds } from '../../api/kinds.js'
import type { Room } from '../../api/room.js'
import type { AnyEntity } from '../../api/world.js'
import { toLocal } from '../../motion/frames.js'
import { createPose } from '../../motion/pose.js'
import { checkBoundEntity } from './binding.js'
import { bindObject } from './object.js'
import { bindReplicas } from './replicas.js'
import { isWithin, type Object3DLike, worldTransform } from './transform.js'

/** What WebXR tracks. Each is somewhere inside the rig's object. */
export interface XrParts {
  /** The camera. */
  head: Object3DLike
  /** `renderer.xr.getControllerGrip(0)` and `(1)`. */
  hands: readonly Object3DLike[]
}

/** The entities that ride on a rig. Attach things to them, or configure them. */
export interface XrRig {
  readonly head: Entity
  readonly hands: readonly Entity[]
  /** Ends the sharing and despawns them. That happens by itself when the rig's entity despawns. */
  unbind(): void
}

const HEAD_KIND = 'xr-head'
const HAND_KIND = 'xr-hand'
const MAX_HANDS = 2
/** Heads and hands are seen from close by. */
const THRESHOLD_M = 0.01

type ConnectionListener = (event: { data?: { handedness?: unknown } }) => void

/** The part of three.js's `XRGripSpace` that tells which hand it is. */
interface Controller {
  addEventListener?(type: 'connected', listener: ConnectionListener): void
  removeEventListener?(type: 'connected', listener: ConnectionListener): void
}

/**
 * Binds `rig` to an entity that this node owns, and shares the head and the hands inside it as entities of the kinds
 * `xr-head` and `xr-hand`, attached to that one. A hand has the channels `visible` and `handedness`.
 */
export function bindXrRig(rig: Object3DLike, entity: AnyEntity, parts: XrParts): XrRig {
  checkBoundEntity(entity)
  if (!entity.isMine) throw invalid("the rig's entity", 'one that this node owns', entity.id)
  checkParts(rig, parts)
  const { room } = entity
  const endings = [bindObject(rig, entity)]

  const share = (object: Object3DLike, kind: string): Entity => {
    const pose = (of: Object3DLike) => ({ ...createPose(), ...worldTransform(of) })
    const { position, orientation } = toLocal(createPose(), pose(object), pose(rig))
    const threshold = THRESHOLD_M * room.unitsPerMetre
    const part = room.spawn({ kind, parent: entity, position, orientation, preset: 'character', threshold })
    endings.push(bindObject(object, part, { visible: kind === HAND_KIND }), () => part.despawn())
    return part
  }
  const head = share(parts.head, HEAD_KIND)
  const hands = parts.hands.map((object) => {
    const hand = share(object, HAND_KIND)
    const controller = object as Controller
    const noteHandedness: ConnectionListener = ({ data }) =>
      hand.setChannels({ handedness: String(data?.handedness ?? 'none') })
    noteHandedness({})
    controller.addEventListener?.('connected', noteHandedness)
    endings.push(() => controller.removeEventListener?.('connected', noteHandedness))
    return hand
  })

  const unbind = (): void => {
    for (const end of endings.splice(0)) end()
  }
  // No event tells of an owned entity's end, but its children lose their parent.
  endings.push(room.on('parent', () => !entity.present && unbind()))
  return { head, hands, unbind }
}

/**
 * Keeps an object in `scene` for each head and hand that other nodes share with `bindXrRig`. A hand shows only while
 * it is tracked. The rest is as for `bindReplicas`.
 */
export function bindXrReplicas<K extends Kinds, Drawn extends Object3DLike>(
  room: Room<K>,
  scene: Object3DLike,
  create: (part: 'head' | 'hand', replica: Entity) => Drawn | undefined,
  dispose?: (object: Drawn, replica: Entity) => void,
): () => void {
  checkFunction('create', create)
  const createPart = (replica: Entity): Drawn | undefined => {
    if (replica.kind === HEAD_KIND) return create('head', replica)
    return replica.kind === HAND_KIND ? create('hand', replica) : undefined
  }
  return bindReplicas(room as unknown as Room, scene, createPart, dispose, { visible: true })
}

function checkParts(rig: Object3DLike, parts: XrParts): void {
  checkObject('the parts', parts)
  const { head, hands } = parts
  if (!Array.isArray(hands) || hands.length > MAX_HANDS)
    throw invalid('hands', `an array of up to ${MAX_HANDS} objects`, hands)
  for (const [index, part] of [head, ...hands].entries()) {
    if (part && isWithin(part, rig)) continue
    throw invalid(index ? `hands[${index - 1}]` : 'head', 'an Object3D that was added to the rig', part)
  }
}
