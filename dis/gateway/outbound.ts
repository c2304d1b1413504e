import type { Entity, EntityId } from '../../peer/api/entity.js'
import type { Room } from '../../peer/api/room.js'
import { createPose } from '../../peer/motion/pose.js'
import { angleBetween } from '../../peer/motion/quaternion.js'
import { predict } from '../../peer/motion/shadow.js'
import { createVector, distance, scale, subtract } from '../../peer/motion/vector.js'
import type { MotionState } from '../../protocol/pdu.js'
import { type Articulation, articulationsOf, isAngle, writeArticulations } from '../articulation.js'
import { encodeEntityState } from '../encode.js'
import {
  createEntityState,
  DEACTIVATED,
  type EntityStatePdu,
  FROZEN,
  MARKING_BYTES,
} from '../entity-state.js'
import type { LocalFrame } from '../local-frame.js'
import { parseEntityType } from '../notation.js'
import { timestampFromSeconds } from '../timestamp.js'
import { DIS_KIND, type GatewaySettings, MAX_ID_NUMBER } from './options.js'

/** How often the room's entities are compared with what DIS receivers reckon. */
export const CHECKS_PER_S = 60
const CHECK_MS = 1000 / CHECKS_PER_S

/** Second order with rotation, in world axes: the one that every DIS receiver knows. */
const RVW = 4

/** For a part that slides, in metres or as a share of its travel. One that turns is held to the angle threshold. */
const PART_THRESHOLD = 0.05

type Description = Pick<EntityStatePdu, 'marking' | 'forceId' | 'entityType' | 'appearance'>

interface Sent {
  readonly pdu: EntityStatePdu
  readonly state: MotionState
  readonly parts: Articulation[]
  /** What the description was made from: a change is sent at once. */
  readonly source: string
}

/** Issues DIS PDUs for the room's entities, by the DIS send rule. */
export class Outbound {
  sentPdus = 0
  private readonly sent = new Map<EntityId, Sent>()
  private readonly numbersInUse = new Set<number>()
  private lastNumber = 0
  private readonly next = createPose()
  private readonly reckoned = createPose()

  constructor(
    private readonly room: Room,
    private readonly settings: GatewaySettings,
    private readonly send: (datagram: Uint8Array) => void,
  ) {}

  get size(): number {
    return this.sent.size
  }

  check(frame: LocalFrame, nowMs: number): void {
    const { replicas, owned } = this.room
    for (const id of this.sent.keys())
      if (!replicas.has(id) && !owned.has(id)) this.deactivate(id, frame, nowMs)
    for (const entity of [...replicas.values(), ...owned.values()]) {
      if (entity.kind !== DIS_KIND) this.checkEntity(entity, frame, nowMs)
    }
  }

  deactivateAll(frame: LocalFrame, nowMs: number): void {
    for (const id of this.sent.keys()) this.deactivate(id, frame, nowMs)
  }

  private checkEntity(entity: Entity, frame: LocalFrame, nowMs: number): void {
    const last = this.sent.get(entity.id)
    const { marking, name, force, entityType } = entity.fields
    const ownerName = this.room.peers.get(entity.ownerId)?.name
    const source = JSON.stringify([marking, name, force, entityType, ownerName, entity.frozen])
    // Judged at the next check's time, so that the threshold also holds between checks.
    entity.shadowAt(nowMs + CHECK_MS, this.next)
    const parts = articulationsOf(entity.channels)
    if (last?.source === source && !this.isDue(last, nowMs + CHECK_MS) && !this.haveMoved(parts, last.parts))
      return

    const number = last?.pdu.entityId.entity ?? this.takeNumber()
    if (number === undefined) return
    const pose = entity.shadowAt(nowMs)
    const acceleration = subtract(createVector(), this.next.velocity, pose.velocity)
    scale(acceleration, acceleration, CHECKS_PER_S)
    const state: MotionState = { ...pose, acceleration, timeMs: nowMs, predictor: RVW }
    const { protocolVersion, exerciseId, site, application } = this.settings
    const pdu = createEntityState({
      protocolVersion,
      exerciseId,
      timestamp: timestampFromSeconds(nowMs / 1000),
      entityId: { site, application, entity: number },
      ...describe(entity, ownerName, this.settings.entityType),
      ...frame.toDis(state, RVW),
      variableRecords: writeArticulations(parts, last?.pdu.variableRecords),
    })
    this.sent.set(entity.id, { pdu, state, parts, source })
    this.issue(pdu)
  }

  private isDue(last: Sent, timeMs: number): boolean {
    if (timeMs - last.state.timeMs > this.settings.heartbeatMs) return true
    predict(last.state, timeMs, this.reckoned)
    return (
      distance(this.reckoned.position, this.next.position) > this.settings.threshold ||
      angleBetween(this.reckoned.orientation, this.next.orientation) > this.settings.angleThreshold
    )
  }

  private haveMoved(parts: Articulation[], sent: Articulation[]): boolean {
    return parts.some(({ name, value }, index) => {
      const last = sent[index]
      const threshold = isAngle(name) ? this.settings.angleThreshold : PART_THRESHOLD
      return last?.name !== name || Math.abs(value - last.value) > threshold
    })
  }

  private deactivate(id: EntityId, frame: LocalFrame, nowMs: number): void {
    const last = this.sent.get(id)
    if (!last) return
    this.sent.delete(id)
    this.numbersInUse.delete(last.pdu.entityId.entity)
    predict(last.state, nowMs, this.reckoned)
    this.issue({
      ...last.pdu,
      ...frame.toDis({ ...this.reckoned, acceleration: createVector() }, RVW),
      timestamp: timestampFromSeconds(nowMs / 1000),
      appearance: DEACTIVATED,
    })
  }

  private issue(pdu: EntityStatePdu): void {
    this.sentPdus += 1
    this.send(encodeEntityState(pdu))
  }

  /** In rotation, so that a number rests as long as possible before it names another entity. */
  private takeNumber(): number | undefined {
    if (this.numbersInUse.size >= MAX_ID_NUMBER) return undefined
    do this.lastNumber = (this.lastNumber % MAX_ID_NUMBER) + 1
    while (this.numbersInUse.has(this.lastNumber))
    this.numbersInUse.add(this.lastNumber)
    return this.lastNumber
  }
}

/** Fields come from other nodes, so any of them may hold anything. */
function describe(entity: Entity, ownerName: string | undefined, defaultType: string): Partial<Description> {
  const { marking, name, force, entityType } = entity.fields
  const label = [marking, name, ownerName].find((text) => typeof text === 'string' && text !== '')
  const ownType = typeof entityType === 'string' ? parseEntityType(entityType) : undefined
  const isForce = typeof force === 'number' && Number.isInteger(force) && force >= 0 && force <= 255
  return {
    marking: asciiMarking(String(label ?? entity.kind)),
    forceId: isForce ? force : 1,
    entityType: ownType ?? parseEntityType(defaultType),
    appearance: entity.frozen ? FROZEN : 0,
  }
}

function asciiMarking(text: string): string {
  const unaccented = text.normalize('NFKD').replace(/\p{Mark}/gu, '')
  return unaccented.replace(/[^ -~]/gu, '?').slice(0, MARKING_BYTES)
}
