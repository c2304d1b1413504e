import type { Checker } from '../run.js'
import { boundedMemory } from './bounded-memory.js'
import { convergence } from './convergence.js'
import { equalChecksums } from './equal-checksums.js'
import { firesOnce } from './fires-once.js'
import { noGhost } from './no-ghost.js'
import { noMissingReplica } from './no-missing-replica.js'
import { oneOrder } from './one-order.js'
import { oneOwner, oneOwnerPerContest } from './one-owner.js'
import { oneWinner } from './one-winner.js'
import { requestsSettle } from './requests-settle.js'

/** These hold after any faults. */
export const ALWAYS: Readonly<Record<string, Checker>> = {
  'no ghost': noGhost,
  'no missing replica': noMissingReplica,
  convergence,
  'bounded memory': boundedMemory,
  'one owner': oneOwner,
  'equal checksums': equalChecksums,
  'requests settle': requestsSettle,
}

/** These hold after any faults among the nodes that are still there and were never told `reset`. */
export const UNLESS_RESET: Readonly<Record<string, Checker>> = {
  'one order': oneOrder,
  'one winner': oneWinner,
  'one owner per contest': oneOwnerPerContest,
}

/** These hold among all nodes for as long as some voter of each view carries the ledger into the next. */
export const WITHIN_ONE_LINEAGE: Readonly<Record<string, Checker>> = {
  ...UNLESS_RESET,
  'fires once': firesOnce,
}
