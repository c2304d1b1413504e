import type { ClientMessage, IceServer, NodeId } from '../../protocol/signaling.js'

/** Everything the core needs from outside. The browser, Node and the simulator each supply one. */
export interface Platform {
  /** Local monotonic time, on the scale of `performance.now()`. */
  now(): number
  /** The time of the frame being computed: one value for all the calls that a frame makes. */
  frameTime(): number
  /** Uniform in [0, 1). */
  random(): number
  /** An unguessable string of at least 16 characters, new for each call. */
  createSecret(): string
  /**
   * Runs `callback` once at local time `atMs`, replacing any earlier alarm; `Infinity` cancels. A time that
   * has passed means as soon as the running code returns. Never calls back from within this call.
   */
  setAlarm(atMs: number, callback: () => void): void
  /** The node has left, and has no more use for alarms. */
  close?(): void
  /** Opens the signaling socket, and keeps reopening it until it is closed. */
  connect(events: SocketEvents): Socket
  /** Starts one WebRTC attempt. Never throws, and never reports from within this call. */
  dial(request: DialRequest, events: ConnectionEvents): Connection
  /** What `dial` makes of the server's ICE servers, so that voice keeps to the same options. */
  iceConfig?(offered: IceServer[]): IceConfig
  /** In place of the usual limit on WebRTC connections. */
  readonly maxConnections?: number
  /** Only the simulator can know this: with it, room time is read and not estimated. */
  readonly trueRoomTime?: (localMs: number) => number
}

export interface Socket {
  /** Dropped, not buffered, while the socket is down. */
  send(message: ClientMessage): void
  /** Sends what is already queued, then closes for good. */
  close(): void
}

export interface SocketEvents {
  open(): void
  /** Not yet validated. A relayed payload must already be a `Uint8Array`. */
  message(message: unknown): void
  /** The socket closed, or an attempt to open it failed. */
  down(reason: string): void
}

export interface IceConfig {
  iceServers: { urls: string | string[]; username?: string; credential?: string }[]
  iceTransportPolicy: 'all' | 'relay'
}

export interface DialRequest {
  peerId: NodeId
  initiator: boolean
  iceServers: IceServer[]
}

/** No method throws, whatever the connection's state. */
export interface Connection {
  signal(data: string): void
  /** It may be lost or overtaken. */
  send(packet: Uint8Array): void
  /** Bytes that `send` accepted and the network has not taken yet. */
  bufferedBytes(): number
  /** IP bytes since the connection opened, where the platform measures them. May lag by a second. */
  wireBytes(): { sent: number; received: number } | undefined
  /** The likeliest reason that the connection is not open yet, in words for a user. */
  diagnose(): string
  /** No event follows. */
  close(): void
}

export interface ConnectionEvents {
  /** Never empty. */
  signal(data: string): void
  /** The channel is open. Reported again if the route changes. */
  open(route: 'direct' | 'turn'): void
  packet(packet: Uint8Array): void
  closed(reason: string): void
}
