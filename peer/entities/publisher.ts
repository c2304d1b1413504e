import type { Interest } from '../../protocol/entity-messages.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { MotionSample } from '../api/motion.js'
import type { EntityContext } from './context.js'
import { Feed } from './feed.js'
import type { Handle } from './handle.js'
import { Publication } from './publication.js'

/** How often entities are held against peers' radii. */
const REVIEW_INTERVAL_MS = 100

/** The sending side: runs the send rule on every owned entity, and keeps a feed for each peer. */
export class Publisher {
  readonly feeds = new Map<NodeId, Feed>()
  errorSumM = 0
  errorSamples = 0
  private readonly publications = new Set<Publication>()
  private readonly coasting = new Set<Publication>()
  private touched: Publication[] = []
  /** No entity needs a check before this, unless it is touched. */
  private nextCheckMs = Infinity
  private nextReviewMs = 0

  constructor(private readonly context: EntityContext) {}

  /** The entity is announced at the next flush, with its state as it is by then. */
  add(entity: Handle, first: MotionSample, coast: boolean): Publication {
    const publication = new Publication(entity, first, coast, this.context, this.noteTouch)
    this.publications.add(publication)
    if (coast) this.coasting.add(publication)
    publication.touch()
    for (const feed of this.feeds.values()) feed.consider(publication, entity.epoch > 0)
    return publication
  }

  /** With a new owner it is handed over, and without one despawned. */
  remove(publication: Publication, newOwnerId?: NodeId): void {
    publication.publishFields(Infinity)
    publication.isEnded = true
    this.publications.delete(publication)
    this.coasting.delete(publication)
    for (const feed of this.feeds.values()) {
      if (newOwnerId === undefined) feed.withdraw(publication, 'despawn')
      else feed.handOver(publication, newOwnerId)
    }
  }

  open(peerId: NodeId): Feed {
    this.close(peerId)
    const feed = new Feed(peerId, this.context)
    this.feeds.set(peerId, feed)
    feed.ownViewpoint.update(this.context.roomSettings.visibility)
    return feed
  }

  close(peerId: NodeId): void {
    this.feeds.get(peerId)?.close()
    this.feeds.delete(peerId)
  }

  setInterest(peerId: NodeId, interest: Interest | undefined): void {
    this.feeds.get(peerId)?.setInterest(interest, this.publications)
  }

  clockStepped(stepMs: number): void {
    for (const publication of this.publications) {
      publication.reckoner.clockStepped(stepMs)
      publication.touch()
    }
  }

  advanceCoasting(localMs: number): void {
    // Even an empty loop allocates, and this runs in every `update`.
    if (this.coasting.size === 0) return
    for (const publication of this.coasting) publication.advanceCoasting(localMs)
  }

  /** Queues spawns and fields now, ahead of a message that may speak of them. False if it cannot yet. */
  flushTo(peerId: NodeId): boolean {
    const localMs = this.context.mesh.localNow()
    for (const publication of this.touched) publication.publishFields(localMs)
    return this.feeds.get(peerId)?.flush(true) ?? false
  }

  poll(localMs: number): number {
    const hasMoved = this.touched.length > 0
    this.checkTouched(localMs)
    if (localMs >= this.nextCheckMs) this.checkOverdue(localMs)

    const isReviewDue = localMs >= this.nextReviewMs
    if (isReviewDue) this.nextReviewMs = localMs + REVIEW_INTERVAL_MS
    const { visibility } = this.context.roomSettings
    // The viewpoint can move at any time, unannounced.
    let needsReview = visibility !== undefined && this.feeds.size > 0
    for (const feed of this.feeds.values()) {
      feed.ownViewpoint.update(visibility)
      const hasRadius = feed.peerViewpoint.interest !== undefined && this.publications.size > 0
      if (hasRadius && isReviewDue) {
        this.advanceCoasting(localMs)
        for (const publication of this.publications) feed.consider(publication, true)
      }
      if (feed.outbox.isBehind && (hasMoved || isReviewDue)) feed.outbox.review(this.context.mesh.roomNow())
      feed.flush()
      needsReview ||= hasRadius || feed.outbox.isBehind
    }
    return Math.min(this.nextCheckMs, needsReview ? this.nextReviewMs : Infinity)
  }

  private readonly noteTouch = (publication: Publication): void => {
    this.touched.push(publication)
    this.context.mesh.wake()
  }

  private checkTouched(localMs: number): void {
    if (this.touched.length === 0) return
    const { touched } = this
    this.touched = []
    for (const publication of touched) {
      publication.isTouched = false
      if (!publication.isEnded) this.check(publication, localMs)
    }
  }

  private checkOverdue(localMs: number): void {
    this.nextCheckMs = Infinity
    for (const publication of this.publications) {
      if (publication.nextCheckMs <= localMs) this.check(publication, localMs)
      else this.nextCheckMs = Math.min(this.nextCheckMs, publication.nextCheckMs)
    }
  }

  private check(publication: Publication, localMs: number): void {
    if (publication.check(localMs)) {
      this.errorSumM += publication.reckoner.errorM
      this.errorSamples += 1
    }
    this.nextCheckMs = Math.min(this.nextCheckMs, publication.nextCheckMs)
  }
}
