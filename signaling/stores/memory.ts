import { RecentMap } from '../../protocol/recent-map.js'
import { standingAfter } from '../rooms/matching.js'
import type { ConnectionId, Namesakes, Room, RoomEvent } from '../rooms/state.js'
import { isListed } from '../rooms/summaries.js'
import { nextDeadline, transition } from '../rooms/transition.js'
import { Alarms } from './alarms.js'
import { type Page, type RoomStore, type StoreListener, tooManyRooms } from './store.js'

const MAX_NOTES = 100_000

export class MemoryStore implements RoomStore {
  available = true
  private readonly rooms = new Map<string, Namesakes>()
  /** How many players each open room has, by pool and name. */
  private readonly pools = new Map<string, Map<string, number>>()
  private readonly notes = new RecentMap<string, { text: string; untilMs: number }>(MAX_NOTES)
  private readonly alarms = new Alarms((key) => this.submit(key, { type: 'tick' }))
  private connectionCount = 0

  constructor(
    private readonly listener: StoreListener,
    private readonly maxRooms: number,
  ) {}

  get roomCount(): number {
    return this.rooms.size
  }

  async ready(): Promise<void> {}

  newConnectionId(): ConnectionId {
    return String(this.connectionCount++)
  }

  submit(key: string, event: RoomEvent): void {
    if (!this.available) return
    if (event.type === 'join' && !this.rooms.has(key) && this.rooms.size >= this.maxRooms) {
      this.listener.carryOut([tooManyRooms(event.connection, this.maxRooms)])
      return
    }
    const nowMs = Date.now()
    const before = this.rooms.get(key) ?? []
    const { rooms, effects } = transition(before, event, nowMs)
    this.index(before, rooms)
    if (rooms.length > 0) this.rooms.set(key, rooms)
    else this.rooms.delete(key)
    this.alarms.set(key, nextDeadline(rooms) - nowMs)
    this.listener.carryOut(effects)
  }

  async all(): Promise<Room[]> {
    return [...this.rooms.values()].flat()
  }

  async listed(after: string, limit: number): Promise<Page> {
    const keys = [...this.rooms]
      .filter(([key, rooms]) => key > after && rooms.some(isListed))
      .map(([key]) => key)
      .sort()
    const rooms = keys.slice(0, limit).flatMap((key) => this.rooms.get(key) ?? [])
    return { rooms, next: keys.length > limit ? keys[limit - 1] : undefined }
  }

  async openRooms(pool: string, limit: number): Promise<string[]> {
    const fullestFirst = [...(this.pools.get(pool) ?? [])].sort(([, a], [, b]) => b - a)
    return fullestFirst.slice(0, limit).map(([name]) => name)
  }

  async readNote(key: string): Promise<string | undefined> {
    return this.note(key)
  }

  async writeNote(key: string, text: string, ttlMs: number): Promise<void> {
    this.notes.set(key, { text, untilMs: performance.now() + ttlMs })
  }

  async agreeOnNote(key: string, text: string, stale: string | undefined, ttlMs: number): Promise<string> {
    const known = this.note(key)
    const agreed = known === undefined || known === stale ? text : known
    await this.writeNote(key, agreed, ttlMs)
    return agreed
  }

  async close(): Promise<void> {
    this.available = false
    this.alarms.clear()
    this.rooms.clear()
  }

  private note(key: string): string | undefined {
    const note = this.notes.get(key)
    return note && performance.now() < note.untilMs ? note.text : undefined
  }

  private index(before: Namesakes, after: Namesakes): void {
    const standing = standingAfter(before, after)
    if (!standing) return
    const { pool, name, players } = standing
    const open = this.pools.get(pool) ?? new Map<string, number>()
    if (players === undefined) open.delete(name)
    else open.set(name, players)
    if (open.size > 0) this.pools.set(pool, open)
    else this.pools.delete(pool)
  }
}
