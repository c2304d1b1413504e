import type { Quat, Vec3 } from '../../protocol/geometry.js'
import { copyJson, type Json } from '../../protocol/json.js'
import type { ObjectRecord, Operation } from '../../protocol/world.js'
import { checkObject } from '../api/check.js'
import { checkQuaternion } from '../api/check-sample.js'
import type { Pose } from '../api/motion.js'
import type {
  AnimationOptions,
  ObjectOptions,
  PlaceOptions,
  RequestOptions,
  WorldObject,
} from '../api/world.js'
import type { Frame } from '../entities/attachment.js'
import { isSame } from '../entities/fields.js'
import { createPose } from '../motion/pose.js'
import { createQuaternion, normalize } from '../motion/quaternion.js'
import { ZERO } from '../motion/vector.js'
import { checkKey, checkLater, checkMs, checkOptions, copyData, copyVector } from './arguments.js'
import { answer, isGranted, type WorldContext } from './context.js'
import { nextObject, poseAt, progressAt } from './rules/objects.js'

function copyOrientation(orientation: Quat | undefined): Quat | undefined {
  if (orientation === undefined) return undefined
  checkQuaternion(orientation)
  return normalize(createQuaternion(), orientation)
}

/** An object as this node shows it. Users are given the handle, which reads whatever record this has at the time. */
class ShownObject implements Frame {
  readonly handle: WorldObject
  data: Json

  constructor(
    key: string,
    public record: ObjectRecord,
    private readonly world: WorldContext,
  ) {
    const shown = this
    this.data = copyJson(record.data)
    this.handle = {
      key,
      get data() {
        return shown.data
      },
      get position() {
        return shown.worldPose().position
      },
      get orientation() {
        return shown.worldPose().orientation
      },
      get animation() {
        const { animation } = shown.record
        const shownMs = world.mesh.roomNow() - world.ledger.ticks.behindMs
        return animation && { name: animation.name, progress: progressAt(shown.record, shownMs) }
      },
    }
  }

  worldPose(): Pose {
    return this.worldPoseAt(this.world.mesh.roomNow(), createPose())
  }

  worldPoseAt(roomMs: number, out: Pose): Pose {
    return poseAt(this.record, roomMs - this.world.ledger.ticks.behindMs, out)
  }
}

/** World objects. Each is shown as the acts that are known will leave it. */
export class Objects {
  readonly shown: Map<string, WorldObject> = new Map()
  private readonly records = new Map<string, ShownObject>()

  constructor(private readonly world: WorldContext) {}

  frameOf(key: string): Frame | undefined {
    return this.records.get(key)
  }

  add(key: string, options: ObjectOptions = {}): Promise<boolean> {
    checkOptions(options, { position: checkLater, orientation: checkLater, data: checkLater })
    const position = copyVector('position', options.position ?? ZERO)
    const orientation = copyOrientation(options.orientation)
    return this.request({ op: 'add', key, position, orientation, data: copyData(options.data) }, options)
  }

  remove(key: string, options: RequestOptions = {}): Promise<boolean> {
    checkOptions(options)
    return this.request({ op: 'remove', key }, options)
  }

  place(key: string, position: Vec3, options: PlaceOptions = {}): Promise<boolean> {
    checkOptions(options, { orientation: checkLater })
    const orientation = copyOrientation(options.orientation)
    return this.request(
      { op: 'place', key, position: copyVector('position', position), orientation },
      options,
    )
  }

  update(key: string, data: Json, options: RequestOptions = {}): Promise<boolean> {
    checkOptions(options)
    return this.request({ op: 'update', key, data: copyData(data) }, options)
  }

  patch(key: string, patch: Readonly<Record<string, Json>>, options: RequestOptions = {}): Promise<boolean> {
    checkObject('patch', patch)
    checkOptions(options)
    return this.request({ op: 'patch', key, data: copyData(patch) }, options)
  }

  animate(key: string, options: AnimationOptions): Promise<boolean> {
    checkOptions(options, { durationMs: checkLater, name: checkKey, to: checkLater, orientation: checkLater })
    const { durationMs, name = '' } = options
    checkMs('durationMs', durationMs)
    const to = options.to === undefined ? undefined : copyVector('to', options.to)
    const orientation = copyOrientation(options.orientation)
    return this.request({ op: 'animate', key, name, durationMs, to, orientation }, options)
  }

  fetch(key: string, options: RequestOptions = {}): Promise<WorldObject | undefined> {
    checkKey('key', key)
    checkOptions(options)
    return this.world.ledger.request(
      options,
      { op: 'pass' },
      answer(this.world, () => this.shown.get(key)),
    )
  }

  /** Reports how it differs from what was shown, so an act that comes true is reported once. */
  show(key: string): void {
    const { tables, forecast, events, entities } = this.world
    // Until this node has the world it cannot tell what an act will do.
    const record = tables.head.id
      ? forecast.predict(`o${key}`, tables.objects.get(key), nextObject)
      : undefined
    let shown = this.records.get(key)
    const hasNewData =
      shown && record && record.data !== shown.record.data && !isSame(record.data, shown.record.data)
    // Other data that no update explains is that of another object under the same key.
    if (shown && (!record || (hasNewData && !record.isUpdated && !shown.record.isUpdated))) {
      this.records.delete(key)
      this.shown.delete(key)
      events.emit('object', { object: shown.handle, change: 'remove' })
      if (!record) entities.objectChanged(key, true)
      shown = undefined
    }
    if (!record) return
    if (!shown) {
      shown = new ShownObject(key, record, this.world)
      this.records.set(key, shown)
      this.shown.set(key, shown.handle)
      events.emit('object', { object: shown.handle, change: 'add' })
      entities.objectChanged(key, false)
      return
    }
    const hasMoved = !isSame(motionOf(shown.record), motionOf(record))
    shown.record = record
    if (hasNewData) shown.data = copyJson(record.data)
    if (hasNewData) events.emit('objectData', shown.handle)
    if (hasMoved)
      events.emit('object', { object: shown.handle, change: record.animation ? 'animate' : 'place' })
  }

  private request(operation: Operation & { key: string }, options: RequestOptions): Promise<boolean> {
    checkKey('key', operation.key)
    return this.world.ledger.request(options, operation, answer(this.world, isGranted, true))
  }
}

function motionOf({ position, orientation, animation }: ObjectRecord): unknown {
  return [position, orientation, animation]
}
