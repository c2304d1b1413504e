/** About 40 dB below full scale, which is above a quiet room once the browser has suppressed its noise. */
const SPEECH_LEVEL = 0.01
/** Long enough to bridge the gaps between words. */
const HOLD_MS = 500

/** Decides from a series of levels whether somebody is speaking. */
export class SpeechDetector {
  private loudAtMs = -Infinity

  hear(level: number, nowMs: number): boolean {
    if (level >= SPEECH_LEVEL) this.loudAtMs = nowMs
    return nowMs - this.loudAtMs < HOLD_MS
  }
}

/** Measures this node's own microphone. A peer's level comes with its packets, and needs no such thing. */
export class LevelMeter {
  readonly context = new AudioContext()
  private readonly analyser = this.context.createAnalyser()
  private readonly samples = new Float32Array(this.analyser.fftSize)
  /** Held, since a browser may collect a source that nothing refers to. */
  private readonly source: MediaStreamAudioSourceNode

  constructor(track: MediaStreamTrack) {
    this.source = this.context.createMediaStreamSource(new MediaStream([track]))
    this.source.connect(this.analyser)
  }

  /** The root mean square of the last 40 ms or so, from 0 to 1. */
  read(): number {
    this.analyser.getFloatTimeDomainData(this.samples)
    return Math.sqrt(this.samples.reduce((sum, sample) => sum + sample * sample, 0) / this.samples.length)
  }

  close(): void {
    this.source.disconnect()
    void this.context.close()
  }
}
