import type { BitReader } from '../../../protocol/bits.js'
import { DEFAULT_KIND, type EntityMessage } from '../../../protocol/entity-messages.js'
import { copyJson } from '../../../protocol/json.js'
import { MAX_ENTITIES_PER_NODE } from '../../../protocol/limits.js'
import { MalformedError } from '../../../protocol/malformed.js'
import type { Pdu } from '../../../protocol/pdu.js'
import { readPduBatch } from '../../../protocol/pdu-batch.js'
import type { ChannelStep } from '../../../protocol/pdu-channels.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { EntityId, Fields } from '../../api/entity.js'
import type { Refused } from '../../api/events.js'
import type { TrafficStats } from '../../api/stats.js'
import { ChannelValues } from '../channels.js'
import type { EntityContext } from '../context.js'
import type { EntityRecord } from '../entity.js'
import { deletionsOf, type FieldState, NO_FIELDS, salvagePeerFields } from '../fields.js'
import { toPreset } from '../settings.js'
import { allStamped, withWritten } from '../stamps.js'
import type { AnnouncementOf } from './announcement.js'
import { MotionGuard } from './motion-guard.js'

/** PDUs that overtook their announcement, or the opening of their frame. Beyond this their packets go unacknowledged, and are repaired. */
const MAX_EARLY_PDUS = 1024
/** A PDU from further ahead would shut out the true ones until its time came. */
const MAX_PDU_LEAD_MS = 2000
/** Slots are consecutive, but a malformed announcement leaves a gap. */
const MAX_SLOT_GAP = 64
/** A node may inherit as many entities as it may spawn. */
const MAX_ANNOUNCEMENTS = 2 * MAX_ENTITIES_PER_NODE

export type Announcement = AnnouncementOf<EntityRecord>

export interface AnnouncementEvents {
  announced(announcement: Announcement): void
  moved(entity: EntityRecord, pdu: Pdu, announcement: Announcement): void
  /** It was attached or detached, and the announcement has the first PDU of that. */
  reframed(entity: EntityRecord, announcement: Announcement): void
  stepped(entity: EntityRecord, step: ChannelStep, atMs: number): void
  /** Its fields, its preset, or whether it is hidden. `atMs` is when, if the owner said. */
  changed(entity: EntityRecord, announcement: Announcement, atMs: number | undefined): void
  withdrawn(
    announcement: Announcement,
    reason: 'despawn' | 'exit' | 'handover',
    atMs: number | undefined,
  ): void
}

/** Reads what one peer sends about its entities. Slots are the link's own, so it can name nobody else's. */
export class PeerReceiver {
  readonly byId = new Map<EntityId, Announcement>()
  private readonly bySlot = new Map<number, Announcement>()
  private readonly early = new Map<number, Pdu>()
  private readonly counts: TrafficStats
  private nextSlot = 0

  constructor(
    private readonly peerId: NodeId,
    private readonly context: EntityContext,
    private readonly events: AnnouncementEvents,
  ) {
    this.counts = context.countsOf(peerId)
  }

  /** Returns whether every PDU was kept or is known to be useless. */
  readPdus(reader: BitReader, sentAtMs: number): boolean {
    // All are decoded before any is used, so that a malformed packet changes nothing.
    const batch = readPduBatch(reader, sentAtMs)
    for (const { pdu } of batch) checkLead(pdu, sentAtMs)
    this.counts.receivedPdus += batch.length

    let keptAll = true
    for (const { slot, pdu } of batch) {
      const announcement = this.bySlot.get(slot)
      const isEarly = announcement ? frameOf(pdu) > frameOf(announcement.pdu) : slot >= this.nextSlot
      if (isEarly) keptAll = this.keepEarly(slot, pdu) && keptAll
      else if (announcement) this.move(announcement, pdu)
    }
    return keptAll
  }

  receive(message: Extract<EntityMessage, { slot: number }>, pdu: Pdu | undefined): void {
    if (message.type === 'announce') {
      this.announce(message, pdu)
      return
    }
    const announcement = this.bySlot.get(message.slot)
    if (!announcement) throw new MalformedError(`slot ${message.slot} was never announced`)
    const atMs = 'atMs' in message ? message.atMs : pdu?.timeMs
    switch (message.type) {
      case 'key':
        this.move(announcement, this.takePdu(pdu))
        return
      case 'frame':
        this.reframe(announcement, message.slot, message.parent, this.takePdu(pdu))
        return
      case 'names':
        this.checkChannels(announcement, message.names, undefined)
        announcement.channelNames = message.names
        this.move(announcement, announcement.pdu)
        return
      case 'fields': {
        const { fields, deleted = [], given } = message
        const values = copyJson({ ...announcement.sentFields, ...fields, ...deletionsOf(deleted) }) as Fields
        const refusal = this.takeFields(announcement, { values, given })
        const keys = [...Object.keys(fields), ...deleted].map((name) => `f${name}`)
        announcement.stamps = withWritten(announcement.stamps, keys, announcement.epoch)
        announcement.fieldsAtMs = atMs ?? 0
        announcement.mark = message.mark ?? announcement.mark
        // A field that still does not fit was reported when it came.
        if (refusal && refusal !== announcement.fieldsRefusal) this.refuse('fields', announcement, refusal)
        announcement.fieldsRefusal = refusal
        if (!message.channels) break
        // Channels that are refused take nothing else with them.
        if (announcement.entity) this.events.changed(announcement.entity, announcement, atMs)
        this.step(announcement, message.channels, this.takePdu(pdu))
        return
      }
      case 'show':
        this.move(announcement, this.takePdu(pdu))
        announcement.hidden = false
        break
      case 'hide':
        announcement.hidden = true
        break
      case 'preset':
        announcement.preset = toPreset(message.preset)
        break
      default:
        if (pdu) this.move(announcement, this.takePdu(pdu))
        this.bySlot.delete(message.slot)
        this.early.delete(message.slot)
        this.byId.delete(announcement.id)
        announcement.heardAtMs = this.context.mesh.localNow()
        announcement.isHandedOver = message.type === 'handover'
        this.events.withdrawn(announcement, message.type, atMs)
        return
    }
    if (announcement.entity) this.events.changed(announcement.entity, announcement, atMs)
  }

  private announce(message: Extract<EntityMessage, { type: 'announce' }>, sentPdu: Pdu | undefined): void {
    const { slot, serial = slot, taken, kind = DEFAULT_KIND, fields = {}, given, lifeMs } = message
    if (this.context.mesh.players.isSpectator(this.peerId))
      throw new MalformedError('a spectator owns nothing')
    if (slot < this.nextSlot || slot > this.nextSlot + MAX_SLOT_GAP) {
      throw new MalformedError(`slot ${slot} was announced out of turn`)
    }
    this.nextSlot = slot + 1
    const early = this.early.get(slot)
    this.early.delete(slot)
    const id = taken?.id ?? `${this.peerId}.${serial}`
    if (this.byId.has(id)) throw new MalformedError(`entity ${id} was announced twice`)
    if (this.byId.size >= MAX_ANNOUNCEMENTS) throw new MalformedError('it announced too many entities')

    const pdu = this.takePdu(sentPdu)
    pdu.parentId = message.parent
    const limits = this.context.settings.motionLimitsOf(kind)
    const announcement: Announcement = {
      id,
      kind,
      persistent: message.persistent ?? message.keepForMs !== undefined,
      outlivesWait: message.persistent ?? false,
      keepForMs: message.keepForMs,
      transferable: !message.untransferable,
      endsAtMs: lifeMs === undefined ? undefined : this.context.mesh.localNow() + lifeMs,
      guard: limits && new MotionGuard(limits, (run) => this.context.events.call('checkMotion', run)),
      ownerId: this.peerId,
      epoch: taken?.epoch ?? 0,
      sentFields: fields,
      fieldsAtMs: message.atMs ?? 0,
      mark: message.mark ?? 0,
      stamps: taken?.stamps ?? allStamped(0),
      first: taken && { pdu, channelNames: message.names ?? [], stepped: message.channels ?? {} },
      fields: NO_FIELDS,
      pdu,
      channelNames: message.names ?? [],
      stepped: message.channels ?? {},
      sinceMs: pdu.timeMs,
      preset: toPreset(message.preset),
      hidden: message.hidden ?? false,
      entering: message.entering ?? false,
      entity: undefined,
    }
    if (message.names || message.channels)
      this.checkChannels(announcement, announcement.channelNames, undefined)
    announcement.fieldsRefusal = this.takeFields(announcement, { values: fields, given })
    this.bySlot.set(slot, announcement)
    this.byId.set(id, announcement)
    this.events.announced(announcement)
    if (announcement.fieldsRefusal) this.refuse('fields', announcement, announcement.fieldsRefusal)
    if (early) this.takeEarly(announcement, slot, early)
  }

  /** Returns why some of them were refused, if any were. */
  private takeFields(announcement: Announcement, sent: FieldState): string | undefined {
    const schema = this.context.settings.schemaOf(announcement.kind)
    const { fields, refusal } = salvagePeerFields(sent, schema, announcement.fields)
    announcement.fields = fields
    announcement.sentFields = sent.values
    if (refusal) this.counts.droppedMessages += 1
    return refusal
  }

  private refuse(what: Refused['what'], { entity }: Announcement, reason: string): void {
    const { events, mesh } = this.context
    const from = this.peerId
    events.emit('refused', {
      what,
      from,
      playerId: mesh.players.playerOf(from),
      entity: entity?.handle,
      reason,
    })
  }

  private reframe(announcement: Announcement, slot: number, parentId: string | undefined, pdu: Pdu): void {
    if (frameOf(pdu) <= frameOf(announcement.pdu)) throw new MalformedError('a frame was opened out of turn')
    pdu.parentId = parentId
    announcement.pdu = pdu
    if (announcement.entity) this.events.reframed(announcement.entity, announcement)
    const early = this.early.get(slot)
    this.early.delete(slot)
    if (early) this.takeEarly(announcement, slot, early)
  }

  private step(announcement: Announcement, step: ChannelStep, moment: Pdu): void {
    this.checkChannels(announcement, announcement.channelNames, step)
    announcement.stepped = { ...announcement.stepped, ...step }
    if (announcement.entity)
      this.events.stepped(announcement.entity, step, (moment.channels ?? moment).timeMs)
    this.move(announcement, moment)
  }

  /** Channels keep their types, which are those that this node declared if it did, and stay within the limit. */
  private checkChannels(
    announcement: Announcement,
    names: readonly string[],
    step: ChannelStep | undefined,
  ): void {
    const { kind, stepped } = announcement
    const values = new ChannelValues(this.context.settings.channelsOf(kind))
    for (const changes of [Object.fromEntries(names.map((name) => [name, 0])), stepped, step ?? {}]) {
      const cause = values.problemWith(changes)
      if (cause) this.refuse('channels', announcement, cause.message)
      if (cause) throw new MalformedError('channels are too many or do not fit their kind', { cause })
      for (const [name, value] of Object.entries(changes)) values.set(name, value)
    }
  }

  private takePdu(pdu: Pdu | undefined): Pdu {
    if (!pdu) throw new MalformedError('a message lacks its PDU')
    this.counts.receivedPdus += 1
    // It is not held to this node's clock, which is behind by any time after a sleep: it would not be sent again.
    return pdu
  }

  private move(announcement: Announcement, pdu: Pdu): void {
    // The last PDU of an earlier frame has come reliably, so one that was overtaken is of no use.
    if (frameOf(pdu) !== frameOf(announcement.pdu)) return
    const objection =
      pdu === announcement.pdu ? undefined : announcement.guard?.objectTo(pdu, announcement.pdu)
    if (objection !== undefined) {
      this.refuse('motion', announcement, objection)
      return
    }
    pdu.parentId = announcement.pdu.parentId
    if (pdu.timeMs > announcement.pdu.timeMs) announcement.pdu = pdu
    if (announcement.entity) this.events.moved(announcement.entity, pdu, announcement)
  }

  private takeEarly(announcement: Announcement, slot: number, pdu: Pdu): void {
    if (frameOf(pdu) > frameOf(announcement.pdu)) this.early.set(slot, pdu)
    else this.move(announcement, pdu)
  }

  private keepEarly(slot: number, pdu: Pdu): boolean {
    const kept = this.early.get(slot)
    if (!kept && this.early.size >= MAX_EARLY_PDUS) return false
    if (!kept || pdu.timeMs > kept.timeMs) this.early.set(slot, pdu)
    return true
  }
}

function frameOf(pdu: Pdu): number {
  return pdu.frame ?? 0
}

function checkLead(pdu: Pdu, nowMs: number): void {
  if (Math.max(pdu.timeMs, pdu.channels?.timeMs ?? -Infinity) > nowMs + MAX_PDU_LEAD_MS)
    throw new MalformedError('a PDU is from the future')
}
