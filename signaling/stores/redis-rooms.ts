import type { Redis } from 'ioredis'
import { type Standing, standingAfter } from '../rooms/matching.js'
import { type Effect, GOODBYE_HOLD_MS, type Namesakes, type Room } from '../rooms/state.js'
import { isListed } from '../rooms/summaries.js'
import type { Page } from './store.js'

export const KEY_PREFIX = 'reckon'
const ROOM_INDEX = `${KEY_PREFIX}:rooms`
/** The keys of the rooms in the lobby. All have the score 0, so that Redis can page them in the order of the keys. */
const LOBBY_INDEX = `${KEY_PREFIX}:lobby`
const SERVER_INDEX = `${KEY_PREFIX}:servers`
/** A room outlives the last server that had a node in it by this long. */
const ROOM_TTL_MS = 30_000

/**
 * Compare and swap. Publishing within the script puts every server's news in the order of the changes.
 * KEYS: room, index, lobby, and its pool if it has one. ARGV: before, after, now, time to live, room limit, channel, news,
 * whether it is listed, and for the pool its name and its players, which are empty if it has no open seat.
 */
const COMMIT = `
local before, after, now, ttl = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
if (redis.call('GET', KEYS[1]) or '') ~= before then return 'conflict' end
if after == '' then
  redis.call('DEL', KEYS[1])
  redis.call('ZREM', KEYS[2], KEYS[1])
else
  if before == '' and redis.call('ZCOUNT', KEYS[2], now, '+inf') >= tonumber(ARGV[5]) then return 'full' end
  redis.call('SET', KEYS[1], after, 'PX', ttl)
  redis.call('ZADD', KEYS[2], now + ttl, KEYS[1])
end
if ARGV[8] == '1' then redis.call('ZADD', KEYS[3], 0, KEYS[1]) else redis.call('ZREM', KEYS[3], KEYS[1]) end
if KEYS[4] then
  if ARGV[10] == '' then redis.call('ZREM', KEYS[4], ARGV[9]) else redis.call('ZADD', KEYS[4], ARGV[10], ARGV[9]) end
  redis.call('PEXPIRE', KEYS[4], ttl)
end
if ARGV[7] ~= '' then redis.call('PUBLISH', ARGV[6], ARGV[7]) end
return 'done'`

/** A room whose server died has expired without a commit. KEYS: room, lobby. */
const UNLIST_IF_GONE = `if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('ZREM', KEYS[2], KEYS[1]) end`

/** KEYS: note. ARGV: text, the stale text, time to live. */
const AGREE = `
local agreed = redis.call('GET', KEYS[1])
if not agreed or agreed == ARGV[2] then agreed = ARGV[1] end
redis.call('SET', KEYS[1], agreed, 'PX', ARGV[3])
return agreed`

export interface Reading {
  rooms: Namesakes
  /** As stored, to compare against. */
  json: string
  /** By Redis's clock, so that servers need not agree on the time. */
  nowMs: number
}

export interface Census {
  roomCount: number
  liveServers: Set<string>
  /** False if Redis had no lease for this server: it is new, was taken for dead, or Redis was emptied. */
  wasKnown: boolean
}

/** How rooms and servers are laid out in Redis. Every key expires, so nothing needs cleaning up. */
export class RedisRooms {
  /** Channels are shared by all of a Redis's databases. */
  readonly channel: string

  constructor(
    private readonly redis: Redis,
    private readonly maxRooms: number,
  ) {
    this.channel = `${KEY_PREFIX}:${redis.options.db ?? 0}:effects`
  }

  async read(key: string): Promise<Reading> {
    const [stored, nowMs] = await Promise.all([this.redis.get(roomKey(key)), this.now()])
    return { rooms: stored ? JSON.parse(stored) : [], json: stored ?? '', nowMs }
  }

  async commit(
    key: string,
    { rooms: before, json, nowMs }: Reading,
    rooms: Namesakes,
    effects: Effect[],
  ): Promise<'done' | 'conflict' | 'full'> {
    const after = rooms.length > 0 ? JSON.stringify(rooms) : ''
    if (after === json && effects.length === 0) return 'done'
    const news = effects.length > 0 ? JSON.stringify(effects) : ''
    const ttlMs = ROOM_TTL_MS + (rooms.some(({ goodbyes }) => goodbyes) ? GOODBYE_HOLD_MS : 0)
    const values = [
      json,
      after,
      nowMs,
      ttlMs,
      this.maxRooms,
      this.channel,
      news,
      Number(rooms.some(isListed)),
    ]
    const keys = [roomKey(key), ROOM_INDEX, LOBBY_INDEX]
    const standing = standingAfter(before, rooms)
    if (standing) {
      keys.push(poolKey(standing.pool))
      values.push(standing.name, standing.players ?? '')
    }
    const outcome = await this.redis.eval(COMMIT, keys.length, ...keys, ...values)
    return outcome as 'done' | 'conflict' | 'full'
  }

  async all(): Promise<Room[]> {
    return (await this.readMany(await this.redis.zrange(ROOM_INDEX, 0, -1))).flat()
  }

  async listed(after: string, limit: number): Promise<Page> {
    const found = await this.redis.zrangebylex(LOBBY_INDEX, `(${roomKey(after)}`, '+', 'LIMIT', 0, limit + 1)
    const keys = found.slice(0, limit)
    const stored = await this.readMany(keys)
    const expired = keys.filter((_, index) => stored[index]?.length === 0)
    await Promise.all(expired.map((key) => this.redis.eval(UNLIST_IF_GONE, 2, key, LOBBY_INDEX)))
    return {
      rooms: stored.flat(),
      next: found.length > limit ? keys.at(-1)?.slice(roomKey('').length) : undefined,
    }
  }

  openRooms(pool: string, limit: number): Promise<string[]> {
    return this.redis.zrevrange(poolKey(pool), 0, limit - 1)
  }

  /** Keeps open rooms in their pools, even if Redis has evicted one. A line that is out of date is mended at the next try. */
  async renewPools(standings: Standing[]): Promise<void> {
    await Promise.all(
      standings.flatMap(({ pool, name, players }) =>
        players === undefined
          ? []
          : [
              this.redis.zadd(poolKey(pool), 'NX', players, name),
              this.redis.pexpire(poolKey(pool), ROOM_TTL_MS),
            ],
      ),
    )
  }

  async readNote(key: string): Promise<string | undefined> {
    return (await this.redis.get(noteKey(key))) ?? undefined
  }

  async writeNote(key: string, text: string, ttlMs: number): Promise<void> {
    await this.redis.set(noteKey(key), text, 'PX', ttlMs)
  }

  async agreeOnNote(key: string, text: string, stale: string | undefined, ttlMs: number): Promise<string> {
    return (await this.redis.eval(AGREE, 1, noteKey(key), text, stale ?? '', ttlMs)) as string
  }

  /** Throws unless one script may touch two keys, as every commit does. A cluster would fail only at the first join. */
  async checkScripts(): Promise<void> {
    await this.redis.eval('return 1', 2, ROOM_INDEX, SERVER_INDEX).catch((error: Error) => {
      if (!/^(CROSSSLOT|CLUSTERDOWN|MOVED)/.test(error.message)) throw error
      throw new Error('this Redis is in cluster mode, which is not supported: use one with cluster mode off')
    })
  }

  /** Declares this server alive for `leaseMs`, and keeps the rooms that its nodes are in. */
  async renew(server: string, leaseMs: number, keys: string[]): Promise<Census> {
    const { redis } = this
    const nowMs = await this.now()
    const [added] = await Promise.all([
      redis.zadd(SERVER_INDEX, nowMs + leaseMs, server),
      ...keys.map((key) => redis.pexpire(roomKey(key), ROOM_TTL_MS)),
      ...keys.map((key) => redis.zadd(ROOM_INDEX, 'XX', nowMs + ROOM_TTL_MS, roomKey(key))),
      ...[SERVER_INDEX, ROOM_INDEX].map((index) => redis.zremrangebyscore(index, 0, nowMs)),
      ...[SERVER_INDEX, ROOM_INDEX, LOBBY_INDEX].map((index) => redis.pexpire(index, ROOM_TTL_MS)),
    ])
    const [roomCount, servers] = await Promise.all([
      redis.zcard(ROOM_INDEX),
      redis.zrange(SERVER_INDEX, 0, -1),
    ])
    return { roomCount, liveServers: new Set(servers), wasKnown: added === 0 }
  }

  private async readMany(keys: string[]): Promise<Namesakes[]> {
    const stored = keys.length > 0 ? await this.redis.mget(keys) : []
    return stored.map((json) => (json ? JSON.parse(json) : []))
  }

  private async now(): Promise<number> {
    const [seconds, microseconds] = await this.redis.time()
    return Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000)
  }
}

function roomKey(key: string): string {
  return `${KEY_PREFIX}:room:${key}`
}

function poolKey(pool: string): string {
  return `${KEY_PREFIX}:pool:${pool}`
}

function noteKey(key: string): string {
  return `${KEY_PREFIX}:note:${key}`
}
