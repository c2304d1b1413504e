import { checkBoolean, checkProperties, invalid } from '../../api/check.js'
import type { Channels, Parent } from '../../api/entity.js'
import type { Pose } from '../../api/motion.js'
import type { AnyEntity } from '../../api/world.js'
import { toLocal, toWorld } from '../../motion/frames.js'
import { createPose } from '../../motion/pose.js'
import { angleBetween, normalize } from '../../motion/quaternion.js'
import { copy, distance } from '../../motion/vector.js'
import { type Binding, checkBoundEntity, type Loop, runBinding } from './binding.js'
import { PoseWatcher } from './pose-watcher.js'
import { radiusOf } from './radius.js'
import {
  isWithin,
  type Object3DLike,
  type Placement,
  placeInWorld,
  spaceOf,
  type Transform,
  worldTransform,
} from './transform.js'

/** What is shared besides the pose. Give every node the same. */
export interface BindOptions {
  /** The object's scale in the world, as `entity.scale`. Default false. */
  scale?: boolean
  /** The object's own `visible`, as the channel of that name. Default false. */
  visible?: boolean
}

/** A change of frame and back leaves errors far below this, in units of length and in radians. */
const ROUNDING = 1e-6
/** A model may load, grow or change at any time. Its radius is measured this often, and set if it is this far off. */
const MEASURE_INTERVAL_MS = 2000
const RADIUS_TOLERANCE = 0.1

/** The bindings of each entity, oldest first. Its children are drawn on the first one's object. */
const bindings = new WeakMap<Parent, ObjectBinding[]>()

/**
 * Keeps an object and an entity together, wherever in the scene graph the object is. While this node owns the
 * entity, the object's motion is published, whether it is moved in frames or in `room.onStep`. While it does not,
 * each `room.update()` places the object. An attached entity's object is carried along by its parent on every node.
 * Unless the entity has a `radius`, it gets that of the object's meshes.
 * The binding ends when the entity despawns, or when the returned function is called.
 */
export function bindObject(object: Object3DLike, entity: AnyEntity, options: BindOptions = {}): () => void {
  if (typeof object?.getWorldPosition !== 'function') throw invalid('object', 'a three.js Object3D', object)
  checkBoundEntity(entity)
  checkBindOptions(options)
  return runBinding(entity, new ObjectBinding(object, entity, { ...options }))
}

export function checkBindOptions(options: BindOptions): void {
  checkProperties('the options', options, { scale: checkBoolean, visible: checkBoolean })
}

/** How an owned object stood on its parent when it was last carried along. */
interface Ride {
  readonly parent: Parent
  /** In the parent's frame: where the object is, and where the entity was. */
  local: Pose
  reported: Pose
  /** In the world: the parent's pose, and the transform of the object's own parent in the scene graph. */
  frame: Pose
  space: Transform
  holder: Object3DLike | null
}

class ObjectBinding implements Binding {
  private watcher = new PoseWatcher()
  private ride: Ride | undefined
  private isSettling = false
  /** The radius that this binding has set. Any other is the user's. */
  private radius = 0
  private measuredMs = -Infinity
  private unhook: (() => void) | undefined
  private readonly unsubscribe: () => void

  constructor(
    readonly object: Object3DLike,
    private readonly entity: AnyEntity,
    private readonly options: BindOptions,
  ) {
    if (entity.isMine) this.publishLooks()
    if (entity.isMine) this.measure()
    bindings.set(entity, [...(bindings.get(entity) ?? []), this])
    this.unsubscribe = entity.room.on('parent', ({ id }) => id === entity.id && this.settle())
    if (!entity.isMine || !entity.parent) return
    // An entity that was spawned on a parent has its place there, unless the scene graph gives it another.
    if (!isWithin(object, objectOf(entity.parent))) this.place()
    this.settle()
  }

  publish(loop: Loop, timeMs: number, isFinal: boolean): void {
    const { entity, object, watcher } = this
    this.settle()
    if (timeMs >= this.measuredMs + MEASURE_INTERVAL_MS) this.measure(timeMs)
    const { ride } = this
    const world = worldTransform(object)
    const { position, orientation } = ride?.local ?? world
    const scale = this.options.scale ? world.scale : undefined
    const moved = watcher.moved({ position, orientation, scale }, loop, timeMs)
    if (moved || (isFinal && watcher.stopped(loop, timeMs)))
      entity.move({ position, orientation, scale, timeMs })
    if (ride) ride.reported = localPoseOf(entity)
    if (this.options.visible && object.visible !== (entity.channels as Channels).visible)
      entity.setChannels({ visible: Boolean(object.visible) }, timeMs)
  }

  follow(): void {
    this.settle()
    this.followVisible()
  }

  take(): void {
    this.ride = undefined
    this.place()
    this.followVisible()
    this.settle()
  }

  end(): void {
    this.unsubscribe()
    this.unhook?.()
    bindings.set(this.entity, bindings.get(this.entity)?.filter((other) => other !== this) ?? [])
  }

  /** Puts the object where it belongs at this point in the frame. It tells the room nothing, so it is safe anywhere. */
  settle(): void {
    const { entity } = this
    if (this.isSettling) return
    this.isSettling = true
    if (entity.isMine) this.carry()
    else this.place()
    this.isSettling = false
    if (!entity.isMine) this.ride = undefined
    if (Boolean(entity.parent) === Boolean(this.unhook)) return
    this.unhook?.()
    this.unhook = entity.parent && beforeMatricesUpdate(this.object, () => this.settle())
  }

  private place(): void {
    placeInWorld(this.object, poseOnParent(this.entity), this.options.scale ? this.entity.scale : undefined)
  }

  /** An owned object goes along with its parent, and whatever the user did to it meanwhile is motion on the parent. */
  private carry(): void {
    const { entity, object, ride } = this
    const { parent } = entity
    // At a change of parent, it goes with the last one up to this moment.
    if (ride) this.advance(ride, ride.parent === parent)
    if (ride?.parent === parent) return
    this.watcher = new PoseWatcher()
    this.ride = undefined
    if (!parent) return
    const frame = drawnPoseOf(parent)
    const local = toLocal(createPose(), poseOf(worldTransform(object)), frame)
    const [reported, space] = [localPoseOf(entity), spaceOf(object)]
    this.ride = { parent, local, reported, frame, space, holder: object.parent }
  }

  private advance(ride: Ride, isStillOn: boolean): void {
    const { entity, object } = this
    const frame = drawnPoseOf(ride.parent)
    // The user moved it from where it was last put, unless the scene graph has carried it since.
    const isCurrent = object.parent !== ride.holder || isWithin(object, objectOf(ride.parent))
    const world = poseOf(worldTransform(object, isCurrent ? undefined : ride.space))
    const local = toLocal(world, world, isCurrent ? frame : ride.frame)
    const reported = isStillOn ? localPoseOf(entity) : ride.reported
    const wasEntityMoved = differ(reported, ride.reported)
    if (wasEntityMoved) ride.local = reported
    else if (differ(local, ride.local)) ride.local = local
    if (wasEntityMoved || !isCurrent) placeInWorld(object, toWorld(createPose(), ride.local, frame))
    Object.assign(ride, { reported, frame, space: spaceOf(object), holder: object.parent })
  }

  /** At once, so that they leave with the spawn and no peer shows the object at the wrong size first. */
  private publishLooks(): void {
    const { entity, object, options } = this
    if (options.visible) entity.setChannels({ visible: Boolean(object.visible) })
    if (!options.scale) return
    const { localPosition: position, localOrientation: orientation } = entity
    entity.move({ position, orientation, scale: worldTransform(object).scale })
  }

  private measure(timeMs = -Infinity): void {
    this.measuredMs = timeMs
    if (this.entity.settings.radius !== this.radius) return
    const radius = radiusOf(this.object)
    if (Math.abs(radius - this.radius) <= RADIUS_TOLERANCE * this.radius) return
    this.radius = radius
    this.entity.configure({ radius })
  }

  private followVisible(): void {
    if (!this.options.visible) return
    const { visible } = this.entity.channels as Channels
    if (typeof visible === 'boolean') this.object.visible = visible
  }
}

function objectOf(parent: Parent): Object3DLike | undefined {
  return bindings.get(parent)?.[0]?.object
}

/**
 * An own parent's object is ahead of its entity, from when the user moves it until that is published. A replica's
 * object is placed here too, since its children's objects may be inside it.
 */
function drawnPoseOf(parent: Parent): Pose {
  if (!('isMine' in parent)) return poseOf(parent)
  const [binding] = bindings.get(parent) ?? []
  binding?.settle()
  return poseOf(binding ? worldTransform(binding.object) : poseOnParent(parent))
}

function poseOnParent(entity: AnyEntity): Placement {
  const { parent } = entity
  if (!parent) return entity
  // A constraint changes the pose in the world and not `localPosition`, so the local pose is worked out again.
  const pose = poseOf(entity)
  if ('isMine' in parent) toWorld(pose, toLocal(pose, pose, poseOf(parent)), drawnPoseOf(parent))
  return pose
}

function poseOf({ position, orientation }: Placement): Pose {
  const pose = createPose()
  copy(pose.position, position)
  normalize(pose.orientation, orientation)
  return pose
}

function localPoseOf(entity: AnyEntity): Pose {
  return poseOf({ position: entity.localPosition, orientation: entity.localOrientation })
}

function differ(a: Placement, b: Placement): boolean {
  return distance(a.position, b.position) > ROUNDING || angleBetween(a.orientation, b.orientation) > ROUNDING
}

/**
 * The user may move a parent after `room.update()`, and three.js has no event between that and the render. But it
 * calls one of these two methods before it uses an object's world matrix. Returns a function that undoes this.
 */
function beforeMatricesUpdate(object: Object3DLike, run: () => void): () => void {
  const methods = object as unknown as Record<string, (...args: unknown[]) => unknown>
  let isHooked = true
  const undoers = ['updateMatrixWorld', 'updateWorldMatrix'].map((name) => {
    const original = methods[name]
    const hook = (...args: unknown[]): unknown => {
      if (isHooked) run()
      return original?.apply(object, args)
    }
    methods[name] = hook
    return () => original && methods[name] === hook && Object.assign(methods, { [name]: original })
  })
  return () => {
    isHooked = false
    for (const undo of undoers) undo()
  }
}
