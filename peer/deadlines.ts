interface Deadline<Item> {
  readonly item: Item
  atMs: number
  index: number
}

/** One time for each of many items, in a binary heap, so that finding those that are due touches no others. */
export class Deadlines<Item> {
  private readonly heap: Deadline<Item>[] = []
  private readonly byItem = new Map<Item, Deadline<Item>>()

  get nextMs(): number {
    return this.heap[0]?.atMs ?? Infinity
  }

  /** Replaces the item's time. `Infinity` removes it. */
  set(item: Item, atMs: number): void {
    const known = this.byItem.get(item)
    if (atMs === Infinity) {
      if (known) this.remove(known)
      return
    }
    const deadline = known ?? { item, atMs, index: this.heap.length }
    if (!known) this.byItem.set(item, deadline)
    deadline.atMs = atMs
    this.sift(deadline)
  }

  /** Removes and returns the items whose time has come, earliest first. */
  takeDue(nowMs: number): Item[] {
    const due: Item[] = []
    for (let first = this.heap[0]; first && first.atMs <= nowMs; first = this.heap[0]) {
      due.push(first.item)
      this.remove(first)
    }
    return due
  }

  private remove(deadline: Deadline<Item>): void {
    this.byItem.delete(deadline.item)
    const last = this.heap.pop()
    if (!last || last === deadline) return
    last.index = deadline.index
    this.sift(last)
  }

  /** Moves a deadline up or down from its index, until no parent is later than its children. */
  private sift(deadline: Deadline<Item>): void {
    const { heap } = this
    for (;;) {
      heap[deadline.index] = deadline
      const parent = deadline.index > 0 ? heap[(deadline.index - 1) >> 1] : undefined
      const left = heap[2 * deadline.index + 1]
      const right = heap[2 * deadline.index + 2]
      const child = left && right && right.atMs < left.atMs ? right : left
      const other =
        parent && parent.atMs > deadline.atMs ? parent : child && child.atMs < deadline.atMs && child
      if (!other) return
      const { index } = other
      other.index = deadline.index
      heap[other.index] = other
      deadline.index = index
    }
  }
}
