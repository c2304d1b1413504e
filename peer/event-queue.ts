import { checkFunction } from './api/check.js'
import { ReckonError } from './api/error.js'
import type { Refused } from './api/events.js'

/** Listeners that cause this many events before the queue is next empty are answering each other for ever. */
const MAX_EVENTS_FROM_LISTENERS = 1_000_000
const MAX_WARNINGS = 64

type Listener = (event: never) => unknown

/**
 * Typed events. The core only appends to the queue, so it never finds its state changed in the middle of a job.
 * Listeners run in order once the core is at rest, and may then call anything. One that throws or rejects is
 * reported, and stops neither the other listeners nor the room.
 */
export class EventQueue<Events extends { error: ReckonError; close: unknown }> {
  /** Replaced, not changed, so that listeners can come and go during an event. */
  private readonly listeners = new Map<keyof Events, readonly Listener[]>()
  private readonly queue: [keyof Events | undefined, unknown][] = []
  /** How many events at the front of the queue have been delivered, or are being. */
  private delivered = 0
  /** Above zero while the core or a listener is running. */
  private depth = 0
  private readonly warnings = new Set<string>()

  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void): () => void {
    checkFunction('listener', listener)
    let isListening = true
    const entry: Listener = (event) => isListening && listener(event)
    this.listeners.set(name, [...(this.listeners.get(name) ?? []), entry])
    return () => {
      isListening = false
      this.listeners.set(name, this.listeners.get(name)?.filter((other) => other !== entry) ?? [])
    }
  }

  has(name: keyof Events): boolean {
    return (this.listeners.get(name)?.length ?? 0) > 0
  }

  emit<Name extends keyof Events>(name: Name, event: Events[Name]): void {
    this.queue.push([name, event])
  }

  /** Queues a user's code, to run in turn with the events. */
  later(what: string, run: () => unknown): void {
    this.queue.push([undefined, () => this.call(what, run)])
  }

  /** From within `later`: calls the listeners now, so that the caller can act on what they did. */
  emitNow<Name extends keyof Events>(name: Name, event: Events[Name]): void {
    this.dispatch(name, event)
  }

  /** The events of one name that a listener added now would still be given. */
  pending(name: keyof Events): Set<unknown> {
    return new Set(
      this.queue.slice(this.delivered).flatMap(([each, event]) => (each === name ? [event] : [])),
    )
  }

  /** Runs a job of the core, and then delivers what it caused. Within another job or a listener, that delivers. */
  after<Result>(job: () => Result): Result {
    this.depth += 1
    try {
      return job()
    } finally {
      this.depth -= 1
      this.deliver()
    }
  }

  deliver(): void {
    const { queue } = this
    if (queue.length === 0 || this.depth > 0) return
    this.depth += 1
    const limit = queue.length + MAX_EVENTS_FROM_LISTENERS
    for (const [name, event] of queue) {
      this.delivered += 1
      // Past the limit only `close` is still delivered, since programs clean up in it.
      if (this.delivered > limit && name !== 'close') continue
      if (name === undefined) (event as () => void)()
      else this.dispatch(name, event)
    }
    const message = `listeners caused over ${MAX_EVENTS_FROM_LISTENERS} events in a row, and the rest were dropped`
    if (queue.length > limit) this.dispatch('error', new ReckonError('limit-exceeded', message))
    queue.length = this.delivered = 0
    this.depth -= 1
  }

  /** Runs a user's code. What it throws, or rejects with, becomes an `error` event. */
  call(what: string, run: () => unknown): void {
    attempt(run, (cause) => {
      this.emit(
        'error',
        new ReckonError('handler-threw', `${what} threw: ${describeThrown(cause)}`, { cause }),
      )
      this.deliver()
    })
  }

  /** For a likely slip in a call that is allowed. */
  warnOnce(message: string): void {
    if (this.warnings.has(message) || this.warnings.size >= MAX_WARNINGS) return
    this.warnings.add(message)
    console.warn(`reckon-mesh: ${message}`)
  }

  private dispatch(name: keyof Events, event: unknown): void {
    if (name === 'error' && !this.has(name)) console.error(event)
    if (name === 'refused' && !this.has(name))
      this.warnOnce(
        `this node refused a peer's ${(event as Refused).what}; listen for 'refused' to see whose, and why`,
      )
    for (const listener of this.listeners.get(name) ?? []) {
      const run = (): unknown => listener(event as never)
      if (name === 'error') attempt(run, console.error)
      else this.call(`a '${String(name)}' listener`, run)
    }
    if (name !== 'close') return
    // An `error` listener stays, for what the `close` listeners throw.
    for (const other of this.listeners.keys()) if (other !== 'error') this.listeners.delete(other)
  }
}

function attempt(run: () => unknown, onFailure: (cause: unknown) => void): void {
  try {
    const result = run()
    if (result instanceof Promise) result.catch(onFailure)
  } catch (cause) {
    onFailure(cause)
  }
}

/** Anything can be thrown, and not everything can be turned into text. */
function describeThrown(cause: unknown): string {
  try {
    return String(cause instanceof Error ? cause.message : cause)
  } catch {
    return 'a value with no string form'
  }
}
