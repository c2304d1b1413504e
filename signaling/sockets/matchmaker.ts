/**
 * Finds a room for a quick match: the player's own if it has one, else the fullest open one, else a new one. Only a room
 * gives out its seats, so what is read here may be out of date without harm. So that players who come at once do not
 * each found a room, all servers first agree on the name of the pool's next.
 */
import { randomUUID } from 'node:crypto'
import { MAX_KEEP_MS } from '../../protocol/limits.js'
import { digest, shortDigest } from '../identity.js'
import type { JoinEvent } from '../rooms/state.js'
import type { RoomStore } from '../stores/store.js'
import { subscriberOf } from './addresses.js'
import { Buckets } from './bucket.js'
import { Turns } from './turns.js'
import { barred, type Outcome, type Verdict, type Visitor } from './visitor.js'

const BURST_S = 10
/** A try fails only if another server has taken the seat, or the room has kicked this player. */
const MAX_TRIES = 64
const NEXT_ROOM_TTL_MS = 10_000
const RENEWAL_MS = 60_000

export interface Seeker {
  pool: string
  /** Stands for the player in every room, which its id does not. */
  secret: string
}

type Attempt = (room: string, seeks: NonNullable<JoinEvent['seeks']>) => Promise<Outcome>

export class Matchmaker {
  private readonly buckets: Buckets
  private readonly turns = new Turns()

  constructor(
    private readonly store: RoomStore,
    private readonly matchesPerAddressPerS: number,
  ) {
    this.buckets = new Buckets(matchesPerAddressPerS, BURST_S)
  }

  async place(seeker: Seeker, visitor: Visitor, attempt: Attempt): Promise<Verdict> {
    if (!this.buckets.of(subscriberOf(visitor.address)).take(1))
      return barred(
        'rate-limited',
        `this server makes ${this.matchesPerAddressPerS} matches a second for one address: try again shortly`,
      )
    const own = await this.store.readNote(lastRoomKey(seeker))
    const outcome = own === undefined ? undefined : await attempt(own, 'own')
    if (outcome && outcome.type !== 'passed') return outcome
    // In turn, or all who come at once would try for the same seat.
    return this.turns.take(seeker.pool, () => this.search(seeker.pool, attempt))
  }

  /** Has the seeker's next match try this room first, for as long as the room may hold its seat. */
  remember(seeker: Seeker, room: string, visitor: Visitor): void {
    // If Redis is away the socket is closed, and the next one writes it.
    const write = (): void =>
      void this.store.writeNote(lastRoomKey(seeker), room, MAX_KEEP_MS + RENEWAL_MS).catch(() => {})
    write()
    const timer = setInterval(write, RENEWAL_MS)
    visitor.onGone(() => clearInterval(timer))
  }

  private async search(pool: string, attempt: Attempt): Promise<Verdict> {
    const tried = new Set<string>()
    let next: string | undefined
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const open = (await this.store.openRooms(pool, tried.size + 1)).find((name) => !tried.has(name))
      const proposal = `${pool}-${shortDigest(randomUUID())}`
      const room = open ?? (await this.store.agreeOnNote(`next:${pool}`, proposal, next, NEXT_ROOM_TTL_MS))
      if (!open) next = room
      const outcome = await attempt(room, 'any')
      if (outcome.type !== 'passed') return outcome
      tried.add(room)
    }
    return barred('server-unavailable', `no seat was found in ${MAX_TRIES} rooms: try again`)
  }
}

function lastRoomKey({ pool, secret }: Seeker): string {
  return `last:${digest(pool, secret)}`
}
