import type { Vec3 } from '../../../protocol/geometry.js'
import { copyJson } from '../../../protocol/json.js'
import { type Entry, TICK_MS } from '../../../protocol/ledger.js'
import type { ObjectRecord, Operation, Result } from '../../../protocol/ledger-operations.js'
import type {
  AnimationOptions,
  ObjectOptions,
  RequestOptions,
  WorldEvents,
  WorldObject,
} from '../../api/world.js'
import { createVector, lerp, ZERO } from '../../motion/vector.js'
import { checkKey, checkLater, checkMs, checkOptions, copyData, copyVector } from '../arguments.js'
import type { Ledger } from '../ledger.js'
import type { Rule } from '../rule.js'
import { FULL } from '../tables.js'

type Change = WorldEvents['object']['change']

// An animation is a function of room time, so one that arrives late is already where it should be.
function progressAt({ animation }: ObjectRecord, roomMs: number): number {
  if (!animation || roomMs >= animation.startMs + animation.durationMs) return 1
  return Math.max(0, (roomMs - animation.startMs) / animation.durationMs)
}

function positionAt(record: ObjectRecord, roomMs: number): Vec3 {
  const { position, animation } = record
  const progress = progressAt(record, roomMs)
  const end = createVector(animation?.to ?? position)
  return progress === 1 ? end : lerp(end, position, end, progress)
}

/** What users are given. It reads the record that `shown` holds at the time. */
function createObject(key: string, shown: { record: ObjectRecord }, now: () => number): WorldObject {
  return {
    key,
    data: copyJson(shown.record.data),
    get position() {
      return positionAt(shown.record, now())
    },
    get animation() {
      const { animation } = shown.record
      return animation && { name: animation.name, progress: progressAt(shown.record, now()) }
    },
  }
}

/** World objects. The table changes when an entry is final, and what is shown follows on its tick. */
export class Objects implements Rule {
  readonly shown: Map<string, WorldObject> = new Map()
  private readonly records = new Map<string, { record: ObjectRecord }>()

  constructor(private readonly ledger: Ledger) {}

  add(key: string, options: ObjectOptions = {}): Promise<boolean> {
    checkOptions(options, { position: checkLater, data: checkLater })
    const position = copyVector('position', options.position ?? ZERO)
    return this.request({ op: 'add', key, position, data: copyData(options.data) }, options)
  }

  remove(key: string, options: RequestOptions = {}): Promise<boolean> {
    checkOptions(options)
    return this.request({ op: 'remove', key }, options)
  }

  place(key: string, position: Vec3, options: RequestOptions = {}): Promise<boolean> {
    checkOptions(options)
    return this.request({ op: 'place', key, position: copyVector('position', position) }, options)
  }

  animate(key: string, options: AnimationOptions): Promise<boolean> {
    checkOptions(options, { durationMs: checkLater, name: checkKey, to: checkLater })
    const { durationMs, name = '' } = options
    checkMs('durationMs', durationMs)
    const to = options.to === undefined ? undefined : copyVector('to', options.to)
    return this.request({ op: 'animate', key, name, durationMs, to }, options)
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
    if (op !== 'add' && op !== 'remove' && op !== 'place' && op !== 'animate') return undefined
    const { objects } = this.ledger.tables
    const { key } = operation
    const old = objects.get(key)
    let record: ObjectRecord | undefined

    if (op === 'add') {
      if (old) return false
      if (objects.isFull) return FULL
      record = { position: operation.position, data: operation.data }
    } else if (!old) {
      return false
    } else if (op === 'place') {
      record = { position: operation.position, data: old.data }
    } else if (op === 'animate') {
      const startMs = tick * TICK_MS
      const position = positionAt(old, startMs)
      const { name, durationMs, to = position } = operation
      record = { position, data: old.data, animation: { name, startMs, durationMs, to } }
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
        if (JSON.stringify(record.data) !== JSON.stringify(records.get(key)?.data))
          this.show(key, undefined, 'remove')
      }
      for (const [key, record] of records) {
        const old = this.records.get(key)?.record
        if (JSON.stringify(old) === JSON.stringify(record)) continue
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
    const { mesh, ticks } = this.ledger
    let object = this.shown.get(key)
    if (record) {
      const shown = Object.assign(this.records.get(key) ?? {}, { record })
      object ??= createObject(key, shown, () => mesh.roomNow() - ticks.behindMs)
      this.records.set(key, shown)
      this.shown.set(key, object)
    } else {
      this.records.delete(key)
      this.shown.delete(key)
    }
    if (object) this.ledger.emit('object', { object, change })
  }
}
