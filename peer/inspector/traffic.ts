import type { Body } from '../../protocol/body.js'
import { decodeEntityMessage } from '../../protocol/entity-messages.js'
import type { Mesh } from '../mesh/mesh.js'
import { type Tap, Topic, type Urgency } from '../mesh/service.js'
import { MessageLog } from './message-log.js'

const KEPT_S = 30
/** A small message's share of a packet's headers, and of its spare copy's. */
const MESSAGE_OVERHEAD_BYTES = 120
/** Until the second ends and they are shared out, reliable messages are one use. */
const PIECES = ''
const MAX_KINDS = 64
const MOTION = 'Motion: '

export const USES = {
  spawns: 'Spawns and key states',
  fields: 'Fields',
  messages: 'Messages',
  ledger: 'Ledger',
  repairs: 'Repairs',
  upkeep: 'Acknowledgements and pings',
  inspector: 'This inspector',
} as const

const USE_OF_TOPIC: Readonly<Record<number, string>> = {
  [Topic.ledger]: USES.ledger,
  [Topic.telemetry]: USES.inspector,
  [Topic.inspector]: USES.inspector,
  [Topic.voice]: USES.upkeep,
}

type Tally = Map<string, number>

export function kindOfUse(use: string): string | undefined {
  return use.startsWith(MOTION) ? use.slice(MOTION.length) : undefined
}

/** Where this node's wire bytes go. A packet's headers are shared among what it carries, by size. */
export class Traffic implements Tap {
  readonly log = new MessageLog(() => this.mesh.roomNow() / 1000)
  private readonly seconds: { durationMs: number; bytes: Tally }[] = []
  private bytes: Tally = new Map()
  /** The sizes of what is in the packet being filled, and of the reliable messages of this second. */
  private readonly inPacket: Tally = new Map()
  private readonly inStream: Tally = new Map()
  private start: { localMs: number; estimated: number; measured: number } | undefined

  constructor(private readonly mesh: Mesh) {}

  queued(topic: number, { bytes }: Body, urgency: Urgency): void {
    const type = topic === Topic.entities ? decodeEntityMessage(bytes).message.type : undefined
    let use = USE_OF_TOPIC[topic] ?? USES.messages
    if (type) use = type === 'fields' ? USES.fields : USES.spawns
    // A replay spawns and despawns for itself.
    if (type !== 'announce' && type !== 'despawn') this.log.add(bytes.length, urgency)
    add(this.inStream, use, bytes.length + MESSAGE_OVERHEAD_BYTES)
  }

  wrotePdu(kind: string, isRepair: boolean, bits: number): void {
    const isKnown = this.bytes.size < MAX_KINDS || this.bytes.has(MOTION + kind)
    add(this.inPacket, isRepair ? USES.repairs : MOTION + (isKnown ? kind : 'other kinds'), bits / 8)
  }

  sentPacket(wireBytes: number, datagrams: readonly Uint8Array[], pieceBytes: number): void {
    for (const { length } of datagrams) {
      add(this.inPacket, USES.messages, length)
      this.log.add(length, 'unreliable')
    }
    if (pieceBytes > 0) add(this.inPacket, PIECES, pieceBytes)
    this.share(wireBytes, this.inPacket, USES.upkeep)
  }

  endSecond(localMs: number): void {
    const { mesh, start } = this
    const end = { localMs, estimated: mesh.links.estimatedSentBytes(), measured: mesh.stats().sentWireBytes }
    if (start) {
      const pieceBytes = this.bytes.get(PIECES) ?? 0
      this.bytes.delete(PIECES)
      // With no new message, they were sent again.
      this.share(pieceBytes, this.inStream, USES.repairs)
      // What the browser counts beyond the estimate is its own keep-alives and acknowledgements.
      add(this.bytes, USES.upkeep, end.measured - start.measured - (end.estimated - start.estimated))
      if (this.seconds.push({ durationMs: localMs - start.localMs, bytes: this.bytes }) > KEPT_S)
        this.seconds.shift()
    }
    this.start = end
    this.bytes = new Map()
    this.inStream.clear()
  }

  /** Wire bytes a second by use over the last seconds, the largest first. */
  rates(spanS: number): [use: string, bytesPerS: number][] {
    const seconds = this.seconds.slice(-spanS)
    const durationMs = seconds.reduce((sum, second) => sum + second.durationMs, 0)
    const rates: Tally = new Map()
    for (const { bytes } of seconds)
      for (const [use, count] of bytes) add(rates, use, (1000 * count) / durationMs)
    return [...rates].filter(([, rate]) => rate >= 0.5).sort(([, a], [, b]) => b - a)
  }

  private share(wireBytes: number, sizes: Tally, otherwise: string): void {
    const total = totalOf(sizes)
    if (total === 0) add(this.bytes, otherwise, wireBytes)
    else for (const [use, size] of sizes) add(this.bytes, use, (wireBytes * size) / total)
    sizes.clear()
  }
}

function add(tally: Tally, use: string, amount: number): void {
  tally.set(use, (tally.get(use) ?? 0) + amount)
}

function totalOf(tally: Tally): number {
  return [...tally.values()].reduce((sum, amount) => sum + amount, 0)
}
