// Only an avatar's owner knows whether it struck a flying body, and its word takes a trip. Meanwhile each node shows
// its own guess. Every PDU of the avatar tells more of where it was at that moment, so the guess is made again: a
// wrong one is put right while the gap is still small.
import type { Launch } from '../../../protocol/body-news.js'
import type { Pose } from '../../api/motion.js'
import type { AnyEntity } from '../../api/world.js'
import { distance, length } from '../../motion/vector.js'
import type { RigidBodyLike } from './body.js'
import type { GhostWorld, Obstacle } from './ghost-world.js'
import { Past } from './past.js'
import { Trajectory } from './trajectory.js'

/** An avatar that was elsewhere by this share of its radius would have struck the body differently. */
const REVISED_SHARE = 0.02
/** After a wrong guess, the body passes through avatars for this long. */
const PASSING_MS = 150
/** A gentler contact changes too little in a trip to be worth a guess. */
const LEAST_BLOW_M_PER_S = 2

/** Another node's. */
export interface Avatar {
  readonly body: RigidBodyLike
  readonly entity: AnyEntity
  readonly radius: number
}

type Striker = Obstacle & { readonly avatar: Avatar }

interface Rebound {
  readonly trajectory: Trajectory
  /** When the step began in which the body met the avatar. */
  readonly roomMs: number
  readonly striker: Striker
}

export class Guess {
  /** Where the news has had the body lately. */
  readonly path = new Past()
  private rebound: Rebound | undefined
  private passesUntilMs = -Infinity

  constructor(
    private readonly ghosts: GhostWorld,
    private readonly body: RigidBodyLike,
    private readonly radius: number,
  ) {}

  get isOn(): boolean {
    return this.rebound !== undefined
  }

  forget(): void {
    this.rebound = undefined
    this.path.erase(() => true)
  }

  /** Looks again at the time since `sinceMs`, of which no word can be expected yet. True if the guess has changed. */
  revise(launch: Launch, avatars: readonly Avatar[], sinceMs: number): boolean {
    const before = this.rebound
    if (before && before.roomMs < sinceMs) {
      this.rebound = undefined
      this.passesUntilMs = before.roomMs + PASSING_MS
    } else if (!before || isRevised(before)) {
      this.rebound = this.find(launch, avatars, Math.max(sinceMs, this.passesUntilMs))
    }
    return this.rebound !== before
  }

  /** Leaves `out` alone if there is no guess. */
  poseAt(avatars: readonly Avatar[], roomMs: number, out: Pose): Pose {
    const trajectory = this.rebound?.trajectory
    if (!trajectory) return out
    while (!trajectory.reaches(roomMs))
      trajectory.step(this.strikers(avatars, trajectory.end, trajectory.endMs, trajectory.launch.stepS))
    return trajectory.poseAt(roomMs, out)
  }

  private find(launch: Launch, avatars: readonly Avatar[], sinceMs: number): Rebound | undefined {
    const moments = this.path.since(sinceMs)
    const [first] = moments
    if (!first) return undefined
    // Most avatars are far off, and one look rules them out. The factor allows for speeding up.
    const spanS = 2 * moments.length * launch.stepS
    const near = avatars.filter((avatar) => {
      const { position, velocity } = shadowOf(avatar, first.roomMs)
      const travel = (length(velocity) + length(first.pose.velocity)) * spanS
      return distance(position, first.pose.position) < 2 * (avatar.radius + this.radius) + travel
    })
    for (const { roomMs, pose } of moments) {
      const strikers = this.strikers(near, pose, roomMs, launch.stepS)
      const [striker] = strikers
      if (!striker) continue
      const trajectory = new Trajectory(this.ghosts, this.body, { ...launch, ...pose }, roomMs)
      if (trajectory.step(strikers)) return { trajectory, roomMs, striker }
    }
    return undefined
  }

  /** The avatars that could strike the body in the step from this pose. */
  private strikers(
    avatars: readonly Avatar[],
    from: Readonly<Pose>,
    roomMs: number,
    stepS: number,
  ): Striker[] {
    return avatars.flatMap((avatar) => {
      const pose = shadowOf(avatar, roomMs)
      const speed = distance(pose.velocity, from.velocity)
      const isNear = distance(pose.position, from.position) < avatar.radius + this.radius + speed * stepS
      const isBlow = speed > LEAST_BLOW_M_PER_S * avatar.entity.room.unitsPerMetre
      return isNear && isBlow ? [{ avatar, body: avatar.body, pose }] : []
    })
  }
}

/** Not its follower, which is smoothed, and so is twice as far off in a turn. */
function shadowOf({ entity }: Avatar, roomMs: number): Pose {
  return entity.shadowAt(entity.room.toLocalTime(roomMs))
}

function isRevised({ striker: { avatar, pose }, roomMs }: Rebound): boolean {
  return distance(shadowOf(avatar, roomMs).position, pose.position) > REVISED_SHARE * avatar.radius
}
