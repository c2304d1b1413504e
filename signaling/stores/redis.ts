import { randomUUID } from 'node:crypto'
import type { Logger } from '../options.js'
import { standingOf } from '../rooms/matching.js'
import { type ConnectionId, type Namesakes, RECOVERY_MS, type Room, type RoomEvent } from '../rooms/state.js'
import { nextDeadline, transition } from '../rooms/transition.js'
import { Alarms } from './alarms.js'
import { RedisLink } from './redis-link.js'
import { RedisRooms } from './redis-rooms.js'
import { type Page, type RoomStore, type StoreListener, tooManyRooms } from './store.js'

const HEARTBEAT_MS = 2000
/** A dead server's nodes keep their seats for as long as they would after a restart. */
const LEASE_MS = RECOVERY_MS + HEARTBEAT_MS

/** Rooms shared by several servers. To its nodes, losing Redis looks like a restart of their server. */
export class RedisStore implements RoomStore {
  available = false
  roomCount = 0
  readonly link: RedisLink
  private readonly stored: RedisRooms
  private readonly alarms = new Alarms((key) => this.submit(key, { type: 'tick' }))
  private readonly queues = new Map<string, Promise<void>>()
  /** The rooms that have a node on this server, each with this server's sockets that it last had. */
  private readonly hosted = new Map<string, ConnectionId[]>()
  private readonly starting: Promise<void>
  /** New after every outage, so that the seats of sockets dropped then lapse like a dead server's. */
  private server: string = randomUUID()
  private connectionCount = 0
  private heartbeat: NodeJS.Timeout | undefined
  private closed = false

  constructor(
    url: string,
    private readonly listener: StoreListener,
    private readonly maxRooms: number,
    private readonly logger: Logger,
  ) {
    this.link = new RedisLink(url, (reason) => this.fail(reason))
    this.stored = new RedisRooms(this.link.commands, maxRooms)
    this.link.subscriber.on('message', (_channel, news) => this.hear(news))
    this.starting = this.link.connect().then(() => this.renew())
    this.starting.catch((error) => logger.error({ reason: error.message }, 'Redis is unavailable'))
    this.scheduleHeartbeat()
  }

  ready(): Promise<void> {
    return this.starting
  }

  newConnectionId(): ConnectionId {
    return `${this.server}/${this.connectionCount++}`
  }

  submit(key: string, event: RoomEvent): void {
    if (!('connection' in event) || serverOf(event.connection) === this.server) this.enqueue(key, event)
  }

  all(): Promise<Room[]> {
    return this.stored.all()
  }

  listed(after: string, limit: number): Promise<Page> {
    return this.stored.listed(after, limit)
  }

  openRooms: RoomStore['openRooms'] = (...args) => this.stored.openRooms(...args)
  readNote: RoomStore['readNote'] = (...args) => this.stored.readNote(...args)
  writeNote: RoomStore['writeNote'] = (...args) => this.stored.writeNote(...args)
  agreeOnNote: RoomStore['agreeOnNote'] = (...args) => this.stored.agreeOnNote(...args)

  async close(): Promise<void> {
    this.closed = true
    this.available = false
    clearTimeout(this.heartbeat)
    await Promise.all(this.queues.values())
    this.alarms.clear()
    this.link.close()
  }

  private enqueue(key: string, event: RoomEvent): void {
    if (!this.available) return
    const { server } = this
    const queue = (this.queues.get(key) ?? Promise.resolve())
      .then(() => this.run(key, event, server))
      .catch((error) => this.fail(error.message))
      .then(() => {
        if (this.queues.get(key) === queue) this.queues.delete(key)
      })
    this.queues.set(key, queue)
  }

  /** A conflict means that another server got its change in, so the room as a whole never stalls. */
  private async run(key: string, event: RoomEvent, server: string): Promise<void> {
    while (server === this.server) {
      const reading = await this.stored.read(key)
      await this.recallLost(key, reading.rooms)
      const { rooms, effects } = transition(reading.rooms, event, reading.nowMs)
      const outcome = await this.stored.commit(key, reading, rooms, effects)
      if (outcome === 'conflict') continue
      if (outcome === 'done') this.watch(key, rooms, reading.nowMs)
      else if (event.type === 'join') this.listener.carryOut([tooManyRooms(event.connection, this.maxRooms)])
      return
    }
  }

  private watch(key: string, rooms: Namesakes, nowMs: number): void {
    this.alarms.set(key, nextDeadline(rooms) - nowMs)
    const own = connectionsIn(rooms).filter((connection) => serverOf(connection) === this.server)
    if (own.length > 0) this.hosted.set(key, own)
    else this.hosted.delete(key)
  }

  /**
   * Redis evicts keys when it is short of memory. The nodes whose seats went with one are hung up on, and come back with
   * their last view, as they do after a restart.
   */
  private async recallLost(key: string, rooms: Namesakes): Promise<void> {
    const lost = this.lostFrom(key, rooms)
    if (lost.length === 0) return
    if (rooms.length === 0)
      this.logger.warn({ host: this.link.host }, 'Redis lost a room; set its maxmemory-policy to noeviction')
    // Another server may have taken the seats away by right. What it told those nodes must reach them first.
    await this.link.subscriber.ping()
    this.listener.carryOut(lost.map((connection) => ({ connection, close: true })))
  }

  private lostFrom(key: string, rooms: Namesakes): ConnectionId[] {
    const seated = new Set(connectionsIn(rooms))
    return this.hosted.get(key)?.filter((connection) => !seated.has(connection)) ?? []
  }

  private hear(news: string): void {
    try {
      this.listener.carryOut(JSON.parse(news))
    } catch {
      this.logger.error({ channel: this.stored.channel }, 'ignored a malformed message from Redis')
    }
  }

  private scheduleHeartbeat(): void {
    if (this.closed) return
    this.heartbeat = setTimeout(async () => {
      await this.renew().catch((error) => this.fail(error.message))
      this.scheduleHeartbeat()
    }, HEARTBEAT_MS)
  }

  private async renew(): Promise<void> {
    const { server } = this
    const keys = [...this.hosted.keys()]
    if (!this.available) await this.stored.checkScripts()
    await this.link.subscribe(this.stored.channel)
    // Read before the census, or a server that starts in between would be taken for dead.
    const readings = await Promise.all(keys.map(async (key) => ({ key, ...(await this.stored.read(key)) })))
    const { roomCount, liveServers, wasKnown } = await this.stored.renew(server, LEASE_MS, keys)
    if (this.closed || server !== this.server) return
    if (this.available && !wasKnown) throw new Error('it has forgotten this server, and so its nodes')
    if (!this.available) this.logger.info({ host: this.link.host }, 'connected to Redis')
    this.available = true
    this.roomCount = roomCount

    for (const { key, rooms, nowMs } of readings) {
      const orphans = connectionsIn(rooms).filter((connection) => !liveServers.has(serverOf(connection)))
      for (const connection of orphans) this.enqueue(key, { type: 'closed', connection })
      // The server that set this deadline may have died with its alarm.
      const isDue = nextDeadline(rooms) <= nowMs
      if (isDue || this.lostFrom(key, rooms).length > 0) this.enqueue(key, { type: 'tick' })
    }
    await this.stored.renewPools(readings.flatMap(({ rooms }) => standingOf(rooms) ?? []))
  }

  private fail(reason: string): void {
    // Also during an outage: a renewal under way may have subscribed on the connection that has just closed.
    if (!this.closed) this.server = randomUUID()
    if (!this.available) return
    this.logger.error({ host: this.link.host, reason }, 'Redis is unavailable')
    this.available = false
    this.hosted.clear()
    this.alarms.clear()
    this.listener.hangUpAll()
  }
}

function connectionsIn(rooms: Namesakes): ConnectionId[] {
  return rooms.flatMap(({ seats }) => seats.map((seat) => seat.connection))
}

function serverOf(connection: ConnectionId): string {
  return connection.slice(0, connection.indexOf('/'))
}
