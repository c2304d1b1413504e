import { encodeFrames, type FrameEntry } from '../../protocol/frame.js'

/** How long the server may hold packets that can wait. */
export const HOLD_MS = 50

/** Sorts relayed packets into one frame for each receiver. It reads none of them, and keeps no time. */
export class Sorter<Receiver> {
  private readonly held = new Map<Receiver, FrameEntry[]>()
  private readonly urgent = new Set<Receiver>()

  constructor(private readonly deliver: (receiver: Receiver, frame: Uint8Array) => void) {}

  get isHolding(): boolean {
    return this.held.size > 0
  }

  /** The entry names its sender. */
  add(receiver: Receiver, entry: FrameEntry): void {
    const entries = this.held.get(receiver)
    if (entries) entries.push(entry)
    else this.held.set(receiver, [entry])
    if (!entry.canWait) this.urgent.add(receiver)
  }

  /** After each frame that came in. What was held for the same receivers goes along, in order. */
  flushUrgent(): void {
    for (const receiver of this.urgent) this.flush(receiver)
  }

  flushAll(): void {
    for (const receiver of this.held.keys()) this.flush(receiver)
  }

  private flush(receiver: Receiver): void {
    const entries = this.held.get(receiver) ?? []
    this.held.delete(receiver)
    this.urgent.delete(receiver)
    for (const frame of encodeFrames(entries)) this.deliver(receiver, frame)
  }
}
