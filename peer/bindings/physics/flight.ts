// A fast body is in flight: every node has the engine roll it forward from the latest news, so a bounce surprises
// nobody. The node that sent that news is the leader. Its real world is the truth, and it sends news again when that
// leaves the trajectory. Whoever touches the body becomes the leader at once, and the latest touch wins everywhere.
// docs/internals/bodies.md has the states.
import {
  type BodyNews,
  isLaunchable,
  type Launch,
  outranks,
  roundNewsTime,
  SHORTEST_STEP_S,
} from '../../../protocol/body-news.js'
import type { Pose } from '../../api/motion.js'
import type { AnyEntity } from '../../api/world.js'
import { copyPose, createPose } from '../../motion/pose.js'
import { angleBetween } from '../../motion/quaternion.js'
import { add, addScaled, createVector, distance, length, subtract } from '../../motion/vector.js'
import { placeBody, type RigidBodyLike, readPose } from './body.js'
import { Easing } from './easing.js'
import type { Body } from './engine.js'
import type { GhostWorld, Obstacle } from './ghost-world.js'
import { type Avatar, Guess } from './guess.js'
import { NewsLine, type NewsListener } from './news-line.js'
import { type Moment, PAST_MS, Past } from './past.js'
import { Trajectory } from './trajectory.js'

/** A body takes off above the first speed, and lands when it has been below the second for a while. */
const FAST_M_PER_S = 5
const SLOW_M_PER_S = 2
/** Its replica must have caught up by then, since the body follows that from there on. */
const SLOW_FOR_MS = 1000
/** The leader repeats itself this often. If it falls silent, the owner goes on before the others give up. */
const REPEAT_MS = 500
const OWNER_PATIENCE_MS = 1100
const GIVE_UP_MS = 5000
/** If this node skips steps for longer, the body has flown on meanwhile. */
const HITCH_MS = 50
/** A difference in velocity counts as the error that it makes in this time. */
const LOOK_AHEAD_S = 0.1
/** Two runs of the same step differ by less. */
const SAME_M = 0.02
/** Misses are counted with this memory. What misses often, as a driven or jointed body does, is better off with PDUs. */
const MISS_MEMORY_MS = 500
const MOST_MISSES_TO_TAKE_OFF = 0.5
const MOST_MISSES_IN_FLIGHT = 5
/** Forces would take a second to close a larger gap. */
const LANDING_GAP_M = 1
/** A touch is sent at the end of its step, and heard at the start of one. */
const SETTLING_MARGIN_MS = 50
/** The wait shortens slowly, or `settled` would skip steps. */
const SETTLING_DECAY_MS_PER_S = 20

/** What a flight needs to know of its body, and of those around it. */
export interface Surroundings {
  readonly ghosts: GhostWorld
  /** Whether it is free to fly: not held, attached or out of sight. */
  isFree(): boolean
  /** Whether it may start to: it touches no other loose body, and not too many fly already. */
  isClear(): boolean
  /** Whether this node simulates it when it does not fly. */
  isSimulated(): boolean
  /** Whether an avatar of this node, or of another, has just met it. */
  meetsAvatar(isMine: boolean): boolean
  otherAvatars(): readonly Avatar[]
  ownAvatars(): readonly { body: RigidBodyLike; radius: number; past: Past | undefined }[]
}

const expected = createPose()
const shown = createPose()
const actual = createPose()
const drawn = createPose()

export class Flight implements NewsListener {
  /** The news that stands. */
  news: BodyNews | undefined
  /** Whether this node sent it. */
  leads = false
  /** It has jumped, and the entity has yet to. */
  hasJumped = false
  /** Kept only once somebody has asked for it. */
  past: Past | undefined
  readonly easing: Easing
  readonly line: NewsLine
  readonly stopListening: () => void
  /** Also there while the owner tries, in silence, whether the engine can predict the body. */
  private trajectory: Trajectory | undefined
  private isNew = false
  private isAirborne = false
  /** The time that the body has reached. */
  private roomMs: number
  private stepEndMs = 0
  private dtS = 1 / 60
  private fastMs = 0
  private misses = 0
  private settlingMs = 0
  private readonly guess: Guess
  private readonly metre: number

  constructor(
    private readonly body: RigidBodyLike,
    private readonly entity: AnyEntity,
    private readonly radius: number,
    private readonly around: Surroundings,
  ) {
    this.metre = entity.room.unitsPerMetre
    this.roomMs = entity.room.now()
    this.easing = new Easing(this.metre)
    this.guess = new Guess(around.ghosts, body, radius)
    this.line = NewsLine.of(entity.room)
    this.stopListening = this.line.listen(entity.id, this)
  }

  get isOn(): boolean {
    return this.isAirborne
  }

  /** Ownership follows the latest touch. */
  get wantsOwnership(): boolean {
    return this.leads && this.news?.touchedBy === this.entity.room.playerId
  }

  /** The last moment that news is no longer expected to change. */
  get settled(): Moment | undefined {
    this.past ??= new Past()
    return this.past.at(this.roomMs - this.settlingMs)
  }

  get mayTouch(): boolean {
    const { isMine, transferable, room } = this.entity
    return isMine || (transferable && room.role === 'player')
  }

  hear(heard: BodyNews): boolean {
    const { news } = this
    const isKnown = news?.launch && heard.launch && outranks(news, heard) && outranks(heard, news)
    if (isKnown && !this.leads) return false
    this.past?.erase(
      (moment) => moment.roomMs > heard.timeMs && (!moment.news || outranks(heard, moment.news)),
    )
    if (news && !outranks(heard, news)) return false
    this.news = this.isNew && news?.isJump ? { ...heard, isJump: true } : heard
    this.isNew = true
    this.leads = false
    return true
  }

  forget(): void {
    this.news = undefined
    this.isNew = this.leads = false
    this.past?.erase(() => true)
    this.land()
  }

  /** `roomMs` is when the coming step ends. */
  beforeStep(dtS: number, roomMs: number): void {
    const { news, entity } = this
    const hasSkipped = roomMs - dtS * 1000 - this.roomMs > HITCH_MS
    this.dtS = dtS || this.dtS
    this.stepEndMs = roomMs
    this.roomMs = roomMs - dtS * 1000
    if (!this.isNew && !this.trajectory) return
    const ageMs = roomMs - (news?.timeMs ?? 0)
    const isLost = (this.isNew || this.isOn) && (!news?.launch || ageMs > GIVE_UP_MS)
    if (isLost) this.leads = false
    if (hasSkipped) this.isNew ||= this.isOn
    if (isLost || (hasSkipped && !this.isNew) || !this.canFly()) this.land()
    else if (this.isNew) this.isAirborne = true
    else if (this.isOn && entity.isMine && ageMs > OWNER_PATIENCE_MS) this.leads = true
    this.isNew &&= this.isOn
  }

  /** Puts the body where new news has it by now. It must have its weight back first. */
  catchUp(): void {
    const { news, roomMs } = this
    if (!this.isNew || !news?.launch) return
    this.isNew = false
    let trajectory = this.follow(news.launch, news.timeMs)
    // The news did not know of this node's avatars, and on its way here the body may have run into one.
    let block: { pose: Pose; roomMs: number } | undefined
    while (!trajectory.reaches(roomMs)) {
      if (trajectory.step(this.obstaclesFor(trajectory))) {
        block = { pose: copyPose(createPose(), trajectory.end), roomMs: trajectory.endMs }
      }
      if (trajectory.endMs > roomMs) continue
      this.past?.add(trajectory.endMs, trajectory.end, block ? undefined : news)
      this.guess.path.add(trajectory.endMs, trajectory.end, news)
    }
    if (block) {
      this.past?.erase((moment) => moment.roomMs > news.timeMs && moment.news !== news)
      this.send(block.pose, block.roomMs, this.entity.room.playerId)
      trajectory = this.trajectory ?? trajectory
    }
    this.moveTo(trajectory.poseAt(roomMs, expected))
    if (news.isJump) this.jumped()
  }

  /** Brings a body that has just landed near its replica, but not through a wall that the replica has overshot. */
  landAt(replica: Pose): void {
    const { position } = readPose(actual, this.body)
    const offset = subtract(createVector(), replica.position, position)
    if (length(offset) < LANDING_GAP_M * this.metre) return
    this.around.ghosts.confine(offset, this.body, this.radius)
    add(replica.position, position, offset)
    this.moveTo(replica)
  }

  /** Places the body at once, and lets what is drawn follow. */
  private moveTo(pose: Readonly<Pose>): void {
    this.easing.apply(drawn, readPose(actual, this.body))
    placeBody(this.body, pose)
    this.easing.start(drawn, pose)
  }

  /** `pose` is the body's after the step, and is changed with it. `isPushed`: one of this node's avatars pressed on it. */
  afterStep(pose: Pose, isPushed: boolean): void {
    this.roomMs = this.stepEndMs
    this.misses *= Math.exp((-this.dtS * 1000) / MISS_MEMORY_MS)
    if (this.isOn && this.trajectory) this.fly(pose, this.trajectory)
    else this.lookForTakeOff(pose, isPushed)
    if (this.isOn && this.trajectory)
      this.guess.path.add(this.roomMs, this.trajectory.poseAt(this.roomMs, expected), this.news)
    if (this.past) this.remember(this.past, pose)
    if (this.easing.isOver) return
    this.easing.step(this.dtS)
    this.around.ghosts.confine(this.easing.offset, this.body, this.radius)
  }

  /** This node's player has moved the body, or with no `playerId` the game has put it somewhere else. */
  touch(playerId: string): void {
    if (!this.mayTouch) return
    this.send(this.canFly() ? readPose(actual, this.body) : undefined, this.roomMs, playerId)
    if (!playerId) this.jumped()
  }

  private remember(past: Past, pose: Readonly<Pose>): void {
    const isGuess = this.isOn && this.guess.isOn
    past.add(this.roomMs, isGuess ? expected : pose, this.news)
    const neededMs = Math.min(this.line.slowestMs + SETTLING_MARGIN_MS, PAST_MS - SETTLING_MARGIN_MS)
    this.settlingMs = Math.max(neededMs, this.settlingMs - SETTLING_DECAY_MS_PER_S * this.dtS)
  }

  private fly(pose: Pose, trajectory: Trajectory): void {
    const { around, entity, guess, roomMs } = this
    const avatars = entity.transferable ? around.otherAvatars() : []
    const error = this.errorOf(pose, guess.poseAt(avatars, roomMs, trajectory.poseAt(roomMs, shown)))
    const hasMet = (isMine: boolean): boolean => error > SAME_M * this.metre && around.meetsAvatar(isMine)
    // A follower is no guide to a blow, so only a slow body may be pushed by one.
    const isStruck = (): boolean => entity.transferable && this.isFast(shown, SLOW_M_PER_S) && hasMet(false)
    if (this.mayTouch && hasMet(true)) {
      const isSameTouch = this.leads && roomMs - (this.news?.touchMs ?? 0) < LOOK_AHEAD_S * 1000
      const isNews = !isSameTouch || error > entity.settings.threshold
      if (isNews) this.send(pose, roomMs, entity.room.playerId)
    } else if (guess.revise(trajectory.launch, avatars, roomMs - this.line.slowestMs / 2)) {
      this.moveTo(guess.poseAt(avatars, roomMs, trajectory.poseAt(roomMs, pose)))
    } else if (!this.leads || guess.isOn || isStruck()) {
      placeBody(this.body, copyPose(pose, shown))
    } else if (error > entity.settings.threshold) {
      this.misses += 1
      this.send(pose, roomMs)
    }
    if (!this.leads || this.isFast(pose, SLOW_M_PER_S)) this.fastMs = roomMs
    if (!this.leads || guess.isOn) return
    const isAtRest = roomMs - this.fastMs > SLOW_FOR_MS * (entity.isMine ? 1 : 2)
    if (isAtRest || this.misses > MOST_MISSES_IN_FLIGHT) this.send(undefined, roomMs)
    else if (roomMs - (this.news?.timeMs ?? 0) > REPEAT_MS) this.send(pose, roomMs)
  }

  private lookForTakeOff(pose: Pose, isPushed: boolean): void {
    const { around, entity, roomMs } = this
    const { playerId } = entity.room
    const isTouched = isPushed && this.mayTouch
    const mayFly =
      (isTouched || around.isSimulated()) &&
      this.isFast(pose, FAST_M_PER_S) &&
      around.isClear() &&
      this.canFly()
    if (!mayFly) {
      this.trajectory = undefined
    } else if (
      !this.trajectory ||
      this.errorOf(pose, this.trajectory.poseAt(roomMs, expected)) > entity.settings.threshold
    ) {
      if (this.trajectory) this.misses += 1
      const launch = this.launchFrom(pose)
      if (launch) this.follow(launch, roomMs)
    }
    const isNewToucher = isTouched && this.news?.touchedBy !== playerId
    if (mayFly && (isNewToucher || this.misses < MOST_MISSES_TO_TAKE_OFF))
      this.send(pose, roomMs, isTouched ? playerId : undefined)
    else if (isNewToucher) this.send(undefined, roomMs, playerId)
  }

  /**
   * With no pose it lands. With no `touchedBy` the last touch stays, so that a new one anywhere outranks this. A
   * take-off only outranks touches that are long past, which a node that joined late has never heard of.
   */
  private send(pose: Readonly<Pose> | undefined, roomMs: number, touchedBy?: string): void {
    const last = this.news
    const isTouch = touchedBy !== undefined
    // Clocks differ a little, and what follows from the last news must outrank it.
    const timeMs = roundNewsTime(Math.max(roomMs, isTouch ? (last?.touchMs ?? 0) + 1 : (last?.timeMs ?? 0)))
    const launch = pose && this.launchFrom(pose)
    this.news = {
      entityId: this.entity.id,
      touchMs: isTouch ? timeMs : Math.max(last?.touchMs ?? 0, this.isOn ? 0 : timeMs - PAST_MS),
      touchedBy: touchedBy ?? last?.touchedBy ?? '',
      timeMs,
      isJump: touchedBy === '',
      launch,
    }
    this.line.tell(this.news)
    if (!this.leads) this.fastMs = roomMs
    this.isNew = false
    this.leads = this.isAirborne = launch !== undefined
    if (launch) this.follow(launch, timeMs)
    else this.trajectory = undefined
  }

  private land(): void {
    if (this.isOn && this.leads) this.send(undefined, this.roomMs)
    this.isAirborne = this.leads = false
    this.trajectory = undefined
  }

  private jumped(): void {
    this.easing.stop()
    this.hasJumped = true
  }

  private canFly(): boolean {
    const { around, body, entity } = this
    const avatars = around.ownAvatars().map((avatar) => avatar.body)
    return around.isFree() && around.ghosts.prepare(body, avatars, entity.room.localTime())
  }

  private follow(launch: Launch, roomMs: number): Trajectory {
    this.guess.forget()
    this.trajectory = new Trajectory(this.around.ghosts, this.body, launch, roomMs)
    return this.trajectory
  }

  private launchFrom(pose: Readonly<Pose>): Launch | undefined {
    const force = createVector((this.body as Body).userForce())
    const launch = { ...copyPose(createPose(), pose), force, stepS: Math.max(this.dtS, SHORTEST_STEP_S) }
    return isLaunchable(launch) ? launch : undefined
  }

  /** This node's avatars that the body could reach in its next step, as they were then. */
  private obstaclesFor({ end, endMs }: Trajectory): Obstacle[] {
    if (!this.mayTouch) return []
    return this.around.ownAvatars().flatMap(({ body, radius, past }) => {
      const moment = past?.at(endMs)
      if (!moment) return []
      const pose = copyPose(createPose(), moment.pose)
      addScaled(pose.position, pose.position, pose.velocity, (endMs - moment.roomMs) / 1000)
      const reach = radius + this.radius + distance(pose.velocity, end.velocity) * LOOK_AHEAD_S
      return distance(pose.position, end.position) < reach ? [{ body, pose }] : []
    })
  }

  /** How far the body's surface is from where it was predicted, or soon will be. */
  private errorOf(pose: Readonly<Pose>, predicted: Readonly<Pose>): number {
    const angle =
      angleBetween(pose.orientation, predicted.orientation) +
      LOOK_AHEAD_S * distance(pose.angularVelocity, predicted.angularVelocity)
    const gap =
      distance(pose.position, predicted.position) + LOOK_AHEAD_S * distance(pose.velocity, predicted.velocity)
    return gap + this.radius * angle
  }

  private isFast({ velocity }: Readonly<Pose>, metresPerS: number): boolean {
    return length(velocity) > metresPerS * this.metre
  }
}
