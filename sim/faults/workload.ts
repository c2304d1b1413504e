import { isDeepStrictEqual } from 'node:util'
import type { Entity, EntityId } from '../../peer/api/entity.js'
import type { ClaimOptions } from '../../peer/api/world.js'
import type { Vec3 } from '../../protocol/geometry.js'
import type { Dice } from './dice.js'
import { epochOf, hasState, viewOf } from './inside.js'
import { type EntityStory, type HitStory, isPlaying, type Player, type Run, type Save } from './run.js'

const KEYS = ['red', 'green', 'blue']
/** One wait is shorter than most faults and one is longer. Both are over by the time that the room is checked. */
const KEEP_TIMES_MS = [4000, 25_000]
const SAVE_CHANCE = 0.02

/** A state starts from its initial value, and knows nothing of the transactions before that. */
const knowsStates = ({ states, room }: Player): boolean => states !== undefined || hasState(room, 'tally')

/** What the users do: a little of everything, often at the same moment. */
export class Workload {
  private counter = 0
  private readonly askedFor: EntityId[] = []
  private readonly actions: ((player: Player) => void)[] = [
    this.spawn,
    this.spawnAvatar,
    this.spawnCrate,
    this.move,
    this.move,
    this.put,
    this.mark,
    this.despawn,
    this.declare,
    this.transact,
    this.transact,
    this.transact,
    this.race,
    this.claimOrRelease,
    this.contest,
    this.changeOwner,
    this.schedule,
    this.changeObject,
    this.patch,
    this.shoot,
    this.damage,
    this.chat,
  ]

  constructor(
    private readonly run: Run,
    private readonly dice: Dice,
  ) {}

  act(): void {
    const player = this.dice.pick(this.run.awake)
    if (!player) return
    if (this.dice.chance(SAVE_CHANCE)) this.save(player)
    else if (isPlaying(player)) this.dice.pick(this.actions)?.call(this, player)
    else this.meddle(player)
  }

  /** The owners of entities that were just asked for write to them or despawn them, with the request in flight. */
  interfere(): void {
    for (const id of this.askedFor.splice(0)) {
      const owner = this.run.actors.find(({ room }) => room.owned.has(id))
      const entity = owner?.room.owned.get(id)
      if (!owner || !entity) continue
      if (this.dice.chance(0.3)) this.despawn(owner, entity)
      else this.mark(owner, entity)
      this.put(owner, entity)
    }
  }

  /** What a node does in the moment before it leaves. */
  actLast(player: Player): void {
    this.mark(player)
    this.put(player)
    this.despawn(player)
    if (isPlaying(player)) this.transact(player)
  }

  transact(player: Player): void {
    if (!knowsStates(player)) return
    this.track(player, 'a transaction', player.room.transact('count', ++this.counter))
  }

  private save(player: Player): void {
    const { room, states, resets } = player
    const transactions = states?.order.value ?? []
    const claims = [...this.run.claims.keys()].filter((key) => key.startsWith('prize') && room.holderOf(key))
    const cratesNow = (): Save['crates'] =>
      [...room.owned.values()]
        .filter(({ id, kind }) => kind === 'crate' && this.run.entities.get(id)?.persistent)
        .map(({ id, fields, position, settings }) => ({
          id,
          fields,
          position: { ...position },
          threshold: settings.threshold,
        }))
    const before = cratesNow()
    this.track(player, 'a save', room.save(), (saved) => {
      const after = cratesNow()
      const crates = before.filter((crate) => after.some((each) => isDeepStrictEqual(crate, each)))
      this.run.saves.push({
        player,
        saved,
        transactions,
        claims: player.resets === resets ? claims : [],
        crates,
      })
    })
  }

  /** A spectator asks for what it must never get. */
  private meddle(player: Player): void {
    const entity = this.pickEntity(player)
    if (entity) this.trackRefusal(player, entity.id, player.room.requestOwnership(entity))
    this.trackRefusal(player, 'a claim', player.room.claim(this.key()))
  }

  private spawnAvatar(player: Player): void {
    const { dice } = this
    this.spawn(player, dice.chance(0.8) ? dice.pick(KEEP_TIMES_MS) : undefined, dice.chance(0.3))
  }

  /** A crate is only ever put somewhere, so that it is known where it should be. */
  private spawnCrate(player: Player): void {
    const [position, persistent] = [this.somewhere(), this.dice.chance(0.8)]
    const { id } = player.room.spawn({ kind: 'crate', position, persistent, threshold: 0.07 })
    this.record(id, player, { kind: 'crate', persistent }).places.push({ by: player, epoch: 0, position })
  }

  private spawn(player: Player, keepForMs?: number, transferable = true): void {
    const persistent = this.dice.chance(keepForMs ? 0.2 : 0.4)
    const position = this.somewhere()
    const { id } = player.room.spawn({
      kind: 'thing',
      position,
      fields: { hp: 0 },
      persistent,
      keepForMs,
      transferable,
    })
    this.record(id, player, { kind: 'thing', persistent, keepForMs })
    const isStarting = player.room.localTime() - (player.reclaimedAtMs ?? -Infinity) < 1000
    if (keepForMs && !persistent && isStarting) player.startsWithThing = true
  }

  private record(
    id: EntityId,
    creator: Player,
    terms: Pick<EntityStory, 'kind' | 'persistent' | 'keepForMs'>,
  ): EntityStory {
    const story = {
      ...terms,
      creator,
      holders: new Set([creator]),
      wasContested: false,
      marks: new Map(),
      places: [],
    }
    this.run.entities.set(id, story)
    return story
  }

  private put(
    player: Player,
    entity = this.dice.pick([...player.room.owned.values()].filter(({ kind }) => kind === 'crate')),
  ): void {
    if (entity?.kind !== 'crate' || !entity.isMine || !entity.present) return
    const position = this.somewhere()
    entity.teleport({ position })
    this.run.entities
      .get(entity.id)
      ?.places.push({ by: player, epoch: epochOf(player.room, entity.id), position })
  }

  private move({ room }: Player): void {
    const entity = this.dice.pick([...room.owned.values()].filter(({ kind }) => kind !== 'crate'))
    const position = this.somewhere()
    if (this.dice.chance(0.3)) entity?.teleport({ position })
    else entity?.move({ position, velocity: this.somewhere(), key: this.dice.chance(0.1) })
    if (this.dice.chance(0.5)) entity?.setFields({ hp: ++this.counter })
  }

  /** Each node writes under its own name, so no later owner overwrites it, and a lost write shows at the end. */
  private mark(player: Player, entity = this.dice.pick(player.room.owned.values())): void {
    const story = entity && this.run.entities.get(entity.id)
    if (!entity?.isMine || !entity.present || !story) return
    const mark = ++this.counter
    entity.setFields({ [player.name]: mark })
    entity.setChannels({ [player.name]: mark })
    story.marks.set(player, { value: mark, holders: new Set([player]) })
  }

  private despawn(player: Player, entity = this.dice.pick(player.room.owned.values())): void {
    if (!entity?.isMine || entity.kind === 'avatar' || this.dice.chance(0.5)) return
    const story = this.run.entities.get(entity.id)
    if (story) story.despawned ??= { by: player, holders: new Set([player]) }
    entity.despawn()
  }

  private declare(): void {
    const key = this.key()
    for (const player of this.some()) {
      const { id } = player.room.declare(key, { kind: 'thing', position: this.somewhere() })
      if (!this.run.entities.has(id))
        this.record(id, player, { kind: 'thing', persistent: true }).wasContested = true
    }
  }

  /** Several nodes touch a new item, or one that an earlier race was for. */
  private race(): void {
    const key = `prize ${Math.floor(++this.counter / 8)}`
    for (const player of this.some().filter(knowsStates)) {
      this.run.loot.set(++this.counter, key)
      this.claim(player, key, { transact: { type: 'loot', data: this.counter } })
    }
  }

  private claimOrRelease(player: Player): void {
    const key = this.key()
    const events = this.run.claims.get(key)
    const last = events?.at(-1)
    if (last?.event === 'won' && last.player.state === 'awake') {
      events?.push({ ...last, event: 'released' })
      this.track(last.player, 'a release', last.player.room.release(key))
    }
    this.claim(player, key)
    const lease = player.room.claim(`lease ${key}`, { releaseOnLeave: true, releaseAfterMs: 8000 })
    this.track(player, 'a lease', lease)
  }

  private claim(player: Player, key: string, options?: ClaimOptions): void {
    const events = this.run.claims.get(key) ?? []
    this.run.claims.set(key, events)
    this.track(player, `a claim on ${key}`, player.room.claim(key, options), (won) => {
      if (won) events.push({ player, event: 'won' })
    })
  }

  /** Everyone asks at once for an entity that has never changed hands. */
  private contest(): void {
    const isUntouched = ([, story]: [EntityId, EntityStory]): boolean =>
      !story.wasContested && !story.persistent && story.keepForMs === undefined
    const [id, story] = this.dice.pick([...this.run.entities].filter(isUntouched)) ?? []
    if (!id || !story) return
    story.wasContested = true
    const winners: Player[] = []
    this.run.contests.set(id, winners)
    this.askedFor.push(id)
    for (const player of this.run.actors) {
      const replica = player.room.replicas.get(id)
      if (!replica) continue
      this.track(player, `ownership of ${id}`, player.room.requestOwnership(replica), (won) => {
        if (won) winners.push(player)
      })
    }
  }

  private changeOwner(player: Player): void {
    const { room } = player
    const entity = this.pickEntity(player)
    if (!entity) return
    const story = this.run.entities.get(entity.id)
    if (!entity.transferable && !entity.isMine) {
      this.trackRefusal(player, entity.id, room.requestOwnership(entity))
      return
    }
    if (story) story.wasContested = true
    this.askedFor.push(entity.id)
    const lock = this.dice.chance(0.3)
    const to = this.dice.pick(room.peers.keys())

    if (!entity.isMine) this.track(player, 'ownership', room.requestOwnership(entity, { lock }))
    else if (to && !lock) this.track(player, 'a gift', room.giveOwnership(entity, to))
    else this.track(player, 'a lock', room.lockOwnership(entity, !room.isLocked(entity)))
  }

  private schedule(player: Player): void {
    const id = ++this.counter
    const incarnation = viewOf(player.room)?.incarnation
    const members = this.run.survivors.filter(
      ({ room }) =>
        room.worldId !== undefined &&
        room.worldId === player.room.worldId &&
        viewOf(room)?.incarnation === incarnation,
    )
    // A node that has only just joined does not know the room's time yet.
    const atMs = player.room.worldId ? player.room.now() + this.dice.between(0, 10_000) : 0
    const request = player.room.schedule({ type: 'strike', atMs, data: id })
    this.track(player, 'a schedule', request, () => {
      // If the room was founded twice, the request can end up in the one that those members were not in.
      const isSameRoom = viewOf(player.room)?.incarnation === incarnation
      this.run.agreed.set(id, { holders: new Set([player]), members: isSameRoom ? members : [player] })
    })
  }

  private changeObject(player: Player): void {
    const { room } = player
    const key = this.key()
    const changes = [
      () => room.addObject(key, { data: ++this.counter }),
      () => room.removeObject(key),
      () => room.placeObject(key, this.somewhere()),
      () => room.animateObject(key, { to: this.somewhere(), durationMs: 3000 }),
    ]
    const change = room.objects.has(key) ? this.dice.pick(changes) : changes[0]
    if (change) this.track(player, 'an object', change())
  }

  /** Each under a key of its own, so that none may undo another. */
  private patch(player: Player): void {
    const key = `note ${++this.counter}`
    this.track(player, 'a board', player.room.addObject('board', { data: {} }))
    this.track(player, 'a patch', player.room.patchObject('board', { [key]: true }), (hasRun) => {
      if (hasRun) this.run.patches.set(key, { holders: new Set([player]) })
    })
  }

  private damage(player: Player): void {
    const target = this.pickEntity(player)
    if (!target) return
    const hit: HitStory = { targetId: target.id, madeAtMs: player.room.now(), holders: new Set() }
    this.run.hits.set(++this.counter, hit)
    this.track(player, 'a verdict', player.room.hit(target, { data: this.counter }), ({ confirmed }) => {
      hit.isConfirmed = confirmed
    })
  }

  private chat({ room }: Player): void {
    room.send(++this.counter)
  }

  private shoot(player: Player): void {
    const target = this.pickEntity(player)
    if (!target) return
    const projectile = player.room.fire({
      position: target.position,
      velocity: this.somewhere(),
      lifeMs: 1000,
    })
    this.track(player, 'a verdict', player.room.hit(target, { projectile }))
  }

  /** Any entity but a projectile. */
  private pickEntity({ room }: Player): Entity | undefined {
    const all = [...room.owned.values(), ...room.replicas.values()]
    return this.dice.pick(all.filter(({ id }) => this.run.entities.has(id)))
  }

  private trackRefusal(player: Player, what: string, request: Promise<boolean>): void {
    this.track(player, what, request, (won) => {
      if (won) this.run.errors.push(`${player.name} was granted ${what}, which it may not have`)
    })
  }

  private track<Value>(
    player: Player,
    what: string,
    request: Promise<Value>,
    then?: (value: Value) => void,
  ): void {
    const ticket = { what }
    player.waiting.add(ticket)
    const fail = (error: Error): void => {
      if (player.state !== 'left')
        this.run.errors.push(`${player.name} was refused ${what}: ${error.message}`)
    }
    request.then(then, fail).finally(() => player.waiting.delete(ticket))
  }

  private some(): Player[] {
    return this.run.actors.filter(() => this.dice.chance(0.7))
  }

  private key(): string {
    return this.dice.pick(KEYS) ?? ''
  }

  private somewhere(): Vec3 {
    return { x: this.dice.between(-10, 10), y: 0, z: this.dice.between(-10, 10) }
  }
}
