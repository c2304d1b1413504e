import { MAX_ROOMS_PER_PAGE } from '../../protocol/lobby.js'
import type { ClientMessage, Refusal, ServerMessage } from '../../protocol/signaling.js'
import type { Limits } from '../limits.js'
import { isListed, toListedRoom } from '../rooms/summaries.js'
import type { RoomStore } from '../stores/store.js'
import { subscriberOf } from './addresses.js'
import { Buckets } from './bucket.js'

const BURST_S = 10
const UNAVAILABLE: Refusal = {
  code: 'server-unavailable',
  message: 'the server cannot read its rooms: try again',
}

/** Answers requests for the list of rooms. */
export class Lobby {
  private readonly buckets: Buckets

  constructor(
    private readonly store: RoomStore,
    private readonly limits: Required<Limits>,
  ) {
    this.buckets = new Buckets(limits.listsPerAddressPerS, BURST_S)
  }

  async answer(
    { after = '', limit = MAX_ROOMS_PER_PAGE }: Extract<ClientMessage, { type: 'list' }>,
    address: string,
  ): Promise<ServerMessage> {
    const { listsPerAddressPerS } = this.limits
    if (!this.buckets.of(subscriberOf(address)).take(1)) {
      const message = `this server lists its rooms ${listsPerAddressPerS} times a second for one address: ask less often`
      return { type: 'refused', code: 'rate-limited', message }
    }
    try {
      const page = await this.store.listed(after, limit)
      const rooms = page.rooms.filter(isListed).map(toListedRoom)
      return { type: 'rooms', rooms, ...(page.next && { next: page.next }) }
    } catch {
      return { type: 'refused', ...UNAVAILABLE }
    }
  }
}
