// The world's part of `Room`. The interface `SharedWorld` has the documentation.
import type { LedgerStatus, SharedWorld } from '../api/world.js'
import { checkNotLeft } from './context.js'
import { checksumOf } from './sealed.js'
import { listTables } from './tables.js'
import type { World } from './world.js'

export function apiOf(world: World): SharedWorld {
  const { claims, transactions, states, schedule, objects, ownership, hits, entities } = world
  const declare: typeof entities.declare = (key, options) => {
    checkNotLeft(world, 'declare')
    return entities.declare(key, options)
  }
  return {
    ledger: statusOf(world),
    objects: objects.shown,
    claim: claims.claim.bind(claims),
    release: claims.release.bind(claims),
    holderOf: claims.holderOf.bind(claims),
    playerOf: claims.playerOf.bind(claims),
    isTaken: claims.isTaken.bind(claims),
    transact: transactions.transact.bind(transactions),
    share: states.share.bind(states),
    schedule: schedule.schedule.bind(schedule),
    addObject: objects.add.bind(objects),
    removeObject: objects.remove.bind(objects),
    placeObject: objects.place.bind(objects),
    updateObject: objects.update.bind(objects),
    patchObject: objects.patch.bind(objects),
    animateObject: objects.animate.bind(objects),
    fetchObject: objects.fetch.bind(objects),
    declare: declare as SharedWorld['declare'],
    requestOwnership: ownership.request.bind(ownership),
    giveOwnership: ownership.give.bind(ownership),
    lockOwnership: ownership.lock.bind(ownership),
    isLocked: ownership.isLocked.bind(ownership),
    fire: hits.fire.bind(hits) as SharedWorld['fire'],
    hit: hits.hit.bind(hits),
    isSpent: hits.isSpent.bind(hits),
  }
}

function statusOf({ ledger, mesh, tables, transactions, states }: World): LedgerStatus {
  return {
    get voting() {
      return ledger.hasJoined && ledger.isVoter && !mesh.isSpectator
    },
    get tick() {
      return ledger.ticks.tick
    },
    get delayMs() {
      return ledger.delayMs
    },
    get waiting() {
      return ledger.promises.size
    },
    get entries() {
      return ledger.log.final
    },
    get transactions() {
      return transactions.ran
    },
    get lateTransactions() {
      return transactions.late
    },
    checksum() {
      const { values: _values, journal: _journal, ...agreed } = listTables(tables)
      // A schema may put an object's keys in another order.
      const sorted = (_: string, value: unknown): unknown =>
        value?.constructor === Object
          ? Object.entries(value)
              .filter(([, part]) => part !== undefined)
              .sort(([a], [b]) => (a < b ? -1 : 1))
          : value
      return checksumOf(JSON.stringify([agreed, states.checksums()], sorted))
    },
  }
}
