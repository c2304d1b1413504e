import * as z from 'zod/mini'
import type { NodeId } from '../../protocol/signaling.js'
import type { Mesh } from '../mesh/mesh.js'
import { type Service, Topic } from '../mesh/service.js'
import { choiceSchema, MAX_CHOICES, type SharedSettings } from './shared-settings.js'

/** A dragged slider changes on every frame, which would show in the charts. */
const SEND_INTERVAL_MS = 200

const messageSchema = z.object({
  /** `hello` asks an inspector to answer with all the choices that it knows. */
  type: z.enum(['hello', 'news', 'goodbye']),
  choices: z.optional(z.array(choiceSchema).check(z.maxLength(MAX_CHOICES))),
  /** The mean error with which the sender draws the receiver's entities, in metres. */
  seenM: z.optional(z.number().check(z.nonnegative())),
})
type Message = z.infer<typeof messageSchema>

/** What inspectors say to each other. A node without one ignores it all, so nobody can tune a player's game from afar. */
export class Exchange implements Service {
  readonly topic = Topic.inspector
  /** The peers that have an inspector open. */
  readonly peers = new Map<NodeId, { seenM: number | undefined }>()
  private sentMs = -Infinity

  constructor(
    private readonly mesh: Mesh,
    private readonly settings: SharedSettings,
  ) {}

  onOpen(peerId: NodeId): void {
    this.send(peerId, { type: 'hello', choices: [...this.settings.choices.values()] })
  }

  onClose(peerId: NodeId): void {
    this.peers.delete(peerId)
  }

  onMessage(peerId: NodeId, body: unknown): void {
    const message = messageSchema.safeParse(body).data
    const counts = this.mesh.links.byId.get(peerId)?.meter.counts
    // Counted here, since this may be another bundle than the mesh's, whose `MalformedError` that would not know.
    if (!message && counts) counts.droppedMessages += 1
    if (!message) return
    if (message.type === 'goodbye') this.peers.delete(peerId)
    else this.peers.set(peerId, { seenM: message.choices ? this.peers.get(peerId)?.seenM : message.seenM })
    if (message.type === 'hello')
      this.send(peerId, { type: 'news', choices: [...this.settings.choices.values()] })
    if (this.mesh.players.isSpectator(peerId)) return
    for (const choice of message.choices ?? []) this.settings.receive(choice)
  }

  flush(localMs: number): void {
    const { unsent } = this.settings
    if (unsent.size === 0 || localMs - this.sentMs < SEND_INTERVAL_MS) return
    for (const peerId of this.peers.keys()) this.send(peerId, { type: 'news', choices: [...unsent] })
    unsent.clear()
    this.sentMs = localMs
  }

  reportSeen(meanOf: (peerId: NodeId) => number | undefined): void {
    for (const peerId of this.peers.keys()) {
      const seenM = meanOf(peerId)
      this.send(peerId, { type: 'news', seenM: seenM && Number(seenM.toPrecision(2)) })
    }
  }

  sayGoodbye(): void {
    this.flush(Infinity)
    for (const peerId of this.peers.keys()) this.send(peerId, { type: 'goodbye' })
  }

  private send(peerId: NodeId, message: Message): void {
    this.mesh.send(peerId, this.topic, message, 'low')
  }
}
