import type { Json } from '../protocol/json.js'
import type { PlayerId, Role } from '../protocol/players.js'
import type { NodeId } from '../protocol/signaling.js'
import { checkFunction, checkProperties, numberCheck } from './api/check.js'
import { checkTime } from './api/check-sample.js'
import type { Entity, EntityId, EntitySettings, SpawnOptions } from './api/entity.js'
import { ReckonError } from './api/error.js'
import type { ServerState } from './api/events.js'
import type { Kinds } from './api/kinds.js'
import type { Messages, SendOptions, Transactions } from './api/messages.js'
import type { RoomOptions, RoomSettings } from './api/options.js'
import type { Peer } from './api/peer.js'
import type { Room, RoomEvents } from './api/room.js'
import type { BudgetStatus, RoomStats } from './api/stats.js'
import type { SharedWorld } from './api/world.js'
import { Core } from './core.js'
import { CORE } from './core-of.js'
import { ENTITY_CHECKS, MOTION_CHECKS } from './entities/settings.js'
import { checkEventName } from './event-names.js'
import type { Platform } from './mesh/platform.js'
import { applySettings, checkRoomOptions, checkSettings } from './options.js'
import { apiOf } from './world/api.js'

const checkFinite = numberCheck('a finite number of milliseconds', Number.isFinite)
const checkStepRate = numberCheck('a number above 0 and up to 1000', (rate) => rate > 0 && rate <= 1000)

/** Starts a node on any platform. `core.joined` resolves once it knows the room's time. */
export function openRoom<K extends Kinds, M extends Messages, T extends Transactions>(
  platform: Platform,
  options: RoomOptions<K, M, T>,
): { room: Room<K, M, T>; core: Core } {
  checkRoomOptions(options)
  const core: Core = new Core(platform, options, () => room)
  const room: Room = Object.assign(new RoomHandle(core), deliveringEvents(apiOf(core.world), core))
  core.start()
  // Kinds only narrow types: their schemas are applied where fields are set and received.
  return { room: room as unknown as Room<K, M, T>, core }
}

/** The same calls, each followed by the events that it caused. */
function deliveringEvents(world: SharedWorld, { events }: Core): SharedWorld {
  const members = Object.entries(world).map(([name, member]) => [
    name,
    typeof member === 'function' ? (...args: unknown[]) => events.after(() => member(...args)) : member,
  ])
  return Object.fromEntries(members)
}

/** Checks the user's arguments and passes them on. The interface `Room` has the documentation. */
class RoomHandle implements Omit<Room, keyof SharedWorld> {
  readonly #core: Core

  constructor(core: Core) {
    this.#core = core
  }

  get [CORE](): Core {
    return this.#core
  }

  get budget(): BudgetStatus {
    return this.#core.budget.status
  }

  get id(): NodeId {
    return this.#core.mesh.id
  }

  get playerId(): PlayerId {
    return this.#core.mesh.players.playerOf(this.id)
  }

  get role(): Role {
    return this.#core.mesh.isSpectator ? 'spectator' : 'player'
  }

  get hostId(): PlayerId | undefined {
    return this.#core.host.id
  }

  get roomName(): string {
    return this.#core.mesh.membership.credentials.room ?? ''
  }

  get maxPlayers(): number {
    return this.#core.mesh.membership.terms?.maxPlayers ?? 0
  }

  get restored(): boolean {
    return this.#core.world.copies.isRestored
  }

  get worldId(): string | undefined {
    return this.#core.world.tables.head.id || undefined
  }

  get peers(): ReadonlyMap<NodeId, Peer> {
    return this.#core.mesh.links.peers
  }

  get replicas(): ReadonlyMap<EntityId, Entity> {
    return this.#core.entities.replicas
  }

  get owned(): ReadonlyMap<EntityId, Entity> {
    return this.#core.entities.owned
  }

  get arbiterId(): NodeId {
    return this.#core.mesh.view?.arbiter ?? ''
  }

  get server(): ServerState {
    return this.#core.mesh.membership.state
  }

  get settings(): Readonly<RoomSettings> {
    return this.#core.settings
  }

  get unitsPerMetre(): number {
    return this.#core.settingsBook.metre
  }

  get threshold(): number {
    return this.#core.settings.threshold
  }

  set threshold(threshold: number) {
    MOTION_CHECKS.threshold('threshold', threshold)
    this.configure({ threshold })
  }

  spawn: Room['spawn'] = (options) => {
    if (this.#core.mesh.hasLeft)
      throw new ReckonError('left', 'cannot spawn in a room that was left; join again')
    return this.#core.events.after(() => this.#core.entities.spawn(options as SpawnOptions)) as never
  }

  update(timeMs?: number): void {
    checkTime(timeMs)
    const frameMs = timeMs ?? this.#core.frameTime()
    this.#core.entities.update(frameMs)
    if (this.#core.events.has('update')) this.#core.events.emit('update', frameMs)
    this.#core.events.deliver()
  }

  now(): number {
    return this.#core.mesh.roomNow()
  }

  localTime(): number {
    return this.#core.mesh.localNow()
  }

  toRoomTime(localMs: number): number {
    checkFinite('localMs', localMs)
    return this.#core.mesh.clock.toRoom(localMs)
  }

  toLocalTime(roomMs: number): number {
    checkFinite('roomMs', roomMs)
    return this.#core.mesh.clock.toLocal(roomMs)
  }

  on<Name extends keyof RoomEvents>(name: Name, listener: (event: RoomEvents[Name]) => void): () => void {
    const { events, mesh, messages } = this.#core
    checkEventName(name)
    const stop = events.on(name, listener)
    const queued = events.pending(name)
    for (const each of this.#existing(name)) {
      // The listener itself may have ended some of them by now, and will hear of the newest from the queue.
      const isThere = 'present' in each ? each.present : this.peers.has(each.id)
      if (isThere && !queued.has(each))
        events.call(`a '${name}' listener`, () => listener(each as RoomEvents[Name]))
    }
    if (name === 'message') events.after(() => messages.startDelivering())
    // Telemetry keeps time only while someone listens.
    mesh.wake()
    return stop
  }

  /** What a new listener is first told of. No code of the user's has spawned what a saved room brought. */
  #existing(name: keyof RoomEvents): (Entity | Peer)[] {
    if (name !== 'spawn') return name === 'join' ? [...this.peers.values()] : []
    const { restored } = this.#core.entities
    return [...this.replicas.values(), ...[...this.owned.values()].filter((entity) => restored.has(entity))]
  }

  onStep(step: (dtS: number, timeMs: number) => void, stepsPerS = 60): () => void {
    checkFunction('step', step)
    checkStepRate('stepsPerS', stepsPerS)
    return this.#core.ticker.add(step, stepsPerS)
  }

  configure(settings: Partial<RoomSettings>): void {
    checkSettings(settings)
    applySettings(this.#core.settings, settings, this.#core.settingsBook)
    this.#core.entities.refreshSettings()
    this.#core.mesh.links.wakeAll()
  }

  configureKind(kind: string, settings: EntitySettings): void {
    checkProperties('the settings', settings, ENTITY_CHECKS)
    this.#core.settingsBook.configureKind(kind, settings)
    this.#core.entities.refreshSettings()
  }

  send(data: Json | Uint8Array, options: SendOptions = {}): void {
    this.#core.messages.send(data, options)
  }

  post: Room['post'] = (type, data, options = {}) => this.#core.typedMessages.post(type, data, options)

  onMessage: Room['onMessage'] = (type, handler) =>
    this.#core.events.after(() => this.#core.typedMessages.listen(type, handler))

  request: Room['request'] = (to, type, data, options = {}) =>
    this.#core.typedMessages.request(to, type, data, options) as never

  reclaimed: Room['reclaimed'] = () => this.#core.world.returns.reclaimed() as never

  save: Room['save'] = (options = {}) => this.#core.world.saves.save(options)

  load: Room['load'] = (save, options = {}) => this.#core.world.saves.load(save, options)

  kick(playerId: PlayerId, reason = ''): Promise<void> {
    return this.#core.host.kick(playerId, reason)
  }

  setListed(listed: boolean, data: Json = null): void {
    this.#core.host.setListed(listed, data)
  }

  setOpen(open: boolean): void {
    this.#core.host.setOpen(open)
  }

  stats(): RoomStats {
    return this.#core.stats()
  }

  leave(): void {
    this.#core.events.after(() => this.#core.close())
  }
}
