/**
 * A room keeps a lock in place of its password. The guesses of one address at one room are answered in turn, and
 * after the first few misses only one a second. A right guess must wait like any other, or the wait would give it away.
 */
import { createHmac, randomBytes, scrypt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { PlayerId } from '../../protocol/players.js'
import { RecentMap } from '../../protocol/recent-map.js'
import { subscriberOf } from './addresses.js'
import { Buckets } from './bucket.js'
import { Turns } from './turns.js'
import { barred, type Verdict, type Visitor } from './visitor.js'

const MISSES_PER_S = 1
const BURST_S = 10
/** Half of what a node allows for its join. */
const MAX_WAIT_MS = 5000
const RETRY_MS = 100
const SLOW_HASHES_PER_ADDRESS_PER_S = 10
/** 8 MiB and some 15 ms. After a restart a server hashes the password of every room, while their members wait. */
const SCRYPT_COST = { N: 2 ** 13 }
const MAX_REMEMBERED = 50_000

export interface Guess {
  room: string
  password: string
  playerId: PlayerId
}

export class Passwords {
  private readonly key = randomBytes(32)
  private readonly misses = new Buckets(MISSES_PER_S, BURST_S)
  private readonly slowHashes = new Buckets(SLOW_HASHES_PER_ADDRESS_PER_S, BURST_S)
  private readonly turns = new Turns()
  private readonly slowLocks = new RecentMap<string, Promise<string>>(MAX_REMEMBERED)
  /** Each stands for a player that was admitted to a room with a password. It is not guessing when it gives that again. */
  private readonly members = new RecentMap<string, true>(MAX_REMEMBERED)

  /** Servers that share their rooms have no key in common, so their locks are slow hashes, where others are keyed ones. */
  constructor(private readonly isShared: boolean) {}

  /** Calls `attempt` with the guess's lock, when its turn has come. */
  async check(guess: Guess, visitor: Visitor, attempt: (lock: string) => Promise<Verdict>): Promise<Verdict> {
    const { room, password, playerId } = guess
    if (password === '') return attempt('')
    const subscriber = subscriberOf(visitor.address)
    const member = this.keyed(room, password, playerId)
    const run = async (): Promise<Verdict> => {
      const lock = await this.lockOf(guess, subscriber)
      if (!lock)
        return barred(
          'rate-limited',
          `this server checks ${SLOW_HASHES_PER_ADDRESS_PER_S} new passwords a second for one address: try again shortly`,
        )
      const verdict = await attempt(lock)
      if (verdict.type === 'welcome') this.members.set(member, true)
      return verdict
    }
    if (this.members.has(member)) return run()

    const untilMs = performance.now() + MAX_WAIT_MS
    const guesser = `${subscriber} ${room}`
    return this.turns.take(guesser, async () => {
      const misses = this.misses.of(guesser)
      while (!visitor.isGone && !misses.take(1)) {
        if (performance.now() > untilMs)
          return barred(
            'rate-limited',
            'there were too many wrong passwords for this room from this address: try again shortly',
          )
        await sleep(RETRY_MS, undefined, { ref: false })
      }
      if (visitor.isGone) return { type: 'gone' }
      const verdict = await run()
      if (isHit(verdict)) misses.giveBack(1)
      return verdict
    })
  }

  private lockOf({ room, password }: Guess, subscriber: string): string | Promise<string> | undefined {
    const keyed = this.keyed(room, password)
    if (!this.isShared) return keyed
    const known = this.slowLocks.get(keyed)
    if (!known && !this.slowHashes.of(subscriber).take(1)) return undefined
    const lock = known ?? slowHash(room, password)
    this.slowLocks.set(keyed, lock)
    return lock
  }

  private keyed(...parts: string[]): string {
    return createHmac('sha256', this.key).update(JSON.stringify(parts)).digest('hex')
  }
}

/** With a made-up last view, a wrong password is welcomed too: to an empty room of the same name. */
function isHit(verdict: Verdict): boolean {
  return verdict.type === 'welcome' && (verdict.profiles?.length ?? 0) > 1
}

function slowHash(room: string, password: string): Promise<string> {
  return new Promise((resolve, reject) => {
    scrypt(JSON.stringify(password), JSON.stringify(['lock', room]), 32, SCRYPT_COST, (error, hash) =>
      error ? reject(error) : resolve(hash.toString('hex')),
    )
  })
}
