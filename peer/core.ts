import { ReckonError } from './api/error.js'
import type { RoomOptions, RoomSettings } from './api/options.js'
import type { Room, RoomEvents } from './api/room.js'
import type { RoomStats } from './api/stats.js'
import { Entities } from './entities/entities.js'
import { distanceBetweenPlayers } from './entities/places.js'
import { Budget } from './entities/send/budget.js'
import { SettingsBook } from './entities/settings.js'
import { EventQueue } from './event-queue.js'
import { Host } from './host.js'
import { Mesh } from './mesh/mesh.js'
import type { Platform } from './mesh/platform.js'
import { emptyStats } from './mesh/transport/meter.js'
import { Messages } from './messages.js'
import { createSettings } from './options.js'
import { mainEntity, Telemetry } from './recording/telemetry.js'
import { Seat } from './seat.js'
import { Ticker } from './ticker.js'
import { TypedMessages } from './typed-messages.js'
import { World } from './world/world.js'

/** One node's parts, wired together. `Room` is its public face. */
export class Core {
  readonly events = new EventQueue<RoomEvents>()
  readonly settings: RoomSettings
  readonly settingsBook: SettingsBook
  readonly mesh: Mesh
  readonly ticker: Ticker
  readonly entities: Entities
  readonly messages: Messages
  readonly typedMessages: TypedMessages
  readonly budget: Budget
  readonly world: World
  readonly host: Host
  private readonly seat: Seat
  /** Resolves once room time is known, and `storage` has been read. */
  readonly joined: Promise<void>
  private settleJoin: { resolve(): void; reject(error: ReckonError): void } | undefined

  constructor(
    readonly platform: Platform,
    readonly options: RoomOptions,
    readonly room: () => Room,
  ) {
    const { events } = this
    this.joined = new Promise((resolve, reject) => {
      this.settleJoin = { resolve, reject }
    })
    this.settingsBook = new SettingsBook(options.unitsPerMetre ?? 1, options.kinds ?? {})
    this.settings = createSettings(options, this.settingsBook)
    this.mesh = this.createMesh()
    this.host = new Host(this.mesh.membership, this.mesh, (hostId) => events.emit('host', hostId))
    this.seat = new Seat(this.mesh.membership, () =>
      [...this.entities.owned.keys()].map((id) => this.entities.all.get(id)?.keepForMs),
    )
    this.ticker = new Ticker(this.mesh, (step, timeMs) => {
      events.after(() => this.entities.beforeStep(timeMs))
      events.call('a step of the ticker', step)
      events.after(() => events.emit('step', timeMs))
    })
    this.messages = new Messages(this.mesh, {
      onTyped: (...message) => this.typedMessages.receive(...message),
      emit: (message) => events.emit('message', message),
      error: (error) => events.emit('error', error),
      flushEntitiesTo: (peerId) => this.entities.sender.flushTo(peerId),
      frameMs: () => this.mesh.clock.toRoom(this.frameTime()),
      whenDrawn: (id, atMs, run, bytes) => this.entities.whenDrawn(id, atMs, run, bytes),
      inTurn: (from, run, bytes) => this.entities.inTurn(from, run, bytes),
    })
    this.typedMessages = new TypedMessages(options.messages, this.mesh, this.messages, events)
    this.entities = new Entities({
      mesh: this.mesh,
      clock: this.mesh.clock,
      events,
      roomSettings: this.settings,
      settings: this.settingsBook,
      world: () => this.world,
      tree: () => this.entities.tree,
      room,
      stepTime: () => this.ticker.stepTimeMs,
      frameTime: () => this.frameTime(),
      countsOf: (peerId) => this.mesh.links.byId.get(peerId)?.meter.counts ?? emptyStats(),
    })
    this.world = this.createWorld()
    this.budget = this.createBudget()
  }

  start(): void {
    // The budget sets the entities' thresholds, so it comes before the send rule.
    const { ticker, entities, world, messages } = this
    world.saves.onRead = (error) =>
      this.events.after(() => (error ? this.close(error) : this.finishJoining()))
    world.saves.start()
    this.mesh.start([
      ticker,
      this.budget,
      entities,
      world.ledger,
      messages,
      this.typedMessages,
      this.host,
      this.seat,
      this.createTelemetry(),
    ])
  }

  frameTime(): number {
    return this.ticker.stepTimeMs ?? this.platform.frameTime()
  }

  stats(): RoomStats {
    const { errorSumM, errorSamples } = this.entities.sender
    return { ...this.mesh.stats(), errorSumM: errorSumM / this.settingsBook.metre, errorSamples }
  }

  /** With an error, it was not the user who ended it. The code `left` is a reason, and nothing has gone wrong. */
  close(error?: ReckonError): void {
    if (this.mesh.hasLeft) return
    if (error && error.code !== 'left' && !this.settleJoin) this.events.emit('error', error)
    this.settleJoin?.reject(error ?? new ReckonError('left', 'the room was left before joining had finished'))
    this.seat.report()
    this.mesh.leave()
    this.events.emit('close', error)
  }

  /**
   * Everything that happens to a node comes through one of the platform's callbacks, and users' code runs when that
   * is over. Steps, the ledger's ticks and peers' messages are taken one at a time, so that a listener finds the
   * room as it was just after its own event.
   */
  private watchInputs(platform: Platform): Platform {
    const { events } = this
    const input =
      <Args extends unknown[]>(handle: (...args: Args) => void) =>
      (...args: Args): void => {
        events.after(() => handle(...args))
        while (events.after(() => this.mesh.readNextMessage()));
      }
    const inputs = <Handlers extends object>(handlers: Handlers): Handlers =>
      Object.fromEntries(Object.entries(handlers).map(([name, handle]) => [name, input(handle)])) as Handlers
    return {
      ...platform,
      connect: (handlers) => platform.connect(inputs(handlers)),
      dial: (request, handlers) => platform.dial(request, inputs(handlers)),
      setAlarm: (atMs, poll) =>
        platform.setAlarm(atMs, () => {
          // Before the poll, so that what these cause leaves in its packets.
          this.ticker.runDueSteps()
          while (!this.mesh.hasLeft && events.after(() => this.world.ledger.runNextTick()));
          events.after(poll)
        }),
    }
  }

  private createMesh(): Mesh {
    const { events, settings } = this
    const {
      match,
      maxPlayers,
      room = match === undefined ? 'default' : undefined,
      name = '',
      password,
      token,
      preferArbiter = false,
      playerKey,
      role,
    } = this.options
    const listing = this.options.listed ? { data: this.options.listData ?? null } : undefined
    return new Mesh(this.watchInputs(this.platform), {
      settings,
      credentials: {
        room,
        match,
        maxPlayers,
        password,
        token,
        preferArbiter,
        name,
        playerKey,
        role,
        listing,
      },
      places: {
        distanceTo: (peerId) => distanceBetweenPlayers(this.entities, settings, peerId),
        radii: () => settings.visibility,
      },
      stateChannel: (peerId) => this.entities.channels.get(peerId),
      events: {
        synced: () => this.finishJoining(),
        founded: () => this.found(),
        failed: (error) => this.close(error),
        error: (error) => events.emit('error', error),
        progress: (progress) => events.emit('progress', progress),
        server: (state) => events.emit('server', state),
        peer: (change, peer) => events.emit(change, peer),
      },
    })
  }

  private finishJoining(): void {
    if (!this.mesh.synced || !this.world.saves.isRead) return
    this.settleJoin?.resolve()
    this.settleJoin = undefined
  }

  /** A founder needs nobody's word, so its save is in place by the time that it has joined. */
  private found(): void {
    const { world, mesh } = this
    // Only the server's `authorize` hook can have brought this about.
    if (mesh.isSpectator && world.copies.save)
      this.close(new ReckonError('unauthorized', 'a spectator cannot restore a room'))
    else world.ledger.runAlone()
  }

  private createWorld(): World {
    const { mesh, entities, events, options, platform } = this
    return new World({
      ...{ mesh, entities, events, options },
      isHost: (node) => mesh.players.profileOf(node)?.isHost ?? this.host.id === mesh.players.playerOf(node),
      createId: () => `${mesh.id}-${Math.floor(platform.random() * 2 ** 32).toString(36)}`,
    })
  }

  private createBudget(): Budget {
    const { entities, mesh } = this
    return new Budget({
      budgetBytesPerS: () => this.settings.budgetBytesPerS,
      sentBytes: () => ({
        estimated: mesh.links.estimatedSentBytes(),
        measured: mesh.stats().sentWireBytes,
        byThresholds: entities.sender.thresholdBytes,
      }),
      report: (status) => this.events.emit('budget', status),
      loosen: (looseness) => {
        this.settingsBook.looseness = looseness
        entities.refreshSettings(entities.owned.keys())
      },
    })
  }

  private createTelemetry(): Telemetry {
    const { events, mesh, settings } = this
    return new Telemetry(mesh, {
      enabled: () => settings.telemetry,
      wanted: () => events.has('telemetry'),
      name: this.options.name ?? '',
      peerName: (id) => mesh.links.peers.get(id)?.name ?? '',
      threshold: () =>
        (mainEntity(this.entities.owned.values())?.settings.threshold ?? settings.threshold) /
        this.settingsBook.metre,
      entityCount: () => this.entities.owned.size,
      stats: () => this.stats(),
      emit: (row) => events.emit('telemetry', row),
    })
  }
}
