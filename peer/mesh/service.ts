import type { Body } from '../../protocol/body.js'
import type { ClientMessage, NodeId, View } from '../../protocol/signaling.js'
import type { Players } from './membership/players.js'

/** Names the service that a reliable message is for. Each topic is a stream of its own. */
export const Topic = {
  entities: 0,
  ledger: 1,
  user: 2,
  telemetry: 3,
  /** The mesh's own: a leaver's last message. */
  goodbye: 4,
  /** The mesh's own: whether two nodes of a large room connect directly. */
  path: 63,
  inspector: 64,
  voice: 65,
  bodies: 66,
} as const
export type Topic = (typeof Topic)[keyof typeof Topic]

/** Topics from here on are for parts that a page may or may not have loaded. Unheard, they are no fault. */
export const FIRST_OPTIONAL_TOPIC = 64

/** A message over this size reports its progress, and other topics do not wait for it. */
export const LARGE_MESSAGE_BYTES = 16 * 1024

/**
 * What is spent on a small message so that a lost packet does not hold it up. `high`: somebody waits for it, so
 * a spare copy follows in 25 ms. `normal`: a copy rides in the next packet. `low`: it is only sent again if lost.
 * In a large room, all but `high` may also wait for a shared frame.
 */
export type Urgency = 'high' | 'normal' | 'low'

/** Told of what this node sends, while an inspector is open. */
export interface Tap {
  queued(topic: number, body: Body, urgency: Urgency): void
  /** For the packet that is being filled. */
  wrotePdu(kind: string, isRepair: boolean, bits: number): void
  sentPacket(wireBytes: number, datagrams: readonly Uint8Array[], pieceBytes: number): void
}

/** How a peer's packets arrive. */
export interface Transit {
  /** Nearly all take no longer than this. */
  slowestMs: number
  /** The share that never does. */
  loss: number
}

/** A leaver's goodbye, as it goes through the server. */
export interface Envelope {
  /** Up to `MAX_GOODBYE_BYTES`. */
  bytes: Uint8Array
  /** The whole of it, if that is longer, and the member that is to have it. */
  large?: { to: NodeId; bytes: Uint8Array }
}

/** What a service can ask of the mesh. */
export interface MeshPort {
  /** Empty until the server's welcome. */
  readonly id: NodeId
  readonly view: View | undefined
  readonly hasLeft: boolean
  readonly players: Players
  /** Whether this node itself is one. */
  readonly isSpectator: boolean
  readonly tap: Tap | undefined
  /** Whether room time is known yet. */
  readonly synced: boolean
  /** A packet has come from the future, as after a sleep in which this node's clock stood still. */
  readonly mayBeBehind: boolean
  /** Whether the signaling socket is up, without which views cannot change. */
  readonly hasServer: boolean
  /** For timeouts. */
  localNow(): number
  roomNow(): number
  /** The peers that `send` reaches. */
  openPeers(): Iterable<NodeId>
  /** Whether the peer is open or still being dialled: false once it left or timed out. */
  hasPeer(peerId: NodeId): boolean
  /** Whether the room is large, and the peer is reached through the relay by design. */
  isFar(peerId: NodeId): boolean
  rttMs(peerId: NodeId): number | undefined
  /** Asks for an answer that waits behind no message. It also measures `rttMs`. */
  ping(peerId: NodeId): void
  /** The local time at which the peer last answered a packet, or `-Infinity`. */
  answeredAtMs(peerId: NodeId): number
  /** The local time at which its last packet came, or `-Infinity`. */
  heardAtMs(peerId: NodeId): number
  /** Puts room time forward, if it is well behind this. */
  catchUpWith(roomMs: number): void
  transitFrom(peerId: NodeId): Transit | undefined
  /**
   * Queues a JSON value or bytes of up to `MAX_STREAM_MESSAGE_BYTES`, and keeps the bytes: do not change them.
   * They arrive once, unless `onOpen` or `onClose` comes first. Does nothing if the peer is not open.
   *
   * A message arrives after all earlier ones of its own topic, of the entities, of the ledger and of the user, with
   * three exceptions. The ledger never waits for the user, nor news of bodies for any of them. And while over
   * `LARGE_MESSAGE_BYTES` of the ledger's or the user's are on their way, as when a snapshot is, other topics overtake
   * them. No topic ever overtakes itself.
   *
   * A topic with a backlog of a few packets travels as bulk, on what motion and small messages leave of the link.
   */
  send(peerId: NodeId, topic: Topic, message: unknown, urgency?: Urgency): void
  /** Reliable bytes that the peer has not acknowledged: of one topic, or of all. */
  queuedBytes(peerId: NodeId, topic?: Topic): number
  /** The part of those that has not left yet. */
  unsentBytes(peerId: NodeId, topic: Topic): number
  /** Dropped while the server is away. */
  tellServer(message: ClientMessage): void
  /** Has every service polled as soon as the running code returns. */
  wake(): void
  /** Has one peer's link polled too, for its state channel has something due. */
  wakeLink(peerId: NodeId): void
}

/** Something that lives on the mesh: the entities, the ledger, telemetry. */
export interface Service {
  readonly topic?: Topic
  /** Not yet validated. Throw `MalformedError` to have the message counted as dropped. */
  onMessage?(peerId: NodeId, message: unknown): void
  /** Some more of a message over `LARGE_MESSAGE_BYTES` has arrived. */
  onProgress?(peerId: NodeId, receivedBytes: number, totalBytes: number): void
  /** The link opened or began anew; whatever was sent on it before may be lost, in both directions. */
  onOpen?(peerId: NodeId): void
  /** The peer has been silent for 5 s, or has spoken again. */
  onSilence?(peerId: NodeId, silent: boolean): void
  /** The peer said goodbye, or was silent for 20 s. In that case it may open again later. */
  onClose?(peerId: NodeId, heardAtMs: number): void
  /** Also on every welcome, so a request that the server missed can be made again. */
  onView?(view: View): void
  /** After every view, and when profiles or kicks come without one. */
  onPlayers?(): void
  /** Room time jumped: on joining, on waking, into another incarnation, or by a shift, which is then not 0. */
  onClockStep?(shiftMs: number): void
  /** Asked while messages can still be sent. A server that does not relay is not to see game state. */
  goodbye?(serverRelays: boolean): Envelope | undefined
  /** For a node that is the arbiter, or is about to be. Not yet validated, as for `onMessage`. */
  onGoodbye?(from: NodeId, bytes: Uint8Array, roomMs: number): void
  /** This node left the room. */
  onLeave?(): void
  /** Runs after every input, before packets leave. Returns the local time it next needs, or `Infinity`. */
  poll?(localMs: number): number
}
