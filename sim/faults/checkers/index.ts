import type { Checker } from '../run.js'
import { boundedMemory } from './bounded-memory.js'
import {
  entitiesKept,
  hitsLand,
  noNeedlessReset,
  oneAvatar,
  patchesKept,
  transactionsKept,
} from './confirmed.js'
import { convergence } from './convergence.js'
import { equalChecksums } from './equal-checksums.js'
import { firesOnce } from './fires-once.js'
import { keptForPlayer } from './kept-for-player.js'
import { noGhost } from './no-ghost.js'
import { noLostWrite } from './no-lost-write.js'
import { noMissingReplica } from './no-missing-replica.js'
import { oneOrder } from './one-order.js'
import { oneOwner, oneOwnerPerContest } from './one-owner.js'
import { oneWinner } from './one-winner.js'
import { kickedStayOut, oneHost, oneNodePerPlayer, spectatorsOnlyWatch } from './players.js'
import { requestsSettle } from './requests-settle.js'
import { sameTree } from './same-tree.js'
import { savesRestore } from './saves-restore.js'

/** Every seed must pass all of them. */
export const CHECKERS: Readonly<Record<string, Checker>> = {
  'no ghost': noGhost,
  'no missing replica': noMissingReplica,
  'no lost write': noLostWrite,
  convergence,
  'same tree': sameTree,
  'bounded memory': boundedMemory,
  'one owner': oneOwner,
  'equal checksums': equalChecksums,
  'requests settle': requestsSettle,
  'one order': oneOrder,
  'one winner': oneWinner,
  'one owner per contest': oneOwnerPerContest,
  'fires once': firesOnce,
  'transactions kept': transactionsKept,
  'patches kept': patchesKept,
  'entities kept': entitiesKept,
  'hits land': hitsLand,
  'one avatar': oneAvatar,
  'no needless reset': noNeedlessReset,
  'one node per player': oneNodePerPlayer,
  'kept for its player': keptForPlayer,
  'spectators only watch': spectatorsOnlyWatch,
  'kicked stay out': kickedStayOut,
  'one host': oneHost,
  'saves restore': savesRestore,
}
