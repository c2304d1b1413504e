import type { Entry, Farewell, LedgerMessage } from '../../../protocol/ledger.js'
import type { Operation } from '../../../protocol/ledger-operations.js'
import { RecentMap } from '../../../protocol/recent-map.js'
import { type Gap, MAX_GAPS, MAX_MEMBERS, type NodeId, type View } from '../../../protocol/signaling.js'
import type { MeshPort } from '../../mesh/service.js'
import { isAhead, type Log } from '../log/log.js'
import type { Emit, Restoration, Rule } from '../rule.js'
import type { Tables } from '../tables.js'

const LOSS = 'the room went on without a node that may have held final entries, so the latest may be lost'

/** The ledger itself holds this rule, since replication depends on it. */
interface GapsHost {
  readonly mesh: MeshPort
  readonly log: Log
  readonly tables: Tables
  readonly emit: Emit
  readonly hasJoined: boolean
}

/**
 * Sees to it that no loss is silent. The server lists in each view the gaps: the times that the room went on without
 * nodes which may have held final entries of their own. The next arbiter finds a gap harmless only if it has the
 * farewell of each of those nodes, and all that they held. It puts its finding in the log before anything else, so
 * every node is told of a loss ahead of whatever is granted after it.
 */
export class Gaps implements Rule {
  private readonly farewells = new RecentMap<NodeId, Farewell>(MAX_MEMBERS)
  /** Those that came before this node joined. */
  private earlier: readonly Gap[] = []
  /** The gaps that were open at this node's last reset, which has told it of them already. */
  private toldEpochs: number[] = []

  constructor(private readonly ledger: GapsHost) {}

  /** The gaps on which this node's final entries hold no finding. */
  get open(): Gap[] {
    const { mesh, tables } = this.ledger
    return mesh.view?.gaps?.filter(({ epoch }) => tables.gaps.get(String(epoch)) === undefined) ?? []
  }

  onFirstView({ gaps = [] }: View): void {
    this.earlier = gaps
  }

  /** One farewell can come by several ways, and counts as complete if the shared states came with any of them. */
  noteFarewell(from: NodeId, farewell: Farewell): void {
    if (this.farewells.get(from)?.omitsStates !== false) this.farewells.set(from, farewell)
  }

  onMessage(peerId: NodeId, message: LedgerMessage): void {
    if (message.type === 'farewell') this.noteFarewell(peerId, message.farewell)
  }

  findings(): Operation[] {
    const { open } = this
    // A view with this many may have forgotten an earlier one.
    const mayHaveMore = open.length === MAX_GAPS
    return open.map(({ epoch, nodes }) => ({
      op: 'gap',
      epoch,
      isLoss: mayHaveMore || !nodes.every((node) => this.holdsAllOf(node, epoch)),
    }))
  }

  /** The first finding stands: a later arbiter may have ordered its own before that one was final. */
  apply({ operation }: Entry): undefined {
    const { tables, emit } = this.ledger
    if (operation.op !== 'gap' || tables.gaps.get(String(operation.epoch)) !== undefined) return
    tables.gaps.set(String(operation.epoch), operation.isLoss)
    if (operation.isLoss && !this.toldEpochs.includes(operation.epoch)) emit('reset', { reason: LOSS })
  }

  restore({ before, isReset, snapshot }: Restoration): void {
    if (isReset) this.toldEpochs = snapshot ? this.open.map(({ epoch }) => epoch) : []
    const known = new Set(before.gaps.map(([epoch]) => epoch))
    const isSinceJoining = (epoch: number): boolean => {
      const lists = (gaps: readonly Gap[] = []): boolean => gaps.some((gap) => gap.epoch === epoch)
      return lists(this.ledger.mesh.view?.gaps) && !lists(this.earlier)
    }
    const isNews = ([epoch, isLoss]: [string, boolean]): boolean =>
      isLoss && !known.has(epoch) && (this.ledger.hasJoined || isSinceJoining(Number(epoch)))
    if (!isReset && this.ledger.tables.gaps.list().some(isNews)) this.ledger.emit('reset', { reason: LOSS })
  }

  private holdsAllOf(node: NodeId, lastKnownEpoch: number): boolean {
    const { mesh, log } = this.ledger
    if (node === mesh.id) return true
    const farewell = this.farewells.get(node)
    if (!farewell || farewell.omitsStates || farewell.incarnation !== mesh.view?.incarnation) return false
    // A view that the server has forgotten may have had other voters, which went on after this one left.
    return farewell.epoch <= lastKnownEpoch && !isAhead(farewell.tip, log.tip)
  }
}
