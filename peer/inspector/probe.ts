import type { NodeId } from '../../protocol/signaling.js'
import type { Room } from '../api/room.js'
import type { Core } from '../core.js'
import { Advisor } from './advisor.js'
import { Exchange } from './exchange.js'
import { History } from './history.js'
import { SeenError } from './seen-error.js'
import { SharedSettings } from './shared-settings.js'
import { Traffic } from './traffic.js'

const SAMPLE_INTERVAL_MS = 50
/** What a peer sees is reported to it this often. */
const REPORT_INTERVAL_S = 2

/** Everything that the inspector knows of a room. It runs on the node's own timer, so in a hidden tab too, and has no DOM. */
export class Probe {
  readonly settings: SharedSettings
  readonly exchange: Exchange
  readonly history: History
  readonly traffic: Traffic
  readonly seen: SeenError
  readonly advisor: Advisor
  /** On the room's local clock. */
  readonly openedMs: number
  private readonly stops: (() => void)[]
  private nextSampleMs = 0
  private second = 0

  constructor(
    readonly room: Room,
    readonly core: Core,
    angleFollows: boolean,
  ) {
    const { telemetry, conditioner } = room.settings
    this.openedMs = room.localTime()
    this.settings = new SharedSettings(room, core.settingsBook, angleFollows)
    this.exchange = new Exchange(core.mesh, this.settings)
    this.history = new History(room.id, () => this.relayedShare)
    this.traffic = new Traffic(core.mesh)
    this.seen = new SeenError(core)
    this.advisor = new Advisor(room, core, this.traffic, this.history)
    core.mesh.tap = this.traffic
    room.configure({ telemetry: true })
    this.stops = [
      room.on('telemetry', (row) => this.history.add(row)),
      room.on('pdu', ({ entity }) => this.seen.notePdu(entity.id)),
      room.on('move', (move) => this.advisor.noteMove(move)),
      () => this.exchange.sayGoodbye(),
      core.mesh.add(this.exchange),
      core.mesh.add({ poll: (localMs) => this.poll(localMs) }),
      () => {
        core.mesh.tap = undefined
        room.configure({ telemetry, conditioner })
      },
    ]
  }

  /** This node first. */
  get nodeIds(): NodeId[] {
    return [this.room.id, ...this.room.peers.keys()]
  }

  /** The share of this node's links that go through the server, where a packet costs more. */
  get relayedShare(): number {
    const peers = [...this.room.peers.values()]
    return peers.filter(({ link }) => link === 'relayed').length / Math.max(peers.length, 1)
  }

  nameOf(nodeId: NodeId): string {
    const name = nodeId === this.room.id ? this.core.options.name : this.room.peers.get(nodeId)?.name
    return name || `node ${nodeId.slice(0, 4)}`
  }

  /** The mean error with which a node's entities are drawn: a peer's by this node, and this node's by its peers. */
  seenErrorOf(nodeId: NodeId): number | undefined {
    if (nodeId !== this.room.id) return this.seen.meanOf(nodeId)
    const reports = [...this.exchange.peers.values()].flatMap(({ seenM }) => seenM ?? [])
    return reports.length > 0 ? reports.reduce((sum, each) => sum + each) / reports.length : undefined
  }

  close(): void {
    for (const stop of this.stops.splice(0)) stop()
  }

  private poll(localMs: number): number {
    const roomMs = this.room.now()
    const second = Math.floor(roomMs / 1000)
    // In the same poll as the second's telemetry, so that both leave in one packet.
    if (second !== this.second) {
      this.second = second
      this.traffic.endSecond(localMs)
      if (second % REPORT_INTERVAL_S === 0) this.exchange.reportSeen((peerId) => this.seen.meanOf(peerId))
    }
    if (localMs < this.nextSampleMs) return this.nextSampleMs
    this.nextSampleMs = localMs + SAMPLE_INTERVAL_MS
    const links = [...this.core.mesh.links.byId.values()].filter(({ isOpen }) => isOpen)
    this.traffic.log.noteLinks(links.map(({ session }) => session.spareCopies))
    this.seen.sample(roomMs)
    this.advisor.sample(localMs)
    this.exchange.flush(localMs)
    return this.nextSampleMs
  }
}
