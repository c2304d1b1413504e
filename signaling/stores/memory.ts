import type { ConnectionId, Namesakes, Room, RoomEvent } from '../rooms/state.js'
import { isListed } from '../rooms/summaries.js'
import { nextDeadline, transition } from '../rooms/transition.js'
import { Alarms } from './alarms.js'
import { type Page, type RoomStore, type StoreListener, tooManyRooms } from './store.js'

export class MemoryStore implements RoomStore {
  available = true
  private readonly rooms = new Map<string, Namesakes>()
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
    const { rooms, effects } = transition(this.rooms.get(key) ?? [], event, nowMs)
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

  async close(): Promise<void> {
    this.available = false
    this.alarms.clear()
    this.rooms.clear()
  }
}
