import { checkBoolean, checkProperties, oneOf } from '../../api/check.js'
import { ReckonError } from '../../api/error.js'
import type { AnyEntity } from '../../api/world.js'
import { distance } from '../../motion/vector.js'
import { checkBodyAndEntity, type RigidBodyLike, TOUCH_M, touchingHandles, type WorldLike } from './body.js'
import { BodyShare } from './body-share.js'
import { areWithin } from './engine.js'
import { FOLLOW_CHECKS } from './follower.js'
import { GhostWorld } from './ghost-world.js'
import { bodiesToTake } from './handover.js'
import type { SharedBody, ShareOptions } from './shared-body.js'
import { checkStep, StepClock } from './step-clock.js'

/** A Rapier world whose bodies can be shared with a room. */
export interface SharedPhysics {
  /** Shares a dynamic body both ways. Its owner changes when another node's body pushes it, or by `grab`. */
  share(body: RigidBodyLike, entity: AnyEntity, options?: ShareOptions): SharedBody
  /** In place of `world.step()`. It takes what `room.onStep` gives, so hidden tabs keep simulating. */
  step(dtS: number, timeMs?: number): void
  /** The two halves of `step`, to put around a `world.step()` of your own. */
  beforeStep(dtS: number, timeMs?: number): void
  afterStep(): void
}

const SHARE_CHECKS = { ...FOLLOW_CHECKS, avatar: checkBoolean, correction: oneOf(['forces', 'snapping']) }

/** Reading contacts out of Rapier is slow, so piles that nothing pushes are looked at only this often. */
const FULL_LOOK_INTERVAL_MS = 100
/** Bodies that met in the last step are no further apart than this. */
const MAX_REBOUND_M = 5
/** Each body in flight costs a step of its own. Any more go by PDUs. */
const MAX_FLIGHTS = 16

/** Prepares a Rapier world for sharing. */
export function sharePhysics(world: WorldLike): SharedPhysics {
  const shares = new Map<number, BodyShare>()
  const avatars = new Set<BodyShare>()
  const ghosts = new GhostWorld(world)
  let clock = new StepClock(0)
  let sinceFullLookMs = 0

  function share(body: RigidBodyLike, entity: AnyEntity, options: ShareOptions = {}): SharedBody {
    checkBodyAndEntity(body, entity)
    checkProperties('the options', options, SHARE_CHECKS)
    if (shares.has(body.handle)) {
      throw new ReckonError('invalid-argument', 'this body is shared already: call unshare() on it first')
    }
    const neighbours = {
      ghosts,
      ownAvatars: () =>
        avatarsOf(true).map(({ body, radius, flight }) => ({ body, radius, past: flight.past })),
      otherAvatars: () => avatarsOf(false),
      isClear: () => touching(shared).every(({ isAvatar }) => isAvatar) && flightCount() < MAX_FLIGHTS,
      meetsAvatar: (isMine: boolean) => avatarsOf(isMine).some((avatar) => meets(shared, avatar)),
    }
    const shared: BodyShare = new BodyShare(body, entity, options, neighbours, () => {
      if (shares.get(body.handle) === shared) shares.delete(body.handle)
      avatars.delete(shared)
      if (shares.size === 0) ghosts.free()
    })
    if (shared.isAvatar) avatars.add(shared)
    // With nothing shared there was no room to read the time from.
    if (shares.size === 0) clock = new StepClock(entity.room.localTime())
    shares.set(body.handle, shared)
    return shared
  }

  function beforeStep(dtS: number, timeMs?: number): void {
    checkStep('dtS', dtS)
    sinceFullLookMs += dtS * 1000
    let endMs = timeMs
    for (const shared of validShares()) {
      endMs ??= clock.advance(dtS, shared.entity.room.localTime())
      shared.beforeStep(dtS, endMs)
    }
  }

  function afterStep(): void {
    const all = validShares()
    const pushed = new Set(avatarsOf(true).flatMap((avatar) => (avatar.isDriven ? touching(avatar) : [])))
    // Parents first, since a child is published relative to where its parent is after this step.
    for (const shared of [...all].sort((a, b) => depthOf(a.entity) - depthOf(b.entity)))
      shared.afterStep(!shared.isAvatar && pushed.has(shared))
    if (all.every((shared) => shared.isLocal || shared.isAvatar)) return

    // A blow may last a single step.
    const looksAtAll = sinceFullLookMs >= FULL_LOOK_INTERVAL_MS
    if (looksAtAll) sinceFullLookMs = 0
    const active = all.filter((shared) => shared.isLocal && !shared.body.isSleeping())
    const seeds = looksAtAll ? active : active.filter((shared) => shared.isDriven || shared.isThrown)
    const nodeId = seeds[0]?.entity.room.id
    if (nodeId) for (const shared of bodiesToTake(seeds, touching, nodeId)) shared.takeOver()
  }

  function touching({ body, entity }: BodyShare): BodyShare[] {
    return touchingHandles(world, body, shares, entity.room.unitsPerMetre).flatMap(
      (handle) => shares.get(handle) ?? [],
    )
  }

  function avatarsOf(isMine: boolean): BodyShare[] {
    return [...avatars].filter(
      ({ entity, body }) => entity.isMine === isMine && entity.present && !entity.frozen && body.isValid(),
    )
  }

  function meets(shared: BodyShare, avatar: BodyShare): boolean {
    const metre = shared.entity.room.unitsPerMetre
    const gap = distance(shared.body.translation(), avatar.body.translation()) - shared.radius - avatar.radius
    if (gap > MAX_REBOUND_M * metre) return false
    return touching(shared).includes(avatar) || areWithin(shared.body, avatar.body, TOUCH_M * metre)
  }

  function flightCount(): number {
    return [...shares.values()].filter(({ flight }) => flight.isOn).length
  }

  function validShares(): BodyShare[] {
    for (const shared of shares.values()) if (!shared.body.isValid()) shared.unshare()
    return [...shares.values()]
  }

  function step(dtS: number, timeMs?: number): void {
    beforeStep(dtS, timeMs)
    if (dtS === 0) return
    world.timestep = dtS
    world.step()
    afterStep()
  }

  return { share, step, beforeStep, afterStep }
}

function depthOf({ parent }: AnyEntity): number {
  return parent && 'parent' in parent ? 1 + depthOf(parent) : 0
}
