import type { NodeId } from '../../../protocol/signaling.js'
import { Topic } from '../service.js'
import { type Link, MAX_PARTING_MS } from './link.js'

/** Keeps a leaver's links going until their last messages are acknowledged, for a few seconds at most. */
export class Parting {
  private readonly links = new Set<Link>()
  private readonly undelivered = new Map<NodeId, number>()
  private readonly untilMs: number

  constructor(links: Iterable<Link>, localMs: number) {
    this.untilMs = localMs + MAX_PARTING_MS
    for (const link of links) {
      const hadMessages = link.session.outbox.queuedBytes > 0
      link.sayGoodbye(localMs)
      // The relay ends with this node's socket. What it was handed still arrives.
      if (link.selector.isRelaying) this.end(link, 'unsentBytes')
      else if (hadMessages && !link.peer.silent) this.links.add(link)
      else this.end(link, 'queuedBytes')
    }
  }

  /** Returns `Infinity` once every link is closed. */
  poll(localMs: number): number {
    let nextMs = Infinity
    for (const link of this.links) {
      const isDone = link.session.outbox.queuedBytes === 0 || !link.selector.openConnection
      if (isDone || localMs >= this.untilMs) this.end(link, 'queuedBytes')
      else nextMs = Math.min(nextMs, link.session.flush(localMs, localMs), this.untilMs)
    }
    return nextMs
  }

  /** In words for a user, if any of the user's messages may be lost. */
  describeLoss(): string | undefined {
    if (this.undelivered.size === 0) return undefined
    const peers = [...this.undelivered].map(([id, bytes]) => `${bytes} bytes to node ${id}`).join(', ')
    return `messages sent before leave() may not have arrived: ${peers}; await a request() before leaving to be sure`
  }

  private end(link: Link, lost: 'queuedBytes' | 'unsentBytes'): void {
    const bytes = link.session.outbox.streamOf(Topic.user)?.[lost]
    if (bytes && !link.hasSaidGoodbye) this.undelivered.set(link.id, bytes)
    this.links.delete(link)
    link.close()
  }
}
