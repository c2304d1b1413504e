import { type BodyNews, decodeBodyNews, encodeBodyNews } from '../../../protocol/body-news.js'
import { MalformedError } from '../../../protocol/malformed.js'
import type { NodeId } from '../../../protocol/signaling.js'
import type { AnyEntity } from '../../api/world.js'
import { coreOf } from '../../core-of.js'
import { type MeshPort, type Service, Topic } from '../../mesh/service.js'

/** News is soon out of date, so a peer with this much waiting gets none. It follows the PDUs meanwhile. */
const MAX_QUEUED_BYTES = 16 * 1024
/** Two nodes' room times differ by less. */
const MAX_AHEAD_MS = 250
/**
 * A burst of loss can hold up one link for a second. So a touch from a lossy link is passed on to the other peers,
 * in a room that is small enough for everybody to do that.
 */
const LOSSY = 0.02
const MOST_PEERS_TO_PASS_ON = 7

export interface NewsListener {
  /** True if it stands, and was not known. */
  hear(news: BodyNews): boolean
  /** Room time has jumped, so the times so far mean nothing. */
  forget(): void
}

const lines = new WeakMap<object, NewsLine>()

/** Carries news of shared bodies between the nodes of a room. */
export class NewsLine implements Service {
  readonly topic = Topic.bodies
  private readonly listeners = new Map<string, NewsListener>()

  private constructor(
    private readonly room: AnyEntity['room'],
    private readonly mesh: MeshPort,
  ) {}

  static of(room: AnyEntity['room']): NewsLine {
    const { mesh } = coreOf(room)
    const line = lines.get(mesh) ?? new NewsLine(room, mesh)
    if (!lines.has(mesh)) mesh.add(line)
    lines.set(mesh, line)
    return line
  }

  /** How long news from the furthest player may take, if it is lost once. */
  get slowestMs(): number {
    let slowestMs = 0
    for (const { id, role } of this.room.peers.values()) {
      const tripsMs = (this.mesh.transitFrom(id)?.slowestMs ?? 0) + (this.mesh.rttMs(id) ?? 0)
      if (role !== 'spectator') slowestMs = Math.max(slowestMs, tripsMs)
    }
    return slowestMs
  }

  /** Returns a function that stops listening. */
  listen(entityId: string, listener: NewsListener): () => void {
    this.listeners.set(entityId, listener)
    return () => void (this.listeners.get(entityId) === listener && this.listeners.delete(entityId))
  }

  tell(news: BodyNews, exceptId?: NodeId): void {
    const bytes = encodeBodyNews(news)
    // Even a repeat is urgent: if it is lost, the next touch waits behind it.
    const urgency = news.launch ? 'high' : 'normal'
    for (const peerId of this.mesh.openPeers()) {
      if (peerId === exceptId) continue
      if (this.mesh.queuedBytes(peerId, this.topic) < MAX_QUEUED_BYTES)
        this.mesh.send(peerId, this.topic, bytes, urgency)
    }
  }

  onMessage(peerId: NodeId, bytes: unknown): void {
    if (!(bytes instanceof Uint8Array)) throw new MalformedError('news of a body is not binary')
    const news = decodeBodyNews(bytes)
    const peer = this.room.peers.get(peerId)
    if (peer?.role !== 'player' || news.timeMs > this.mesh.roomNow() + MAX_AHEAD_MS) return
    const isNew = this.listeners.get(news.entityId)?.hear(news)
    const isOwnTouch = news.launch && news.touchedBy === peer.playerId && news.touchMs === news.timeMs
    const isLossy = (this.mesh.transitFrom(peerId)?.loss ?? 0) > LOSSY
    if (isNew && isOwnTouch && isLossy && this.room.peers.size <= MOST_PEERS_TO_PASS_ON)
      this.tell(news, peerId)
  }

  onClockStep(): void {
    for (const listener of this.listeners.values()) listener.forget()
  }
}
