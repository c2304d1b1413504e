import type { Json } from '../../protocol/json.js'
import type { ClientMessage, Refusal } from '../../protocol/signaling.js'
import type { IceDirectory } from '../ice.js'
import { nodeIdOf, playerIdOf, roomUnderTest, shortDigest } from '../identity.js'
import { type Limits, resolveLimits } from '../limits.js'
import type { Admission, Logger, SignalingOptions } from '../options.js'
import { poolFor, poolOf } from '../rooms/matching.js'
import { DEFAULT_MAX_SPECTATORS, type JoinEvent } from '../rooms/state.js'
import type { RoomStore } from '../stores/store.js'
import { askAuthorize } from './authorize.js'
import { Matchmaker } from './matchmaker.js'
import { Passwords } from './passwords.js'
import { barred, type Verdict, type Visitor } from './visitor.js'

/** The doctor's two nodes, and the probes before them that may still be leaving. */
const TEST_ROOM_SIZE = 5

export type Join = Extract<ClientMessage, { type: 'join' }>

/** What comes between a node's join and a room: the `authorize` hook, the password, and the choice of a room for a match. */
export class Entrance {
  private readonly limits: Required<Limits>
  private readonly passwords: Passwords
  private readonly matchmaker: Matchmaker

  constructor(
    private readonly options: SignalingOptions & { logger: Logger },
    store: RoomStore,
    private readonly ice: IceDirectory,
  ) {
    this.limits = resolveLimits(options.limits)
    this.passwords = new Passwords(options.redis !== undefined)
    this.matchmaker = new Matchmaker(store, this.limits.matchesPerAddressPerS)
  }

  /** Resolves when the node has been answered, or with the refusal that it is to be sent. */
  async receive(join: Join, visitor: Visitor): Promise<Refusal | undefined> {
    const verdict = await this.decide(join, visitor).catch((error: Error) => {
      this.options.logger.error({ reason: error.message }, 'could not finish a join')
      return barred('server-unavailable', 'the server could not finish the join: try again')
    })
    return verdict.type === 'barred' ? verdict.refusal : undefined
  }

  private async decide(join: Join, visitor: Visitor): Promise<Verdict> {
    const { room, match, password = '' } = join
    const pool = match === undefined ? undefined : poolFor(match, join.protocol, shortDigest)
    const name = room ?? pool
    if (name === undefined) return barred('bad-message', 'a join needs a "room" or a "match"')
    // Otherwise a node could show `authorize` a harmless match, and enter any room that it names.
    if (pool && ((room !== undefined && poolOf(room) !== pool) || password !== ''))
      return barred('bad-message', '"match" picks the room, so it goes with no "room" and no "password"')

    const admission = await this.authorize(join, name, match ?? null, visitor)
    if ('code' in admission) return { type: 'barred', refusal: admission }
    const eventFor = (roomName: string): JoinEvent => this.eventOf(join, roomName, admission, visitor)
    if (pool === undefined) {
      const event = eventFor(name)
      const guess = { room: name, password, playerId: event.profile.playerId }
      return this.passwords.check(guess, visitor, (lock) => visitor.try({ ...event, lock }))
    }

    const seeker = { pool, secret: JSON.stringify([admission.playerId ?? [join.playerKey ?? join.secret]]) }
    const verdict = await (room === undefined
      ? this.matchmaker.place(seeker, visitor, (each, seeks) =>
          visitor.try({ ...eventFor(each), seeks, lastView: undefined }),
        )
      : visitor.try(eventFor(room)))
    if (verdict.type === 'welcome') this.matchmaker.remember(seeker, verdict.room, visitor)
    return verdict
  }

  private async authorize(
    join: Join,
    room: string,
    match: Json,
    visitor: Visitor,
  ): Promise<Refusal | Admission> {
    const { authorize, logger } = this.options
    if (!authorize) return {}
    const { token, name = '', role = 'player' } = join
    const { address, headers } = visitor
    const tested = roomUnderTest(room)
    const who = { nodeId: nodeIdOf(join.secret), playerId: ownPlayerId(join, room), name, role }
    const verdict = await askAuthorize(
      authorize,
      { room: tested ?? room, match, token, address, headers, ...who },
      logger,
    )
    // The doctor joins several times with one token, and its nodes must not replace each other.
    return tested === undefined || 'code' in verdict ? verdict : {}
  }

  private eventOf(join: Join, roomName: string, admission: Admission, { connection }: Visitor): JoinEvent {
    const { preferArbiter, protocol, lastView, lastTerms, joinedAtMs, listing, maxPlayers, keepForMs } = join
    const { limits, options } = this
    const id = nodeIdOf(join.secret)
    const isTest = roomUnderTest(roomName) !== undefined
    const isMadeSpectator = admission.role === 'spectator'
    return {
      type: 'join',
      ...{ connection, id, roomName, lock: '' },
      ...{ preferArbiter, protocol, lastView, lastTerms, joinedAtMs, listing, maxPlayers, keepForMs },
      profile: {
        name: join.name ?? '',
        playerId: admission.playerId ?? ownPlayerId(join, roomName),
        role: admission.role ?? join.role ?? 'player',
        ...(admission.isHost !== undefined && { isHost: admission.isHost }),
      },
      maxRoomSize: isTest ? TEST_ROOM_SIZE : limits.roomSize,
      maxSpectators: isMadeSpectator
        ? (options.limits?.spectators ?? DEFAULT_MAX_SPECTATORS)
        : limits.spectators,
      iceServers: this.ice.serversFor(id, Date.now()),
      relay: options.relay ?? true,
    }
  }
}

function ownPlayerId({ playerKey, secret }: Join, room: string): string {
  return playerKey === undefined ? nodeIdOf(secret) : playerIdOf(room, playerKey)
}
