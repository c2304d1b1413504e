import { encodeBody } from '../../protocol/body.js'
import { MAX_STREAM_MESSAGE_BYTES } from '../../protocol/limits.js'
import type { NodeId } from '../../protocol/signaling.js'
import { ReckonError } from '../api/error.js'
import type { Links } from './membership/links.js'
import { Topic, type Transit, type Urgency } from './service.js'

/** The part of `MeshPort` that is about one peer. Services name it by id, and never hold its link. */
export abstract class PeerPort {
  abstract readonly links: Links;

  *openPeers(): Iterable<NodeId> {
    for (const link of this.links.byId.values()) if (link.isOpen) yield link.id
  }

  hasPeer(peerId: NodeId): boolean {
    return this.links.peers.has(peerId) || this.links.unnamed.has(peerId)
  }

  isFar(peerId: NodeId): boolean {
    return this.links.byId.get(peerId)?.selector.isFar ?? false
  }

  rttMs(peerId: NodeId): number | undefined {
    return this.links.byId.get(peerId)?.peer.rttMs
  }

  ping(peerId: NodeId): void {
    this.links.byId.get(peerId)?.session.pinger.request()
    this.links.wake(peerId)
  }

  answeredAtMs(peerId: NodeId): number {
    return this.links.byId.get(peerId)?.session.answeredAtMs ?? -Infinity
  }

  heardAtMs(peerId: NodeId): number {
    return this.links.byId.get(peerId)?.lastPacketMs ?? -Infinity
  }

  transitFrom(peerId: NodeId): Transit | undefined {
    return this.links.byId.get(peerId)?.session.incoming.transit
  }

  send(peerId: NodeId, topic: Topic, message: unknown, urgency: Urgency = 'high'): void {
    const link = this.links.byId.get(peerId)
    if (!link?.isOpen) return
    const body = encodeBody(message)
    if (body.bytes.length > MAX_STREAM_MESSAGE_BYTES) {
      throw new ReckonError(
        'limit-exceeded',
        `a message of ${body.bytes.length} bytes is over ${MAX_STREAM_MESSAGE_BYTES}`,
      )
    }
    if (topic === Topic.telemetry) link.meter.counts.sentTelemetryBytes += link.wireBytesAlone(body)
    link.queue(topic, body, urgency)
  }

  queuedBytes(peerId: NodeId, topic?: Topic): number {
    const outbox = this.links.byId.get(peerId)?.session.outbox
    return (topic === undefined ? outbox : outbox?.streamOf(topic))?.queuedBytes ?? 0
  }

  unsentBytes(peerId: NodeId, topic: Topic): number {
    return this.links.byId.get(peerId)?.session.outbox.streamOf(topic)?.unsentBytes ?? 0
  }

  wakeLink(peerId: NodeId): void {
    this.links.wake(peerId)
  }
}
