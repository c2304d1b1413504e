import type { Vec3 } from '../../protocol/geometry.js'
import type { Parent } from '../api/entity.js'
import type { Pose } from '../api/motion.js'
import { fadeOut } from '../motion/channel.js'
import { copyPose, createPose, stop } from '../motion/pose.js'
import { rotationBetween, turn } from '../motion/quaternion.js'
import { addScaled, createVector, length, sum } from '../motion/vector.js'

/** Marks the id of a parent that is a world object. No entity's id starts with it. */
export const OBJECT_PREFIX = '#'

/** An entity or a world object, as something to be attached to. Poses are in the world, and good until the next call. */
export interface Frame {
  readonly handle: Parent
  /** As it is drawn now. */
  worldPose(): Readonly<Pose>
  worldPoseAt(roomMs: number, out: Pose, isCarried?: boolean): Pose
}

/** What an attached entity has besides its pose in the world. */
export class Attachment {
  /** In the parent's frame. Samples and PDUs write this one. */
  readonly local = createPose()
  /** Undefined while the parent is not here, or cannot be followed. */
  parent: Frame | undefined
  /** The parent is gone for good, or following it would make a cycle. The child's owner will detach it. */
  isBroken = false
  /** Where the parent was when it was lost. */
  private last: Pose | undefined

  constructor(readonly parentId: string) {}

  /** Undefined if the parent has never been here. */
  frame(): Readonly<Pose> | undefined {
    return this.parent?.worldPose() ?? this.last
  }

  frameAt(roomMs: number, isCarried = false): Readonly<Pose> | undefined {
    return this.parent?.worldPoseAt(roomMs, createPose(), isCarried) ?? this.last
  }

  /** For a parent that this node has never had: where a state says that it was. */
  assume(frame: Pose): void {
    this.last = frame
  }

  /** Stays where the parent is now. One that it never followed may be given. */
  letGo(parent = this.parent): void {
    if (parent && (this.parent || !this.last)) this.last = stop(copyPose(createPose(), parent.worldPose()))
    this.parent = undefined
  }
}

/** In m/s: how fast a slide is at its middle, as far as that keeps it within these times. */
const SLIDE_SPEED = 4
const SHORTEST_SLIDE_MS = 120
const LONGEST_SLIDE_MS = 800

/**
 * Hides the step that a change of parent would show. Each node draws the child and its parent with errors and delays
 * of their own, so the two are seldom as far apart as they were on the child's owner.
 */
export class Slide {
  readonly endMs: number
  private readonly offset: Vec3
  private readonly twist: Vec3

  /** It holds for as long as the entity has this many `teleports`. */
  constructor(
    from: Readonly<Pose>,
    to: Readonly<Pose>,
    private readonly startMs: number,
    metre: number,
    readonly teleports: number,
  ) {
    this.offset = sum(1, from.position, -1, to.position)
    this.twist = rotationBetween(createVector(), to.orientation, from.orientation)
    // The curve's top speed is 1.5 times its mean.
    const wantedMs = (1500 * length(this.offset)) / (SLIDE_SPEED * metre)
    this.endMs = startMs + Math.min(Math.max(wantedMs, SHORTEST_SLIDE_MS), LONGEST_SLIDE_MS)
  }

  apply({ position, orientation }: Pose, roomMs: number): void {
    const share = fadeOut((roomMs - this.startMs) / (this.endMs - this.startMs))
    addScaled(position, position, this.offset, share)
    turn(orientation, orientation, this.twist, share)
  }
}
