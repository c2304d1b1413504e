import type { Entry, EpochStart, Snapshot, Tip } from '../../../protocol/ledger.js'

/** Final entries that are kept, so that a node that was away briefly needs no snapshot. */
const TAIL_ENTRIES = 1024
const TAIL_LENGTH = 1024 * 1024
/** And this many characters of JSON for a follower that has yet to be sent them, as while its snapshot is on its way. */
const MAX_KEPT_LENGTH = 32 * 1024 * 1024
const REMEMBERED_EPOCHS = 64

/** The epoch of a final entry, or undefined if it is too old to tell. */
export function epochOfIndex(starts: readonly EpochStart[], index: number): number | undefined {
  return starts.findLast(([, first]) => first <= index)?.[0]
}

/** Whether one log goes further than another. A node that has never held the ledger has no tip. */
export function isAhead(tip: Tip | undefined, other: Tip | undefined): boolean {
  if (!tip || !other) return tip !== undefined
  return (tip[0] - other[0] || tip[1] - other[1]) > 0
}

/** One node's copy of the log. Indexes count from 1. Entries up to `final` never change. */
export class Log {
  final = 0
  finalTick = 0
  /** The index before the first entry that is still held. */
  base = 0
  /** On the arbiter: the entries after this one are still to be sent to some follower. */
  neededAfter = Infinity
  epochStarts: EpochStart[] = []
  private held: { entry: Entry; length: number }[] = []
  private tailLength = 0

  constructor(
    private readonly onHeld: (entry: Entry, index: number) => void,
    private readonly onFinal: (entry: Entry) => void,
  ) {}

  get last(): number {
    return this.base + this.held.length
  }

  get tip(): Tip {
    return [this.epochAt(this.last) ?? 0, this.last]
  }

  at(index: number): Entry | undefined {
    return this.held[index - this.base - 1]?.entry
  }

  epochAt(index: number): number | undefined {
    if (index === 0) return 0
    if (index > this.last) return undefined
    return this.at(index)?.epoch ?? epochOfIndex(this.epochStarts, index)
  }

  /** The entries that follow `index`, as many as fit in about `maxLength` characters of JSON. */
  after(index: number, maxLength: number): Entry[] {
    const entries: Entry[] = []
    let room = maxLength
    for (let at = index - this.base, next = this.held[at]; next && room > 0; next = this.held[++at]) {
      entries.push(next.entry)
      room -= next.length
    }
    return entries
  }

  append(entry: Entry): void {
    this.held.push({ entry, length: JSON.stringify(entry).length })
    this.onHeld(entry, this.last)
  }

  /**
   * Stores the arbiter's entry. What is here goes only when it conflicts, because it may be final elsewhere
   * and this node may be the next arbiter.
   */
  accept(index: number, entry: Entry): void {
    if (this.epochAt(index) === entry.epoch) return
    this.held.length = index - this.base - 1
    this.append(entry)
  }

  /** Takes back the entries that are not final. */
  takeTail(): Entry[] {
    return this.held.splice(this.final - this.base).map(({ entry }) => entry)
  }

  finalize(through: number): void {
    while (this.final < through) {
      const next = this.held[this.final - this.base]
      if (!next) break
      this.final++
      this.finalTick = next.entry.tick
      this.tailLength += next.length
      if (this.epochStarts.at(-1)?.[0] !== next.entry.epoch) {
        this.epochStarts = [...this.epochStarts.slice(1 - REMEMBERED_EPOCHS), [next.entry.epoch, this.final]]
      }
      this.onFinal(next.entry)
    }
    this.compact()
  }

  /** Jumps to a snapshot, keeping the entries that continue it. */
  restore({ index, tick, epochStarts }: Omit<Snapshot, 'world'>): void {
    const continues =
      index >= this.final && index > 0 && this.epochAt(index) === epochOfIndex(epochStarts, index)
    this.held = continues ? this.held.slice(index - this.base) : []
    this.base = index
    this.final = index
    this.finalTick = tick
    this.epochStarts = epochStarts
    this.tailLength = 0
  }

  private compact(): void {
    while (this.final - this.base > TAIL_ENTRIES || this.tailLength > TAIL_LENGTH) {
      if (this.base >= this.neededAfter && this.tailLength < MAX_KEPT_LENGTH) return
      this.tailLength -= this.held.shift()?.length ?? 0
      this.base++
    }
  }
}
