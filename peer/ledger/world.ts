import type { RoomOptions } from '../api/options.js'
import type { LedgerStatus, SharedWorld } from '../api/world.js'
import type { EntityLedger } from '../entities/context.js'
import type { MeshPort } from '../mesh/service.js'
import { checksumOf } from './checksum.js'
import { Ledger } from './ledger.js'
import type { Emit, EntityAccess } from './rule.js'
import { Claims } from './rules/claims.js'
import { Despawns } from './rules/despawns.js'
import { Hits } from './rules/hits.js'
import { History, Judge } from './rules/judge.js'
import { Objects } from './rules/objects.js'
import { Orphans } from './rules/orphans.js'
import { recordOf } from './rules/owners.js'
import { Ownership } from './rules/ownership.js'
import { Presence } from './rules/presence.js'
import { Schedule } from './rules/schedule.js'
import { SharedStates } from './rules/shared-states.js'
import { Transactions } from './rules/transactions.js'

const DEFAULT_HIT_RADIUS_M = 2

/** The ledger and its rules, as the room, the mesh and the entities each see them. */
export interface World extends EntityLedger {
  readonly api: SharedWorld
  readonly service: Ledger
  readonly states: SharedStates
  /** Runs one effect whose tick has come. Returns false if there is none. */
  runNextTick(): boolean
}

export function createWorld(mesh: MeshPort, entities: EntityAccess, emit: Emit, options: RoomOptions): World {
  const {
    ticksBehind = 0,
    unitsPerMetre = 1,
    hitRadius = DEFAULT_HIT_RADIUS_M * unitsPerMetre,
    hitRule,
  } = options
  const ledger = new Ledger(mesh, emit, ticksBehind)
  const claims = new Claims(ledger)
  const states = new SharedStates(ledger)
  const transactions = new Transactions(
    ledger,
    (transaction, index) => states.reduce(transaction, index),
    options.transactions,
  )
  const objects = new Objects(ledger, entities)
  const schedule = new Schedule(ledger)
  const orphans = new Orphans(ledger, entities)
  const despawns = new Despawns(ledger, entities)
  const ownership = new Ownership(ledger, entities, despawns, (id) => orphans.watch(id))
  const history = new History((key) => objects.frameOf(key))
  const hits = new Hits(ledger, entities, new Judge(entities, history, emit, hitRadius, hitRule))
  ledger.rules.push(
    new Presence(ledger),
    claims,
    states,
    transactions,
    objects,
    schedule,
    ownership,
    despawns,
    orphans,
    hits,
  )

  const api: SharedWorld = {
    ledger: statusOf(ledger, transactions, states),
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
    animateObject: objects.animate.bind(objects),
    fetchObject: objects.fetch.bind(objects),
    declare: ownership.declare.bind(ownership) as SharedWorld['declare'],
    requestOwnership: ownership.request.bind(ownership),
    giveOwnership: ownership.give.bind(ownership),
    lockOwnership: ownership.lock.bind(ownership),
    isLocked: ownership.isLocked.bind(ownership),
    fire: hits.fire.bind(hits) as SharedWorld['fire'],
    hit: hits.hit.bind(hits),
    isSpent: hits.isSpent.bind(hits),
  }
  return {
    api,
    service: ledger,
    states,
    runNextTick: () => ledger.runNextTick(),
    ownerOf: (id) => recordOf(ledger.tables, id),
    frameOf: (key) => objects.frameOf(key),
    onPdu: (id, pdu) => history.record(id, pdu),
    onDespawned: (id, persistent, isOwn) => despawns.note(id, persistent, isOwn),
    refuses: (id) => despawns.refuses(id),
    unconfirmedDespawns: () => despawns.unconfirmed(),
    give: (id, to, settle) => ledger.submit({ operation: { op: 'give', id, to }, settle }),
    onMissing: (id, epoch) => ownership.onMissing(id, epoch),
    onRemoved: (id) => {
      history.forget(id)
      hits.forget(id)
    },
    onOrphaned: (id) => orphans.watch(id),
  }
}

function statusOf(ledger: Ledger, transactions: Transactions, states: SharedStates): LedgerStatus {
  return {
    get voting() {
      return ledger.hasJoined && ledger.isVoter && !ledger.mesh.isSpectator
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
    checksum: () => checksumOf(JSON.stringify([ledger.saveTables(), states.texts()])),
  }
}
