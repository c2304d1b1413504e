import type { MessageOf, Tip } from '../../../protocol/ledger.js'
import type { NodeId, View } from '../../../protocol/signaling.js'
import type { MeshPort } from '../../mesh/service.js'
import { isAhead } from './log.js'

/** How long the members have to say what they hold. */
const CANVASS_MS = 3000
const REPEAT_MS = 2000

/**
 * The server cannot tell who holds the most of a ledger that has lost its voters. So the node that it promotes
 * asks the members before it orders anything, and passes its place to one whose log goes further.
 */
export class Succession {
  /** The local time at which it next has something to do. */
  dueMs: number
  private readonly offered = new Set<NodeId>()
  /** The server answers with a new view, and until then may already have replaced this node. */
  private offer: { epoch: number; to: NodeId } | undefined

  constructor(private readonly mesh: MeshPort) {
    this.dueMs = mesh.localNow() + CANVASS_MS
  }

  /** Returns true once this node may lead. */
  advance(view: View, own: Tip | undefined, hellos: ReadonlyMap<NodeId, MessageOf<'hello'>>): boolean {
    const localMs = this.mesh.localNow()
    const { players, id } = this.mesh
    const canAnswer = (node: NodeId): boolean => !players.isSpectator(node) || !players.isSpectator(id)
    if (this.offer?.epoch !== view.epoch) {
      const candidates = view.members.filter(
        (node) => node !== id && !this.offered.has(node) && canAnswer(node),
      )
      const answers = [...hellos].filter(
        ([node, { incarnation }]) => candidates.includes(node) && incarnation === view.incarnation,
      )
      if (answers.length < candidates.length && localMs < this.dueMs) return false
      const to = furthest(answers, own)
      if (to === undefined) return true
      this.offered.add(to)
      this.offer = { epoch: view.epoch, to }
    } else if (localMs < this.dueMs) {
      return false
    }
    this.mesh.tellServer({ type: 'abdicate', ...this.offer })
    this.dueMs = localMs + REPEAT_MS
    return false
  }
}

/** The node whose log goes furthest, if that is further than `own`. */
function furthest(hellos: [NodeId, MessageOf<'hello'>][], own: Tip | undefined): NodeId | undefined {
  let best: { node?: NodeId; tip: Tip | undefined } = { tip: own }
  for (const [node, { tip }] of hellos) {
    if (isAhead(tip, best.tip)) best = { node, tip }
  }
  return best.node
}
