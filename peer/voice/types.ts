import type { PlayerId } from '../../protocol/players.js'
import type { NodeId } from '../../protocol/signaling.js'
import type { Peer } from '../api/peer.js'

/** What `joinVoice` takes. */
export interface VoiceOptions {
  /** The microphone, from `getUserMedia`. Without one, this node only listens. */
  stream?: MediaStream
  /** Default false. */
  muted?: boolean
  /** For a player: whether to hear spectators, and be heard by them. Default false. */
  spectators?: boolean
  /** Which peers are sent this node's voice. Default: all. */
  sendTo?: (peer: Peer) => boolean
}

/** `interrupted`: the system has taken it for now, as for a phone call. `ended`: unplugged, forbidden or stopped. */
export type MicrophoneState = 'none' | 'live' | 'muted' | 'interrupted' | 'ended'

/** How sound passes to and from a peer. It is `idle` while neither has a call to the other. */
export type VoiceState = 'idle' | 'connecting' | 'connected' | 'failed'

/** A peer that has joined the voice chat too. */
export interface VoicePeer {
  readonly peer: Peer
  /** The worse of the two directions. One that has `failed` is still redialled. */
  readonly state: VoiceState
  /** Why it failed, in words for a user. */
  readonly reason: string | undefined
  /** True also if it has no working microphone, or keeps its voice from this node. */
  readonly muted: boolean
  /** Whether this node has muted its player, with `voice.mute`. */
  readonly mutedHere: boolean
  readonly speaking: boolean
  /** Its sound, while that is connected. */
  readonly stream: MediaStream | undefined
}

/** What `voice.on` reports. */
export interface VoiceEvents {
  /**
   * A peer's sound has arrived, for the first time or after a redial. While this has a listener, playing the sound
   * is up to you. A new listener is also given the streams that are already there.
   */
  stream: { peer: Peer; stream: MediaStream }
  /** A peer joined the voice chat, or one of its properties changed. */
  change: VoicePeer
  /** A peer left the voice chat, or the room. */
  leave: VoicePeer
  /** `voice.microphone` changed. */
  microphone: MicrophoneState
}

/** Bytes of all calls so far, with IP and UDP headers. They are read once a second. */
export interface VoiceStats {
  sentWireBytes: number
  receivedWireBytes: number
}

/** This node's part in a room's voice chat. */
export interface Voice {
  /** Those that have joined the voice chat. */
  readonly peers: ReadonlyMap<NodeId, VoicePeer>
  /** The microphone. Replacing it keeps the calls, and `undefined` ends those that it fed. You stop its tracks. */
  stream: MediaStream | undefined
  /** While true, no sound is sent. */
  muted: boolean
  /** Whether the microphone works. Once it has `ended`, set a new `stream`. */
  readonly microphone: MicrophoneState
  /** Which peers are sent this node's voice. It is asked five times a second, and one that throws says no. */
  sendTo: ((peer: Peer) => boolean) | undefined
  /** While true, only placed voices are heard. Placing one sets it. */
  placedOnly: boolean
  /** Stops hearing one player, through its reloads too, or with `false` hears it again. */
  mute(playerId: PlayerId, muted?: boolean): void
  /** Whether this node's own microphone hears speech, and is not muted. */
  readonly speaking: boolean
  /** True while the browser holds sound back until the next click or key press, which then starts it. */
  readonly needsGesture: boolean
  /** Returns a function that removes the listener. What a listener throws becomes the room's `error` event. */
  on<Name extends keyof VoiceEvents>(name: Name, listener: (event: VoiceEvents[Name]) => void): () => void
  /** These bytes are not in `room.stats()`, and do not count against the room's budget. */
  stats(): VoiceStats
  /** Ends every call. Leaving the room does so too. */
  leave(): void
}

/** The part of three.js's `AudioListener` that `placeVoice` uses. */
export interface AudioListenerLike {
  readonly context: AudioContext
  readonly matrixWorld?: { readonly elements: ArrayLike<number> }
  getInput(): AudioNode
}

/** What `placeVoice` takes. */
export interface PlaceVoiceOptions {
  /** An `Object3D` to speak from, such as a head. By default it is the entity's own position. */
  object?: { readonly matrixWorld: { readonly elements: ArrayLike<number> } }
  /** The voice is at full volume up to this distance, and at half of it twice as far. Default 3 m. */
  fullVolumeWithin?: number
  /** Beyond this distance the voice is not sent. Default: none, or in a room of over 32, ten times `fullVolumeWithin`. */
  earshot?: number
}

/** What `placeVoices` takes. */
export interface PlaceVoicesOptions extends Omit<PlaceVoiceOptions, 'object'> {
  /** The kind of entity that players speak from. Default: every replica. */
  kind?: string
}
