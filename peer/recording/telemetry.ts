import type { NodeId } from '../../protocol/signaling.js'
import { decodeTelemetry, encodeTelemetry, TELEMETRY_CAUSES } from '../../protocol/telemetry.js'
import type { Entity } from '../api/entity.js'
import type { TelemetryRow } from '../api/recording.js'
import type { RoomStats, TrafficStats } from '../api/stats.js'
import { type MeshPort, type Service, Topic } from '../mesh/service.js'
import { COUNTERS } from './csv.js'

const UM_PER_M = 1e6
/** A shorter start joins the next second's row, since one packet in it would read as a huge rate. */
const MIN_ROW_MS = 500
/** A peer with this much unacknowledged gets no rows: they must not add to its trouble. */
const MAX_BACKLOG_BYTES = 64 * 1024

/** What telemetry reads from its room. */
export interface TelemetrySource {
  /** Whether rows go to peers. */
  enabled(): boolean
  /** Whether anyone on this node listens. */
  wanted(): boolean
  name: string
  peerName(id: NodeId): string
  threshold(): number
  entityCount(): number
  /** A copy that later traffic does not change. */
  stats(): RoomStats
  emit(row: TelemetryRow): void
}

/** The entity that stands for a node where there is room for one threshold: its oldest, and scenery only if it has no other. */
export function mainEntity<E extends Pick<Entity, 'persistent'>>(owned: Iterable<E>): E | undefined {
  let oldest: E | undefined
  for (const entity of owned) {
    if (!entity.persistent) return entity
    oldest ??= entity
  }
  return oldest
}

/** Turns this node's counts into a row at each whole second of room time, and exchanges rows with peers. */
export class Telemetry implements Service {
  readonly topic: Topic = Topic.telemetry
  private start: { second: number; localMs: number; stats: RoomStats } | undefined
  /** A far peer is sent rows only once it has asked for them, with an empty message. */
  private readonly listeners = new Set<NodeId>()
  private readonly asked = new Set<NodeId>()

  constructor(
    private readonly mesh: MeshPort,
    private readonly source: TelemetrySource,
  ) {}

  onMessage(peerId: NodeId, message: unknown): void {
    if (message instanceof Uint8Array && message.length === 0) this.listeners.add(peerId)
    else this.source.emit(decodeRow(message, peerId, this.source.peerName(peerId)))
  }

  onOpen(peerId: NodeId): void {
    this.onClose(peerId)
  }

  onClose(peerId: NodeId): void {
    this.listeners.delete(peerId)
    this.asked.delete(peerId)
  }

  onClockStep(): void {
    if (this.start) this.start.second = Math.floor(this.mesh.roomNow() / 1000)
  }

  poll(localMs: number): number {
    if (!this.mesh.synced || !(this.source.enabled() || this.source.wanted())) {
      this.start = undefined
      return Infinity
    }
    const roomMs = this.mesh.roomNow()
    const second = Math.floor(roomMs / 1000)
    const previous = this.start
    if (previous && localMs - previous.localMs < MIN_ROW_MS) previous.second = second
    if (!previous || second > previous.second) {
      const stats = this.source.stats()
      this.start = { second, localMs, stats }
      if (previous) this.publish(second, localMs - previous.localMs, previous.stats, stats)
    }
    // At least a millisecond on, since a slewing room clock can fall just short of the second.
    return localMs + Math.max(1, (second + 1) * 1000 - roomMs)
  }

  private publish(second: number, durationMs: number, before: RoomStats, after: RoomStats): void {
    const { mesh, source } = this
    const peers = [...mesh.openPeers()]
    const errorSamples = after.errorSamples - before.errorSamples
    const meanErrorM = errorSamples > 0 ? (after.errorSumM - before.errorSumM) / errorSamples : 0
    const bytes = encodeTelemetry({
      ...trafficBetween(before, after),
      second,
      durationMs,
      thresholdUm: source.threshold() * UM_PER_M,
      meanErrorUm: meanErrorM * UM_PER_M,
      entityCount: source.entityCount(),
      peerCount: peers.length,
    })
    for (const peerId of peers) {
      const isFar = mesh.isFar(peerId)
      if (isFar && source.wanted() && !this.asked.has(peerId)) {
        this.asked.add(peerId)
        mesh.send(peerId, Topic.telemetry, new Uint8Array(), 'low')
      }
      if (!source.enabled() || (isFar && !this.listeners.has(peerId))) continue
      if (mesh.queuedBytes(peerId, Topic.telemetry) < MAX_BACKLOG_BYTES)
        mesh.send(peerId, Topic.telemetry, bytes, 'low')
    }
    // Decoded like a peer's, so that every node records the very same row.
    source.emit(decodeRow(bytes, mesh.id, source.name))
  }
}

function trafficBetween(before: TrafficStats, after: TrafficStats): TrafficStats {
  const traffic = { ...after, sentPdus: { ...after.sentPdus } }
  for (const counter of COUNTERS) traffic[counter] = Math.round(after[counter]) - Math.round(before[counter])
  for (const cause of TELEMETRY_CAUSES) traffic.sentPdus[cause] -= before.sentPdus[cause]
  return traffic
}

function decodeRow(bytes: unknown, nodeId: NodeId, name: string): TelemetryRow {
  const { second, thresholdUm, meanErrorUm, ...counts } = decodeTelemetry(bytes)
  return {
    nodeId,
    name,
    timeMs: second * 1000,
    threshold: thresholdUm / UM_PER_M,
    meanErrorM: meanErrorUm / UM_PER_M,
    ...counts,
  }
}
