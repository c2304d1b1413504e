import type { Kinds } from '../../peer/api/kinds.js'
import type { Room } from '../../peer/api/room.js'
import { length } from '../../peer/motion/vector.js'
import { decodeStatesAndUpdates } from '../decode.js'
import type { EntityStatePdu, EntityStateUpdate } from '../entity-state.js'
import { geodeticFromLocation } from '../geodesy.js'
import { LocalFrame, MAX_DISTANCE_M } from '../local-frame.js'
import { formatEntityId } from '../notation.js'
import { Inbound } from './inbound.js'
import {
  type GatewayOptions,
  type GatewaySettings,
  type GatewaySkipReason,
  resolveSettings,
} from './options.js'
import { CHECKS_PER_S, Outbound } from './outbound.js'

/** Well above anything that flies or orbits, in m/s, m/s² and rad/s. */
const MAX_RATE = 1e5
const LAST_ALGORITHM = 9

/** Counts since a gateway was created. */
export interface GatewayStats {
  /** Entity State and Entity State Update PDUs that were applied. */
  receivedPdus: number
  sentPdus: number
  /** DIS entities that are in the room now. */
  importedEntities: number
  /** The room's entities that DIS is told of now. */
  exportedEntities: number
  /** How many PDUs were left out, by reason. */
  skipped: Partial<Record<GatewaySkipReason, number>>
}

/** Joins DIS traffic to a room. It has no socket: datagrams are handed in and out. */
export interface Gateway {
  readonly settings: Readonly<GatewaySettings>
  /** Undefined until there is an origin. */
  readonly frame: LocalFrame | undefined
  /** Takes a datagram, whatever is in it. `arrivalMs` is on the scale of `room.localTime()`, by default now. */
  receive(datagram: Uint8Array, arrivalMs?: number): void
  /** Removes every DIS entity from the room, as when a capture starts again. */
  clear(): void
  stats(): GatewayStats
  /** Removes the DIS entities from the room, and tells DIS that the room's entities are gone. */
  close(): void
}

/** Starts a gateway: DIS entities become entities of kind `'dis'`, and all other kinds go out as PDUs. */
export function createGateway<K extends Kinds>(room: Room<K>, options: GatewayOptions = {}): Gateway {
  return new RoomGateway(room as unknown as Room, options)
}

class RoomGateway implements Gateway {
  readonly settings: GatewaySettings
  frame: LocalFrame | undefined
  private readonly inbound: Inbound
  private readonly outbound: Outbound | undefined
  private readonly skipped: GatewayStats['skipped'] = {}
  private readonly stopTicker: () => void
  private receivedPdus = 0
  private closed = false

  constructor(
    private readonly room: Room,
    private readonly options: GatewayOptions,
  ) {
    this.settings = resolveSettings(options, room.id)
    this.frame = options.origin && new LocalFrame(options.origin)
    this.inbound = new Inbound(room, this.settings, options.timeoutMs)
    this.outbound = options.send && new Outbound(room, this.settings, options.send)
    this.stopTicker = room.onStep(() => this.step(room.localTime()), CHECKS_PER_S)
  }

  receive(datagram: Uint8Array, arrivalMs = this.room.localTime()): void {
    if (this.closed) return
    for (const pdu of decodeStatesAndUpdates(datagram, (reason) => this.skip(reason, undefined))) {
      if (pdu.exerciseId !== this.settings.exerciseId) {
        this.skip('other-exercise', String(pdu.exerciseId))
        continue
      }
      const objection = this.accept(pdu, arrivalMs)
      if (objection) this.skip(objection, formatEntityId(pdu.entityId))
      if (!objection || objection === 'too-many-parts') this.receivedPdus += 1
    }
  }

  clear(): void {
    this.inbound.clear()
  }

  stats(): GatewayStats {
    return {
      receivedPdus: this.receivedPdus,
      sentPdus: this.outbound?.sentPdus ?? 0,
      importedEntities: this.inbound.size,
      exportedEntities: this.outbound?.size ?? 0,
      skipped: { ...this.skipped },
    }
  }

  close(): void {
    this.closed = true
    this.stopTicker()
    this.inbound.clear()
    if (this.frame) this.outbound?.deactivateAll(this.frame, this.room.localTime())
  }

  private accept(
    heard: EntityStatePdu | EntityStateUpdate,
    arrivalMs: number,
  ): GatewaySkipReason | undefined {
    const pdu = 'entityType' in heard ? heard : this.inbound.completed(heard)
    // An update says nothing of what its entity is, so it is of no use before an Entity State PDU.
    if (!pdu) return 'other-type'
    const { site, application } = pdu.entityId
    if (this.outbound && site === this.settings.site && application === this.settings.application)
      return 'echo'
    if (!isPlausible(pdu)) return 'nonsensical'
    this.frame ??= new LocalFrame(geodeticFromLocation(pdu.location))
    return this.inbound.accept(pdu, this.frame, arrivalMs)
  }

  private step(nowMs: number): void {
    this.inbound.expire(nowMs)
    this.inbound.moveParts(nowMs)
    if (this.frame) this.outbound?.check(this.frame, nowMs)
  }

  private skip(reason: GatewaySkipReason, detail: string | undefined): void {
    this.skipped[reason] = (this.skipped[reason] ?? 0) + 1
    this.options.onSkip?.(reason, detail)
  }
}

/** An entity at the very centre of the Earth is one that its simulation has not placed yet. */
function isPlausible({
  location,
  velocity,
  acceleration,
  angularVelocity,
  algorithm,
}: EntityStatePdu): boolean {
  const fromCentre = length(location)
  const fastest = Math.max(length(velocity), length(acceleration), length(angularVelocity))
  return fromCentre > 0 && fromCentre < MAX_DISTANCE_M && fastest < MAX_RATE && algorithm <= LAST_ALGORITHM
}
