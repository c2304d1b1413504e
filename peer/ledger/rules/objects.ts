import type { Quat, Vec3 } from '../../../protocol/geometry.js'
import { copyJson, type Json } from '../../../protocol/json.js'
import { type Entry, TICK_MS } from '../../../protocol/ledger.js'
import type { ObjectRecord, Operation, OperationOf, Result } from '../../../protocol/ledger-operations.js'
import { checkQuaternion } from '../../api/check-sample.js'
import type { Pose } from '../../api/motion.js'
import type {
  AnimationOptions,
  ObjectOptions,
  PlaceOptions,
  RequestOptions,
  WorldEvents,
  WorldObject,
} from '../../api/world.js'
import type { Frame } from '../../entities/attachment.js'
import { isSame } from '../../entities/fields.js'
import { createPose } from '../../motion/pose.js'
import { createQuaternion, IDENTITY, normalize, rotationBetween, turn } from '../../motion/quaternion.js'
import { copy, lerp, scale, subtract, ZERO } from '../../motion/vector.js'
import { checkKey, checkLater, checkMs, checkOptions, copyData, copyVector } from '../arguments.js'
import type { Ledger } from '../ledger.js'
import type { EntityAccess, Rule } from '../rule.js'
import { FULL } from '../tables.js'

type Change = WorldEvents['object']['change'] | 'update'

// An animation is a function of room time, so one that arrives late is already where it should be.
function progressAt({ animation }: ObjectRecord, roomMs: number): number {
  if (!animation || roomMs >= animation.startMs + animation.durationMs) return 1
  return Math.max(0, (roomMs - animation.startMs) / animation.durationMs)
}

function poseAt(record: ObjectRecord, roomMs: number, out = createPose()): Pose {
  const { position, orientation = IDENTITY, animation } = record
  const [to, end] = [animation?.to ?? position, animation?.orientation ?? orientation]
  const progress = progressAt(record, roomMs)
  const perS = animation && progress > 0 && progress < 1 ? 1000 / animation.durationMs : 0
  const turned = rotationBetween(out.angularVelocity, orientation, end)
  if (progress === 1) copy(out.position, to)
  else lerp(out.position, position, to, progress)
  normalize(out.orientation, progress === 1 ? end : turn(out.orientation, orientation, turned, progress))
  scale(out.velocity, subtract(out.velocity, to, position), perS)
  scale(out.angularVelocity, turned, perS)
  return out
}

/**
 * The orientation from which a new placement or animation goes on. It goes into the table, so every node must get
 * the same bits, which trigonometry does not promise across browsers. Rounding hides their differences.
 */
function orientationAt(record: ObjectRecord, roomMs: number): Quat | undefined {
  const { orientation, animation } = record
  if (!animation?.orientation || progressAt(record, roomMs) === 1)
    return animation?.orientation ?? orientation
  const { x, y, z, w } = poseAt(record, roomMs).orientation
  const round = (value: number): number => Math.round(value * 1e5) / 1e5 || 0
  return { x: round(x), y: round(y), z: round(z), w: round(w) }
}

function changed(
  old: ObjectRecord,
  operation: OperationOf<'place' | 'update' | 'animate'>,
  startMs: number,
): ObjectRecord {
  if (operation.op === 'update') return { ...old, data: operation.data, isUpdated: true }
  const { data, isUpdated } = old
  const orientation = orientationAt(old, startMs)
  if (operation.op === 'place')
    return {
      position: operation.position,
      orientation: operation.orientation ?? orientation,
      data,
      isUpdated,
    }
  const { position } = poseAt(old, startMs)
  const { name, durationMs, to = position } = operation
  const animation = { name, startMs, durationMs, to, orientation: operation.orientation }
  return { position, orientation, data, isUpdated, animation }
}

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
    private readonly ledger: Ledger,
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
        const shownMs = ledger.mesh.roomNow() - ledger.ticks.behindMs
        return animation && { name: animation.name, progress: progressAt(shown.record, shownMs) }
      },
    }
  }

  worldPose(): Pose {
    return this.worldPoseAt(this.ledger.mesh.roomNow(), createPose())
  }

  worldPoseAt(roomMs: number, out: Pose): Pose {
    return poseAt(this.record, roomMs - this.ledger.ticks.behindMs, out)
  }
}

/** World objects. The table changes when an entry is final, and what is shown follows on its tick. */
export class Objects implements Rule {
  readonly shown: Map<string, WorldObject> = new Map()
  private readonly records = new Map<string, ShownObject>()

  constructor(
    private readonly ledger: Ledger,
    private readonly entities: EntityAccess,
  ) {}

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
    return this.ledger.request(options, {
      operation: { op: 'pass' },
      onTick: true,
      read: () => this.shown.get(key),
    })
  }

  apply({ operation, tick }: Entry, index: number): Result | undefined {
    const { op } = operation
    if (op !== 'add' && op !== 'remove' && op !== 'place' && op !== 'update' && op !== 'animate')
      return undefined
    const { objects } = this.ledger.tables
    const { key } = operation
    const old = objects.get(key)
    let record: ObjectRecord | undefined

    if (op === 'add') {
      if (old) return false
      if (objects.isFull) return FULL
      record = { position: operation.position, orientation: operation.orientation, data: operation.data }
    } else if (!old) {
      return false
    } else if (op !== 'remove') {
      record = changed(old, operation, tick * TICK_MS)
    }

    if (record) objects.set(key, record)
    else objects.delete(key)
    this.ledger.ticks.add(index, tick, () => this.show(key, record, op))
    return true
  }

  restore(): void {
    const records = new Map(this.ledger.tables.objects.list())
    this.ledger.afterTick(() => {
      for (const [key, { record }] of this.records) {
        const next = records.get(key)
        // Other data that no update explains is that of a new object under the same key.
        if (!next || !(next.isUpdated || isSame(record.data, next.data))) this.show(key, undefined, 'remove')
      }
      for (const [key, record] of records) {
        const old = this.records.get(key)?.record
        const { data, isUpdated } = record
        if (old && !isSame(old.data, data)) this.show(key, { ...old, data, isUpdated }, 'update')
        if (old && isSame(motionOf(old), motionOf(record))) continue
        const change = record.animation ? 'animate' : 'place'
        this.show(key, record, old ? change : 'add')
      }
    })
  }

  private request(operation: Operation & { key: string }, options: RequestOptions): Promise<boolean> {
    checkKey('key', operation.key)
    return this.ledger.request(options, { operation, onTick: true, read: (result) => result === true })
  }

  private show(key: string, record: ObjectRecord | undefined, change: Change): void {
    const shown = this.records.get(key) ?? (record && new ShownObject(key, record, this.ledger))
    if (!shown) return
    if (record) {
      shown.record = record
      if (change === 'update') shown.data = copyJson(record.data)
      this.records.set(key, shown)
      this.shown.set(key, shown.handle)
    } else {
      this.records.delete(key)
      this.shown.delete(key)
    }
    if (change === 'update') this.ledger.emit('objectData', shown.handle)
    else this.ledger.emit('object', { object: shown.handle, change })
    if (change === 'add' || change === 'remove') this.entities.objectChanged(key, change === 'remove')
  }
}

function motionOf({ position, orientation, animation }: ObjectRecord): unknown {
  return [position, orientation, animation]
}
