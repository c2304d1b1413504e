/** The events in which a browser lets a page start sound. */
const GESTURES = ['click', 'touchend', 'keydown'] as const

/**
 * Starts sound now if the browser allows it, and otherwise at the visitor's next gesture. iOS also stops it for a
 * phone call or a locked screen, and it is started again in the same way.
 */
export class Autoplay {
  private readonly refused = new Set<HTMLAudioElement>()
  private readonly elements = new Set<HTMLAudioElement>()
  /** How many users each context has. */
  private readonly contexts = new Map<AudioContext, number>()
  private readonly closing = new AbortController()

  constructor() {
    const options = { capture: true, signal: this.closing.signal }
    for (const name of [...GESTURES, 'visibilitychange', 'focus'])
      addEventListener(name, () => this.retry(), options)
  }

  get needsGesture(): boolean {
    // After a gesture, a suspended context is only starting up, or was paused by the app.
    const isHeld = ({ state }: AudioContext): boolean =>
      state === 'interrupted' || (state === 'suspended' && !navigator.userActivation?.hasBeenActive)
    return this.refused.size > 0 || [...this.contexts.keys()].some(isHeld)
  }

  play(element: HTMLAudioElement): void {
    this.refused.delete(element)
    this.elements.delete(element)
    if (!element.srcObject) return
    this.elements.add(element)
    element.play().catch((error: Error) => {
      // Any other rejection means that the stream was replaced meanwhile.
      if (error.name === 'NotAllowedError' && element.srcObject) this.refused.add(element)
    })
  }

  /** Has a context started. Returns a function to call, once, when it is no longer needed. */
  run(context: AudioContext): () => void {
    const count = (change: number): void => {
      const users = (this.contexts.get(context) ?? 0) + change
      if (users > 0) this.contexts.set(context, users)
      else this.contexts.delete(context)
    }
    count(1)
    resume(context)
    return () => count(-1)
  }

  close(): void {
    this.closing.abort()
  }

  private retry(): void {
    for (const element of [...this.elements]) if (element.paused) this.play(element)
    for (const context of this.contexts.keys()) resume(context)
  }
}

function resume(context: AudioContext): void {
  // It rejects only if the app has closed the context, and then there is nothing to start.
  if (context.state === 'suspended' || context.state === 'interrupted') context.resume().catch(() => {})
}
