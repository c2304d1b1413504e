import type { ConnectionId, Effect, Room, RoomEvent } from '../rooms/state.js'

export interface Page {
  rooms: Room[]
  next: string | undefined
}

/** Keeps rooms, runs each event on them atomically, and wakes them at their deadlines. */
export interface RoomStore {
  readonly available: boolean
  readonly roomCount: number
  /** Rejects if the store cannot be reached at the first attempt. */
  ready(): Promise<void>
  newConnectionId(): ConnectionId
  /** Never throws. One room's events run in the order that they were submitted. */
  submit(key: string, event: RoomEvent): void
  all(): Promise<Room[]>
  /** The rooms under the first `limit` keys after this one that have a listed room. `next` is the last, if more follow. */
  listed(after: string, limit: number): Promise<Page>
  /** The names of a pool's rooms that have an open seat, fullest first. They may be out of date. */
  openRooms(pool: string, limit: number): Promise<string[]>
  /** Notes are short texts that all servers see, and that expire. */
  readNote(key: string): Promise<string | undefined>
  writeNote(key: string, text: string, ttlMs: number): Promise<void>
  /** In one step: renews the note and returns it, or writes `text` if there is none or it is `stale`. */
  agreeOnNote(key: string, text: string, stale: string | undefined, ttlMs: number): Promise<string>
  /** Later events are ignored, so the sockets that a shutdown closes change no view. */
  close(): Promise<void>
}

export interface StoreListener {
  /** In the order of the changes, whichever server made them. */
  carryOut(effects: Effect[]): void
  /** Effects may have been lost, so no socket can be sure of its view. */
  hangUpAll(): void
}

export function tooManyRooms(connection: ConnectionId, maxRooms: number): Effect {
  const message = `this server holds its limit of ${maxRooms} rooms: join one of them, or try again later`
  return { connection, message: { type: 'refused', code: 'too-many-rooms', message }, close: true }
}
