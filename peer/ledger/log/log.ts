import type { Entry, EntryId, EpochStart, Snapshot, Tip } from '../../../protocol/ledger.js'

/** Final entries that are kept, so that a node that was away briefly needs no snapshot. */
const TAIL_ENTRIES = 1024
const TAIL_LENGTH = 1024 * 1024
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
  epochStarts: EpochStart[] = []
  private held: { entry: Entry; length: number }[] = []
  private tailLength = 0

  constructor(private readonly onFinal: (entry: Entry, index: number) => void) {}

  get last(): number {
    return this.base + this.held.length
  }

  get tip(): Tip {
    return this.tipAt(this.last)
  }

  /** The tip of this log if it ended at `index`. */
  tipAt(index: number): Tip {
    return [this.epochAt(index) ?? 0, index]
  }

  at(index: number): Entry | undefined {
    return this.held[index - this.base - 1]?.entry
  }

  epochAt(index: number): number | undefined {
    if (index === 0) return 0
    if (index > this.last) return undefined
    return this.at(index)?.epoch ?? epochOfIndex(this.epochStarts, index)
  }

  idAt(index: number): EntryId {
    const [epoch] = this.tipAt(index)
    return { epoch, index }
  }

  /** Whether an entry that is final on another node is final here too. Undefined while it may yet be. */
  hasFinal({ epoch, index }: EntryId): boolean | undefined {
    if (index <= this.final) return (this.epochAt(index) ?? epoch) === epoch
    // Epochs never fall along a log.
    return this.idAt(this.final).epoch > epoch ? false : undefined
  }

  /** The entries that follow `index`, as many as fit in about `maxLength` characters of JSON. */
  after(index: number, maxLength: number): Entry[] {
    const entries: Entry[] = []
    let room = maxLength
    for (const { entry, length } of this.held.slice(index - this.base)) {
      if (room <= 0) break
      entries.push(entry)
      room -= length
    }
    return entries
  }

  append(entry: Entry): void {
    this.held.push({ entry, length: JSON.stringify(entry).length })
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
      this.onFinal(next.entry, this.final)
    }
    this.compact()
  }

  /** Jumps to a snapshot, keeping the entries that continue it. */
  restore(
    { index, tick, epochStarts }: Pick<Snapshot, 'index' | 'tick' | 'epochStarts'>,
    isReset: boolean,
  ): void {
    const continues = !isReset && this.epochAt(index) === epochOfIndex(epochStarts, index)
    this.held = continues ? this.held.slice(index - this.base) : []
    this.base = index
    this.final = index
    this.finalTick = tick
    this.epochStarts = epochStarts
    this.tailLength = 0
  }

  private compact(): void {
    while (this.final - this.base > TAIL_ENTRIES || this.tailLength > TAIL_LENGTH) {
      this.tailLength -= this.held.shift()?.length ?? 0
      this.base++
    }
  }
}
