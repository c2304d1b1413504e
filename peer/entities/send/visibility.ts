// Visibility radii: how a node tells each peer what it wants to see, and what an owner then owes that peer.

import type { EntityMessage, Interest } from '../../../protocol/entity-messages.js'
import type { Vec3 } from '../../../protocol/geometry.js'
import type { NodeId } from '../../../protocol/signaling.js'
import {
  decodeViewpointNote,
  encodeViewpointNote,
  INTEREST_SERIAL_RANGE,
} from '../../../protocol/viewpoint.js'
import { isVector } from '../../api/check-sample.js'
import type { Visibility } from '../../api/options.js'
import { addScaled, createVector, distance, isZero } from '../../motion/vector.js'
import type { EntityContext, EntityData } from '../context.js'
import type { PduSource } from './subscription.js'

/** The most that a peer's idea of the viewpoint is allowed to be off, as a share of the radius. */
const VIEWPOINT_SLACK = 0.1
/** The unit of a note, likewise. */
const STEP = 0.01
const NOTE_INTERVAL_MS = 150
/** Notes count from the last reliable message, and grow long far from it. */
const MAX_NOTE_RADII = 2

/**
 * Keeps one peer told of this node's visibility. A packet for each move of the viewpoint would cost as much
 * as the radius saves, so moves ride on packets that leave anyway. The last one is repeated, so loss mends itself.
 */
export class ViewpointSender {
  private interest: Interest | undefined
  private serial = 0
  private told: Vec3 = createVector()
  private hasSentNote = false
  private lastNoteMs = -Infinity
  private pins: readonly string[] = []

  constructor(private readonly send: (message: EntityMessage) => void) {}

  /** An owner must know where its entities' parents are, however far they take them. */
  pin(ids: readonly string[]): void {
    if (ids !== this.pins && ids.length + this.pins.length > 0) this.send({ type: 'pin', ids: [...ids] })
    this.pins = ids
  }

  /** Sends a reliable message: first of all, and then where notes have not done the job. */
  update(visibility: Visibility | undefined): void {
    if (this.serial > 0 && !this.isOutdated(visibility)) return
    // The user's vector can turn to NaN at any time, with no call to refuse.
    if (visibility && isVector(visibility.viewpoint)) this.told = createVector(visibility.viewpoint)
    this.interest = visibility && { ...visibility, viewpoint: shorten(this.told, visibility.radius) }
    this.serial += 1
    this.hasSentNote = false
    this.send({ type: 'interest', within: this.interest })
  }

  /** For a packet that is about to leave. */
  takeNote(visibility: Visibility | undefined, localMs: number): Uint8Array | undefined {
    const { interest } = this
    if (!interest || !visibility || localMs - this.lastNoteMs < NOTE_INTERVAL_MS) return undefined
    const { viewpoint } = visibility
    if (!isVector(viewpoint) || isOutOfReach(viewpoint, interest)) return undefined
    const stepsOn = (axis: keyof Vec3) =>
      Math.round((viewpoint[axis] - interest.viewpoint[axis]) / (STEP * interest.radius))
    const steps = { x: stepsOn('x'), y: stepsOn('y'), z: stepsOn('z') }
    if (isZero(steps) && !this.hasSentNote) return undefined
    this.told = createVector(viewpoint)
    this.hasSentNote = true
    this.lastNoteMs = localMs
    return encodeViewpointNote({ serial: this.serial, steps })
  }

  private isOutdated(visibility: Visibility | undefined): boolean {
    const { interest } = this
    if (!visibility || !interest) return visibility !== interest
    const { viewpoint, radius, fullDetailRadius } = visibility
    if (radius !== interest.radius || fullDetailRadius !== interest.fullDetailRadius) return true
    if (!isVector(viewpoint)) return false
    return distance(viewpoint, this.told) > VIEWPOINT_SLACK * radius || isOutOfReach(viewpoint, interest)
  }
}

/** One peer's visibility, as far as it has told this node. */
export class ViewpointReceiver {
  /** Undefined for the whole world. */
  interest: Interest | undefined
  /** The entities that it needs wherever they are. */
  pins: ReadonlySet<string> = new Set()
  private base: Interest | undefined
  private serial = 0

  receiveInterest(interest: Interest | undefined): void {
    this.base = interest
    this.interest = interest
    this.serial += 1
  }

  receiveNote(bytes: Uint8Array): void {
    const { base } = this
    const { serial, steps } = decodeViewpointNote(bytes)
    if (!base || serial !== this.serial % INTEREST_SERIAL_RANGE) return
    this.interest = {
      ...base,
      viewpoint: addScaled(createVector(), base.viewpoint, steps, STEP * base.radius),
    }
  }
}

function isOutOfReach(viewpoint: Vec3, interest: Interest): boolean {
  return distance(viewpoint, interest.viewpoint) > MAX_NOTE_RADII * interest.radius
}

/** For JSON. Any error in it is far below the slack. */
function shorten({ x, y, z }: Vec3, radius: number): Vec3 {
  const perUnit = 10 ** Math.min(Math.ceil(3 - Math.log10(radius)), 12)
  const round = (value: number): number => Math.round(value * perUnit) / perUnit
  return { x: round(x), y: round(y), z: round(z) }
}

/** An entity enters at the radius and leaves at this many radii, so one on the edge does not flicker. */
const EXIT_RADII = 1.15
/** A child is sent a little further, so that it is there whenever its parent is shown. The receiver hides it till then. */
const CHILD_RADII = 1.3

/** How one peer should have one entity. Undefined means not at all. */
export type Need = { hidden: boolean; looseness: number } | undefined

const IN_FULL: Need = { hidden: false, looseness: 1 }
/** Any node may become the arbiter and have to inherit it: a PDU a second is enough for that. */
const FOR_SUCCESSOR: Need = { hidden: true, looseness: Infinity }

export function needOf(
  entity: Readonly<EntityData>,
  peerId: NodeId,
  { interest, pins }: ViewpointReceiver,
  isShown: boolean,
  context: EntityContext,
): Need {
  if (!interest) return IN_FULL
  const root = entity.root()
  if (root.ownerId === peerId || pins.has(entity.id) || pins.has(root.id)) return IN_FULL
  const { radius, viewpoint, fullDetailRadius = Infinity } = interest
  const { position } = root.parentId === undefined && root === entity ? entity.localPose : root.worldPose()
  const distanceM = distance(position, viewpoint)
  const hidden = distanceM > radius * (isShown ? EXIT_RADII : 1) * (root === entity ? 1 : CHILD_RADII)
  if (hidden && context.mesh.view?.arbiter !== peerId)
    return entity.persistent || context.tree().carriesPersistent(entity.id) ? FOR_SUCCESSOR : undefined
  // The arbiter judges hits on all it does not show, and has those as precisely as what is at its edge.
  // Notes keep the viewpoint far closer than its slack, which in a wide radius would swallow the whole of the detail.
  const slackM = Math.min(radius * VIEWPOINT_SLACK, radius * STEP + fullDetailRadius / 2)
  const nearestM = Math.min(radius, distanceM - slackM)
  return { hidden, looseness: Math.max(1, nearestM / fullDetailRadius) }
}

/** The order in which a joiner is told of entities: characters and what moves, then the rest, each nearest first. */
export function byInterest(sources: Iterable<PduSource>, interest: Interest | undefined): PduSource[] {
  const ranked = [...sources].map((source) => {
    const { entity, pdu } = source
    const isStill = isZero(pdu.velocity) && entity.settings.preset !== 'character'
    const distanceM = interest ? distance(entity.root().worldPose().position, interest.viewpoint) : 0
    return { source, isStill, distanceM }
  })
  ranked.sort((a, b) => Number(a.isStill) - Number(b.isStill) || a.distanceM - b.distanceM)
  return ranked.map(({ source }) => source)
}
