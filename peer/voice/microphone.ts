import type { Autoplay } from './autoplay.js'
import { LevelMeter, SpeechDetector } from './speech.js'
import type { MicrophoneState } from './types.js'

/** This node's own microphone: whether it still works, and whether it hears speech. */
export class OwnMicrophone {
  private readonly meter: LevelMeter
  private readonly speech = new SpeechDetector()
  private readonly release: () => void

  constructor(
    readonly stream: MediaStream,
    readonly track: MediaStreamTrack,
    autoplay: Autoplay,
  ) {
    this.meter = new LevelMeter(track)
    this.release = autoplay.run(this.meter.context)
  }

  /** It has to be polled, since no event follows the app's own `track.stop()` or `track.enabled = false`. */
  get state(): MicrophoneState {
    if (this.track.readyState === 'ended') return 'ended'
    if (this.track.muted) return 'interrupted'
    return this.track.enabled ? 'live' : 'muted'
  }

  hearsSpeech(nowMs: number): boolean {
    return this.speech.hear(this.meter.read(), nowMs)
  }

  close(): void {
    this.release()
    this.meter.close()
  }
}
