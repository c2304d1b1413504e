import type { Socket } from 'socket.io'
import { TokenBucket } from './bucket.js'

export type EngineSocket = Socket['conn']

/** Far above any valid message, so that one that is merely too large can be refused by name. */
export const MAX_WEBSOCKET_BYTES = 128 * 1024
/** What may wait for a client that is not reading, before it loses its socket. */
const MAX_BACKLOG_BYTES = 8 * 1024 * 1024
const QUEUED_PACKET_OVERHEAD_BYTES = 128
/** A message with bytes takes two frames. The third is room to warn a client before it is cut off. */
const FRAMES_PER_MESSAGE = 3
/** Text is parsed, at far greater cost than bytes, which are only copied. */
const CHARACTERS_PER_EXTRA_FRAME = 256
const BYTES_PER_EXTRA_FRAME = 4096
/** Node reads up to 2 MB from one socket before it looks at the next, unless made to take turns. */
const FRAMES_PER_TURN = 64
/** However low the message rate is set, a node can still connect and be warned. */
const MIN_FRAMES_PER_S = 300
const FAREWELL_MS = 1000

/** The part of `ws` that engine.io keeps to itself. This file is the only one to reach for it. */
interface RawWebSocket {
  on(event: 'ping' | 'pong' | 'close', listener: () => void): void
  pause(): void
  resume(): void
  terminate(): void
}

export interface WireEvents {
  /** The last chance to send anything. */
  flooded(): void
  backlogged(): void
  /** The TCP connection is gone, which may be well after socket.io's `disconnect`. */
  released(): void
}

/** Guards one WebSocket beneath socket.io, where frames cost time even if they never make a message. */
export class Wire {
  private readonly raw: RawWebSocket
  private readonly frames: TokenBucket
  private framesThisTurn = 0
  private backlogBytes = 0
  private state: 'open' | 'cut' | 'released' = 'open'
  private farewell: NodeJS.Timeout | undefined

  constructor(
    private readonly engine: EngineSocket,
    messagesPerS: number,
    private readonly events: WireEvents,
  ) {
    this.raw = (engine.transport as unknown as { socket: RawWebSocket }).socket
    this.frames = new TokenBucket(Math.max(MIN_FRAMES_PER_S, messagesPerS * FRAMES_PER_MESSAGE))
    engine.on('packet', ({ data }: Packet) => this.countFrame(data))
    this.raw.on('ping', () => this.countFrame())
    this.raw.on('pong', () => this.countFrame())
    engine.on('packetCreate', ({ data }: Packet) => this.countQueued(data?.length ?? 0))
    engine.on('flush', () => {
      this.backlogBytes = 0
    })
    engine.on('close', () => this.close())
    this.raw.on('close', () => {
      this.state = 'released'
      clearTimeout(this.farewell)
      events.released()
    })
  }

  /** Sends what is queued. A client that ignores the closing handshake cannot keep the socket. */
  close(): void {
    if (this.state === 'released' || this.farewell) return
    this.farewell = setTimeout(() => this.raw.terminate(), FAREWELL_MS)
    this.engine.close()
  }

  private countFrame(data: Packet['data'] = ''): void {
    if (this.state !== 'open') return
    const cost =
      1 + data.length / (typeof data === 'string' ? CHARACTERS_PER_EXTRA_FRAME : BYTES_PER_EXTRA_FRAME)
    if (this.frames.take(cost)) {
      this.takeTurns(cost)
      return
    }
    this.state = 'cut'
    this.raw.pause()
    this.events.flooded()
    this.close()
  }

  private takeTurns(cost: number): void {
    if (this.framesThisTurn >= FRAMES_PER_TURN) return
    this.framesThisTurn += cost
    if (this.framesThisTurn < FRAMES_PER_TURN) return
    this.raw.pause()
    setImmediate(() => {
      this.framesThisTurn = 0
      if (this.state === 'open') this.raw.resume()
    })
  }

  private countQueued(bytes: number): void {
    this.backlogBytes += bytes + QUEUED_PACKET_OVERHEAD_BYTES
    if (this.state !== 'open' || this.backlogBytes <= MAX_BACKLOG_BYTES) return
    this.state = 'cut'
    this.events.backlogged()
    this.raw.terminate()
  }
}

interface Packet {
  data?: string | Uint8Array
}
