interface Appointment {
  atMs: number
  /** Breaks ties, so that what was scheduled first runs first. */
  order: number
  run: () => void
}

function isBefore(a: Appointment, b: Appointment): boolean {
  return a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order)
}

/** Virtual time, and a binary heap of what is to happen in it. */
export class Agenda {
  now = 0
  private readonly heap: Appointment[] = []
  private scheduled = 0

  at(atMs: number, run: () => void): void {
    const { heap } = this
    const appointment = { atMs: Math.max(atMs, this.now), order: this.scheduled++, run }
    let index = heap.length
    while (index > 0) {
      const parent = heap[(index - 1) >> 1]
      if (!parent || !isBefore(appointment, parent)) break
      heap[index] = parent
      index = (index - 1) >> 1
    }
    heap[index] = appointment
  }

  after(delayMs: number, run: () => void): void {
    this.at(this.now + delayMs, run)
  }

  /** Runs the next appointment, if there is one by the given time. */
  runNext(untilMs: number): boolean {
    const [first] = this.heap
    if (!first || first.atMs > untilMs) return false
    this.removeFirst()
    this.now = first.atMs
    first.run()
    return true
  }

  private removeFirst(): void {
    const { heap } = this
    const last = heap.pop()
    if (!last || heap.length === 0) return
    let index = 0
    for (;;) {
      const left = heap[2 * index + 1]
      const right = heap[2 * index + 2]
      const child = left && right && isBefore(right, left) ? right : left
      if (!child || !isBefore(child, last)) break
      heap[index] = child
      index = 2 * index + (child === left ? 1 : 2)
    }
    heap[index] = last
  }
}
