import type { NodeId } from '../../../protocol/signaling.js'
import type { LinkContext } from '../link-context.js'
import type { Connection } from '../platform.js'

/** simple-peer has no timeout of its own, and a connection that cannot be made often reports nothing. */
const DIAL_TIMEOUT_MS = 8000
const TIMEOUT_MS_PER_DIAL = 500
const RECHECK_MS = 1000
const MAX_SIGNALS_OF_PROGRESS = 32
const FIRST_BACKOFF_MS = 250
/** A page gets only 500 peer connections, and closed ones are freed late. */
const MAX_BACKOFF_MS = 20_000
/** The signal by which the higher id asks the lower to start over. */
const DIAL_AGAIN = ''

export interface DialerEvents {
  opened(): void
  packet(packet: Uint8Array): void
  closing(connection: Connection): void
}

/** Keeps trying to hold a WebRTC connection to one peer. The lower id initiates. */
export class Dialer {
  connection: Connection | undefined
  /** Set while the connection is open. */
  route: 'direct' | 'turn' | undefined
  private failure: string | undefined
  private attempt = 0
  private signals = 0
  private backoffMs = FIRST_BACKOFF_MS
  /** When the attempt under way times out, or the next one starts. */
  private deadlineMs = 0

  constructor(
    private readonly peerId: NodeId,
    private readonly context: LinkContext,
    private readonly events: DialerEvents,
  ) {}

  /** Why no connection is open. */
  get reason(): string {
    return this.failure ?? this.connection?.diagnose() ?? 'the other node has not dialled yet'
  }

  private get isInitiator(): boolean {
    return this.context.membership.id < this.peerId
  }

  receiveSignal(attempt: number, data: string): void {
    if (data === DIAL_AGAIN) {
      if (this.isInitiator) this.startOver()
      return
    }
    const isNewAttempt = this.connection ? attempt > this.attempt : attempt !== this.attempt
    if (isNewAttempt && !this.isInitiator) {
      this.close()
      this.dial(attempt)
    }
    if (attempt !== this.attempt || !this.connection) return
    this.connection.signal(data)
    if (!this.route && ++this.signals <= MAX_SIGNALS_OF_PROGRESS) this.allowTime()
  }

  /** This node is back on the server. Signals sent meanwhile are lost, and waiting for a timeout is no use. */
  serverReturned(): void {
    if (this.route) return
    if (this.isInitiator) this.startOver()
    else
      this.context.membership.send({
        type: 'signal',
        to: this.peerId,
        attempt: this.attempt,
        data: DIAL_AGAIN,
      })
  }

  poll(localMs: number): number {
    if (this.route) return Infinity
    if (this.connection && localMs >= this.deadlineMs) {
      if (this.context.dials.isProgressing(localMs)) this.deadlineMs = localMs + RECHECK_MS
      else this.fail(this.connection.diagnose())
    }
    if (this.connection) return this.deadlineMs

    if (!this.isInitiator || !this.context.canSignal(this.peerId)) return Infinity
    if (localMs >= this.deadlineMs) this.dial(this.context.dials.nextAttempt())
    return this.deadlineMs
  }

  fail(reason: string): void {
    const { platform } = this.context
    this.close()
    this.failure = reason
    // Random, so that a room that lost its network together does not redial together.
    this.deadlineMs = platform.now() + this.backoffMs * (0.75 + platform.random() / 2)
    this.backoffMs = Math.min(MAX_BACKOFF_MS, this.backoffMs * 2)
  }

  close(): void {
    if (!this.connection) return
    this.events.closing(this.connection)
    this.connection.close()
    this.connection = undefined
    this.route = undefined
  }

  /** On a starved machine a handshake is slow but gets there, and starting over only adds to the load. */
  private allowTime(): void {
    const { platform, dials } = this.context
    dials.lastSignalMs = platform.now()
    const othersMs = dials.countPending() * TIMEOUT_MS_PER_DIAL
    this.deadlineMs = platform.now() + DIAL_TIMEOUT_MS + Math.max(othersMs, this.backoffMs / 2)
  }

  startOver(): void {
    this.close()
    this.backoffMs = FIRST_BACKOFF_MS
    this.deadlineMs = 0
  }

  private dial(attempt: number): void {
    const { platform, membership, wake } = this.context
    const request = { peerId: this.peerId, initiator: this.isInitiator, iceServers: membership.iceServers }
    this.attempt = attempt
    this.signals = 0
    this.allowTime()
    this.connection = platform.dial(request, {
      signal: (data) => membership.send({ type: 'signal', to: this.peerId, attempt, data }),
      open: (route) => {
        if (!this.route) this.events.opened()
        this.context.dials.opened(platform.now())
        this.route = route
        this.failure = undefined
        this.backoffMs = FIRST_BACKOFF_MS
        wake(this.peerId)
      },
      packet: (packet) => this.events.packet(packet),
      closed: (reason) => {
        this.fail(reason)
        wake(this.peerId)
      },
    })
  }
}
