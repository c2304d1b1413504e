import type { MeshPort, Service } from './mesh/service.js'

/** After a longer pause the missed steps are skipped, not run in a burst. */
const MAX_CATCH_UP_MS = 250
/** Sums of steps and sums of frames round differently. */
const ROUNDING_MS = 1e-6

interface Loop {
  step: (dtS: number, timeMs: number) => void
  intervalMs: number
  nextMs: number
}

/** Runs users' simulation steps at a fixed rate, on the node's own alarm, which hidden tabs do not slow. */
export class Ticker implements Service {
  /** The time of the step that is running. */
  stepTimeMs: number | undefined
  private readonly loops = new Set<Loop>()

  constructor(
    private readonly mesh: MeshPort,
    private readonly run: (step: () => void, timeMs: number) => void,
  ) {}

  add(step: Loop['step'], stepsPerS: number): () => void {
    const intervalMs = 1000 / stepsPerS
    const loop = { step, intervalMs, nextMs: this.mesh.localNow() + intervalMs }
    this.loops.add(loop)
    this.mesh.wake()
    return () => void this.loops.delete(loop)
  }

  runDueSteps(): void {
    if (this.loops.size === 0) return
    const localMs = this.mesh.localNow()
    for (const loop of this.loops) {
      if (localMs - loop.nextMs > MAX_CATCH_UP_MS) loop.nextMs = localMs
      while (loop.nextMs <= localMs + ROUNDING_MS && this.loops.has(loop)) {
        const timeMs = loop.nextMs
        loop.nextMs += loop.intervalMs
        this.stepTimeMs = timeMs
        this.run(() => loop.step(loop.intervalMs / 1000, timeMs), timeMs)
        this.stepTimeMs = undefined
      }
    }
  }

  poll(): number {
    let nextMs = Infinity
    for (const loop of this.loops) nextMs = Math.min(nextMs, loop.nextMs)
    return nextMs
  }

  onLeave(): void {
    this.loops.clear()
  }
}
