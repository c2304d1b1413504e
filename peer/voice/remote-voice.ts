import type { Peer } from '../api/peer.js'
import type { AudioCall } from './audio-call.js'
import type { Autoplay } from './autoplay.js'
import type { Member } from './chat.js'
import { SpeechDetector } from './speech.js'
import type { VoicePeer, VoiceState } from './types.js'

const WORST_FIRST: readonly VoiceState[] = ['failed', 'connecting', 'connected']

/** Plays one peer's sound, and keeps what users are shown of it. */
export class RemoteVoice {
  readonly shown: { -readonly [Name in keyof VoicePeer]: VoicePeer[Name] }
  /** It plays, muted, even when Web Audio has the sound, since Chromium decodes only what an element plays. */
  private readonly element = new Audio()
  private readonly speech = new SpeechDetector()

  constructor(
    peer: Peer,
    private readonly autoplay: Autoplay,
  ) {
    this.shown = {
      peer,
      state: 'idle',
      reason: undefined,
      muted: true,
      mutedHere: false,
      speaking: false,
      stream: undefined,
    }
  }

  /** Returns whether anything that users see has changed. */
  refresh(
    { incoming, outgoing, theirs, ours }: Member<AudioCall>,
    mutedHere: boolean,
    nowMs: number,
  ): boolean {
    const call = incoming.state === 'connected' ? incoming.call : undefined
    const muted = theirs.microphone !== 'live'
    const isHeard = ours.isListening && !mutedHere
    // The speaker is asked to stop too, but what this node hears does not depend on its obeying.
    for (const track of call?.stream?.getTracks() ?? []) track.enabled = isHeard
    const next: Omit<VoicePeer, 'peer'> = {
      state: WORST_FIRST.find((state) => state === incoming.state || state === outgoing.state) ?? 'idle',
      reason: incoming.reason ?? outgoing.reason,
      muted,
      mutedHere,
      speaking: call !== undefined && isHeard && !muted && this.speech.hear(call.readLevel(), nowMs),
      stream: call?.stream,
    }
    if (next.stream !== this.shown.stream) this.play(next.stream)
    const names = Object.keys(next) as (keyof typeof next)[]
    const hasChanged = names.some((name) => next[name] !== this.shown[name])
    Object.assign(this.shown, next)
    return hasChanged
  }

  setAudible(isAudible: boolean): void {
    if (this.element.muted !== isAudible) return
    this.element.muted = !isAudible
    // A browser that allowed it to play muted may pause it now.
    this.autoplay.play(this.element)
  }

  close(): void {
    this.play(undefined)
    Object.assign(this.shown, { state: 'idle', reason: undefined, speaking: false, stream: undefined })
  }

  private play(stream: MediaStream | undefined): void {
    this.element.srcObject = stream ?? null
    this.autoplay.play(this.element)
  }
}
