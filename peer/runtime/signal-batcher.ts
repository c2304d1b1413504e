import type { Signal } from './signal.js'

/** A machine's own addresses are found within this of each other. */
const GATHER_MS = 30
const MAX_BATCH = 16

/**
 * Sends a handshake's signals as lines of JSON, with a machine's own addresses in one message. When a large
 * room forms, a message for each is much of the work for the nodes and the server.
 */
export class SignalBatcher {
  private readonly lines: string[] = []
  private timer: ReturnType<typeof setTimeout> | undefined

  constructor(private readonly send: (data: string) => void) {}

  add(signal: Signal): void {
    if (signal.type === 'candidate' && !isReachable(signal.candidate)) return
    this.lines.push(JSON.stringify(signal))
    const isOwnAddress = signal.type === 'candidate' && signal.candidate.candidate?.includes(' typ host')
    if (isOwnAddress && this.lines.length < MAX_BATCH)
      this.timer ??= setTimeout(() => this.flush(), GATHER_MS)
    else this.flush()
  }

  /** Call when gathering ends too, since a hidden tab's timer may be a second late. */
  flush(): void {
    clearTimeout(this.timer)
    this.timer = undefined
    if (this.lines.length > 0) this.send(this.lines.splice(0).join('\n'))
  }
}

/**
 * Half of a browser's candidates are TCP ones that accept no connection, and each costs the peer processor
 * time. Firefox also ends with an empty one.
 */
function isReachable({ candidate }: RTCIceCandidateInit): boolean {
  return !!candidate && !candidate.includes(' tcptype active')
}
