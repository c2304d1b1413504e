import { MAX_ROOMS_PER_PAGE } from '../../protocol/lobby.js'
import { RecentMap } from '../../protocol/recent-map.js'
import type { ClientMessage, Refusal, ServerMessage } from '../../protocol/signaling.js'
import type { Limits } from '../limits.js'
import { isListed, toListedRoom } from '../rooms/summaries.js'
import type { RoomStore } from '../stores/store.js'
import { subscriberOf } from './addresses.js'
import { TokenBucket } from './bucket.js'

const BURST_S = 10
/** Beyond this many, the address that asked longest ago gets a fresh allowance. */
const MAX_ADDRESSES = 10_000
const UNAVAILABLE: Refusal = {
  code: 'server-unavailable',
  message: 'the server cannot read its rooms: try again',
}

/** Answers requests for the list of rooms. */
export class Lobby {
  private readonly buckets = new RecentMap<string, TokenBucket>(MAX_ADDRESSES)

  constructor(
    private readonly store: RoomStore,
    private readonly limits: Required<Limits>,
  ) {}

  async answer(
    { after = '', limit = MAX_ROOMS_PER_PAGE }: Extract<ClientMessage, { type: 'list' }>,
    address: string,
  ): Promise<ServerMessage> {
    const { listsPerAddressPerS, roomSize } = this.limits
    if (!this.bucketOf(address).take(1)) {
      const message = `this server lists its rooms ${listsPerAddressPerS} times a second for one address: ask less often`
      return { type: 'refused', code: 'rate-limited', message }
    }
    try {
      const page = await this.store.listed(after, limit)
      const rooms = page.rooms.filter(isListed).map((room) => toListedRoom(room, roomSize))
      return { type: 'rooms', rooms, ...(page.next && { next: page.next }) }
    } catch {
      return { type: 'refused', ...UNAVAILABLE }
    }
  }

  private bucketOf(address: string): TokenBucket {
    const subscriber = subscriberOf(address)
    const bucket = this.buckets.get(subscriber) ?? new TokenBucket(this.limits.listsPerAddressPerS, BURST_S)
    this.buckets.set(subscriber, bucket)
    return bucket
  }
}
