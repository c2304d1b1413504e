/** After a frame that takes this long the rest is as long. It grows with the square, so rivals back off. */
const EVEN_MS = 25
const MAX_REST_MS = 1000

/**
 * Without a graphics card, drawing takes every core it can get and starves the other tabs, which are the
 * other nodes. This spaces frames out by what they cost.
 */
export class FramePacer {
  private fence: WebGLSync | null = null
  private drawnAtMs = 0
  private nextAtMs = 0

  constructor(private readonly gl: WebGL2RenderingContext) {}

  isReady(nowMs: number): boolean {
    if (this.fence) {
      if (this.gl.getSyncParameter(this.fence, this.gl.SYNC_STATUS) === this.gl.UNSIGNALED) return false
      this.gl.deleteSync(this.fence)
      this.fence = null
      this.nextAtMs = nowMs + Math.min((nowMs - this.drawnAtMs) ** 2 / EVEN_MS, MAX_REST_MS)
    }
    return nowMs >= this.nextAtMs
  }

  drawn(nowMs: number): void {
    this.drawnAtMs = nowMs
    this.fence = this.gl.fenceSync(this.gl.SYNC_GPU_COMMANDS_COMPLETE, 0)
    this.gl.flush()
  }
}
