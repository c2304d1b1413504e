// In a rush of joins the arbiter would upload the world once for each. So while it is busy with snapshots, it refers a
// joiner to a member that has one. The joiner then greets the arbiter again, like a member that was briefly away.
// If that member fails it, the second greeting is a newcomer's, and the arbiter answers it itself.
import type { MessageOf, Snapshot } from '../../../protocol/ledger.js'
import type { NodeId } from '../../../protocol/signaling.js'
import { Topic } from '../../mesh/service.js'
import type { ReplicationHost } from './host.js'

/** Nothing more is handed to a link that has this much unacknowledged. With as much on all its links, an arbiter is busy. */
export const WINDOW_BYTES = 256 * 1024
/** How long a joiner waits for the next part of the snapshot. The member may still be fetching its own. */
const PATIENCE_MS = 15_000

export function snapshotOf({ log, machine }: ReplicationHost): Snapshot {
  return { index: log.final, tick: log.finalTick, epochStarts: log.epochStarts, world: machine.snapshot() }
}

/** The joiner's side. */
export class Referral {
  untilMs = 0
  private hasAsked = false

  constructor(
    private readonly host: ReplicationHost,
    readonly node: NodeId,
    private readonly request: MessageOf<'fetch'>,
  ) {
    this.onProgress(node)
  }

  onProgress(peerId: NodeId): void {
    if (peerId === this.node) this.untilMs = this.host.mesh.localNow() + PATIENCE_MS
  }

  /** Asks as soon as the link is open. Returns false once it is time to give up. */
  advance(): boolean {
    const { host, node } = this
    if (!this.hasAsked && host.hears(node)) {
      this.hasAsked = true
      host.send(node, this.request)
    }
    return host.mesh.localNow() < this.untilMs && (host.hears(node) || host.isConnecting(node))
  }
}

/** The side of a member that is up to date. Takes the requests that it answers out of the map. */
export function serveSnapshots(host: ReplicationHost, requests: Map<NodeId, MessageOf<'fetch'>>): void {
  const { mesh } = host
  for (const [peerId, { session, incarnation }] of requests) {
    requests.delete(peerId)
    if (incarnation === mesh.view?.incarnation && mesh.queuedBytes(peerId, Topic.ledger) < WINDOW_BYTES)
      host.send(peerId, { type: 'snapshot', session, snapshot: snapshotOf(host) })
  }
}
