import { checkFunction } from './api/check.js'
import { ReckonError } from './api/error.js'

type Listener = (event: never) => void

/** Typed events. A listener that throws is reported, and stops neither the other listeners nor the room. */
export class Emitter<Events extends { error: ReckonError }> {
  /** Replaced, not changed, so that listeners can come and go during an event. */
  private readonly listeners = new Map<keyof Events, readonly Listener[]>()

  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void): () => void {
    checkFunction('listener', listener)
    const entry: Listener = (event) => {
      if (isListening) listener(event)
    }
    let isListening = true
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
    const listeners = this.listeners.get(name)
    if (name === 'error' && !listeners?.length) console.error(event)
    if (!listeners) return
    for (const listener of listeners) {
      try {
        listener(event as never)
      } catch (cause) {
        if (name === 'error') console.error(cause)
        else this.reportThrow(`a '${String(name)}' listener`, cause)
      }
    }
  }

  /** Runs a user's code. */
  guard(what: string, run: () => void): void {
    try {
      run()
    } catch (cause) {
      this.reportThrow(what, cause)
    }
  }

  clear(): void {
    this.listeners.clear()
  }

  private reportThrow(what: string, cause: unknown): void {
    const reason = cause instanceof Error ? cause.message : String(cause)
    this.emit('error', new ReckonError('handler-threw', `${what} threw: ${reason}`, { cause }))
  }
}
