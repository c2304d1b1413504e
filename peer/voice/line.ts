import type { Signal } from '../runtime/signal.js'
import type { VoiceState } from './types.js'

const CONNECT_TIMEOUT_MS = 10_000
/** A browser reports a dead route some 5 s late, and would wait another 10 s or more before it gave up. */
const RECOVERY_MS = 2000
const FIRST_BACKOFF_MS = 500
const MAX_BACKOFF_MS = 30_000
/** A handshake is one description and a few candidates for each network interface. */
const MAX_SIGNALS = 128

export type End = 'speaker' | 'listener'

/** One attempt to carry one node's sound to another. No method throws, or reports from within itself. */
export interface Call {
  signal(signal: Signal): void
  /** The likeliest reason that it has not connected yet. */
  diagnose(): string
  /** No event follows. */
  close(): void
}

export interface CallEvents {
  signal(signal: Signal): void
  connected(): void
  /** Packets have stopped coming. It may yet connect again. */
  disconnected(): void
  closed(reason: string): void
}

export interface LineContext<C extends Call> {
  now(): number
  random(): number
  /** Undefined if there have been too many calls with this peer lately. */
  open(events: CallEvents): C | undefined
  send(callId: number, signal: Signal): void
  changed(): void
}

export function randomId(random: () => number): number {
  return Math.floor(random() * 2 ** 32)
}

/**
 * One direction of sound between this node and a peer, over as many calls as it takes. Only the speaker dials, so
 * two offers never collide and no call is ever renegotiated.
 */
export class Line<C extends Call> {
  state: VoiceState = 'idle'
  reason: string | undefined
  call: C | undefined
  /** When the call or the wait for one times out, or when the speaker dials again. */
  deadlineMs = Infinity
  private callId: number | undefined
  private signalCount = 0
  private hasConnected = false
  private backoffMs = FIRST_BACKOFF_MS

  constructor(
    private readonly end: End,
    private readonly context: LineContext<C>,
  ) {}

  /** A line is wanted while its speaker has sound for its listener. */
  setWanted(isWanted: boolean): void {
    if (isWanted === (this.state !== 'idle')) return
    this.hangUp()
    this.state = isWanted ? 'connecting' : 'idle'
    this.reason = undefined
    this.backoffMs = FIRST_BACKOFF_MS
    const waitMs = this.end === 'speaker' ? 0 : CONNECT_TIMEOUT_MS
    this.deadlineMs = isWanted ? this.context.now() + waitMs : Infinity
  }

  receive(callId: number, signal: Signal): void {
    if (this.state === 'idle') return
    if (signal.type === 'offer') {
      if (this.end === 'speaker' || callId === this.callId) return
      this.start(callId)
    }
    if (callId === this.callId && ++this.signalCount <= MAX_SIGNALS) this.call?.signal(signal)
  }

  poll(localMs: number): void {
    if (localMs < this.deadlineMs) return
    if (this.call) this.lose(this.call.diagnose())
    else if (this.end === 'speaker') this.start(randomId(this.context.random))
    else this.lose(this.reason ?? 'the peer has a microphone, but has not called')
  }

  private start(callId: number): void {
    const { context } = this
    this.hangUp()
    if (this.state === 'connected') this.state = 'connecting'
    this.callId = callId
    this.signalCount = 0
    // On a starved machine a handshake is slow but gets there, so each attempt is given longer.
    this.deadlineMs = context.now() + CONNECT_TIMEOUT_MS + this.backoffMs / 2
    this.call = context.open({
      signal: (signal) => context.send(callId, signal),
      connected: () => {
        this.state = 'connected'
        this.hasConnected = true
        this.reason = undefined
        this.deadlineMs = Infinity
        this.backoffMs = FIRST_BACKOFF_MS
        context.changed()
      },
      disconnected: () => {
        if (this.state !== 'connected') return
        this.state = 'connecting'
        this.deadlineMs = context.now() + RECOVERY_MS
        context.changed()
      },
      closed: (reason) => this.lose(reason),
    })
    if (this.call) context.changed()
    else this.lose('there were too many calls with the peer in the last minute')
  }

  /** A call that worked is likely to work again, so only one that never connected counts as a failure. */
  private lose(reason: string): void {
    const { context } = this
    const hadConnected = this.hasConnected
    this.hangUp()
    this.state = hadConnected ? 'connecting' : 'failed'
    this.reason = hadConnected ? undefined : reason
    if (this.end === 'speaker')
      this.deadlineMs = context.now() + this.backoffMs * (0.75 + context.random() / 2)
    else this.deadlineMs = hadConnected ? context.now() + CONNECT_TIMEOUT_MS : Infinity
    this.backoffMs = Math.min(2 * this.backoffMs, MAX_BACKOFF_MS)
    context.changed()
  }

  private hangUp(): void {
    this.call?.close()
    this.call = undefined
    this.hasConnected = false
  }
}
