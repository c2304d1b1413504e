import type { NodeId } from '../../protocol/signaling.js'
import { checkBoolean, checkFunction, invalid, oneOf } from '../api/check.js'
import type { Core } from '../core.js'
import { AudioCall } from './audio-call.js'
import { Autoplay } from './autoplay.js'
import { Chat, type Member } from './chat.js'
import type { CallEvents, End } from './line.js'
import { RemoteVoice } from './remote-voice.js'
import { LevelMeter, SpeechDetector } from './speech.js'
import type { Voice, VoiceEvents, VoiceOptions, VoicePeer, VoiceStats } from './types.js'

const LEVEL_INTERVAL_MS = 50
const checkEventName = oneOf(['stream', 'change', 'leave'])

export function checkStream(name: string, value: unknown): void {
  if (!(value instanceof MediaStream) || value.getAudioTracks().length === 0)
    throw invalid(name, 'a MediaStream with an audio track, as from getUserMedia({ audio: true })', value)
}

/** Plays one peer's sound in place of its audio element. */
export interface Output {
  readonly peerId: NodeId
  /** Called often, and mostly with the stream that it already has. */
  play(stream: MediaStream | undefined): void
  close(): void
}

/** Joins the chat to the browser's microphone and speakers. The interface `Voice` has the documentation. */
export class VoiceHandle implements Voice {
  readonly peers = new Map<NodeId, VoicePeer>()
  readonly autoplay = new Autoplay()
  readonly outputs = new Set<Output>()
  hasLeft = false
  speaking = false
  private readonly chat: Chat<AudioCall>
  private readonly remotes = new Map<NodeId, RemoteVoice>()
  private readonly listeners = new Set<{ name: keyof VoiceEvents; listener(event: never): void }>()
  private readonly total = { sent: 0, received: 0 }
  private readonly ownSpeech = new SpeechDetector()
  private readonly removeService: () => void
  private microphone:
    | { stream: MediaStream; track: MediaStreamTrack; meter: LevelMeter; release(): void }
    | undefined
  private isMuted: boolean
  private levelTimer: ReturnType<typeof setInterval> | undefined

  constructor(
    readonly core: Core,
    options: VoiceOptions,
  ) {
    this.chat = new Chat(core.mesh, {
      random: core.platform.random,
      openCall: (end, events) => this.openCall(end, events),
      changed: (member) => this.refresh(member),
      left: ({ peer }) => this.remove(peer.id),
      roomLeft: () => this.leave(),
    })
    this.isMuted = options.muted ?? false
    this.stream = options.stream
    this.removeService = core.mesh.add(this.chat)
  }

  get stream(): MediaStream | undefined {
    return this.microphone?.stream
  }

  set stream(stream: MediaStream | undefined) {
    if (stream !== undefined) checkStream('stream', stream)
    if (this.hasLeft) return
    this.holdMicrophone(stream)
    this.applyMicrophone()
  }

  get muted(): boolean {
    return this.isMuted
  }

  set muted(muted: boolean) {
    checkBoolean('muted', muted)
    this.isMuted = muted
    this.applyMicrophone()
  }

  get needsGesture(): boolean {
    return this.autoplay.needsGesture
  }

  on<Name extends keyof VoiceEvents>(name: Name, listener: (event: VoiceEvents[Name]) => void): () => void {
    checkEventName('the name of the event', name)
    checkFunction('listener', listener)
    const entry = { name, listener }
    this.listeners.add(entry)
    this.route()
    this.core.events.after(() => {
      if (name !== 'stream') return
      for (const { peer, stream } of this.peers.values())
        if (stream) this.emit('stream', { peer, stream }, [entry])
    })
    return () => {
      this.listeners.delete(entry)
      this.route()
    }
  }

  stats(): VoiceStats {
    return { sentWireBytes: this.total.sent, receivedWireBytes: this.total.received }
  }

  leave(): void {
    if (this.hasLeft) return
    this.hasLeft = true
    this.core.events.after(() => {
      this.removeService()
      this.chat.leave()
      this.holdMicrophone(undefined)
      for (const output of this.outputs) output.close()
      this.autoplay.close()
      this.watchLevels()
    })
  }

  /** Gives each peer's sound to its outputs, or else to the app's listeners, or else to its own element. */
  route(): void {
    const placed = new Set<NodeId>()
    for (const output of this.outputs) {
      placed.add(output.peerId)
      output.play(this.peers.get(output.peerId)?.stream)
    }
    const appPlays = this.hasListener('stream')
    for (const [peerId, remote] of this.remotes) remote.setAudible(!appPlays && !placed.has(peerId))
  }

  private get sentTrack(): MediaStreamTrack | null {
    return this.isMuted ? null : (this.microphone?.track ?? null)
  }

  private holdMicrophone(stream: MediaStream | undefined): void {
    this.microphone?.release()
    this.microphone?.meter.close()
    this.microphone = undefined
    this.speaking = false
    const [track] = stream?.getAudioTracks() ?? []
    if (!stream || !track) return
    const meter = new LevelMeter(track)
    this.microphone = { stream, track, meter, release: this.autoplay.run(meter.context) }
  }

  private applyMicrophone(): void {
    if (this.isMuted) this.speaking = false
    this.core.events.after(() => {
      for (const { outgoing } of this.chat.members.values()) outgoing.call?.send(this.sentTrack)
      if (!this.microphone) this.chat.setMicrophone('none')
      else this.chat.setMicrophone(this.isMuted ? 'muted' : 'live')
      this.watchLevels()
    })
  }

  private openCall(end: End, callEvents: CallEvents): AudioCall {
    const { platform, mesh, events } = this.core
    const { iceServers } = mesh.membership
    const config = platform.iceConfig?.(iceServers) ?? { iceServers }
    const run = (job: () => void): void => events.after(job)
    return new AudioCall({ end, config, track: this.sentTrack, total: this.total, run }, callEvents)
  }

  private refresh(member: Member<AudioCall>): void {
    const { peer } = member
    const known = this.remotes.get(peer.id)
    const remote = known ?? new RemoteVoice(peer, this.autoplay)
    const { shown } = remote
    const oldStream = shown.stream
    if (!remote.refresh(member, this.core.mesh.localNow()) && known) return
    this.remotes.set(peer.id, remote)
    this.peers.set(peer.id, shown)
    this.route()
    this.watchLevels()
    if (shown.stream && shown.stream !== oldStream) this.emit('stream', { peer, stream: shown.stream })
    this.emit('change', shown)
    if (shown.state === 'failed' && !this.hasListener('change'))
      this.core.events.warnOnce(`there is no voice with a peer: ${shown.reason}`)
  }

  private remove(peerId: NodeId): void {
    const remote = this.remotes.get(peerId)
    if (!remote) return
    remote.close()
    this.remotes.delete(peerId)
    this.peers.delete(peerId)
    this.route()
    this.watchLevels()
    this.emit('leave', remote.shown)
  }

  /** Keeps a timer only while somebody could be speaking. */
  private watchLevels(): void {
    if (this.sentTrack || [...this.peers.values()].some(({ stream, muted }) => stream && !muted)) {
      this.levelTimer ??= setInterval(
        () => this.core.events.after(() => this.readLevels()),
        LEVEL_INTERVAL_MS,
      )
      return
    }
    clearInterval(this.levelTimer)
    this.levelTimer = undefined
  }

  private readLevels(): void {
    const meter = this.isMuted ? undefined : this.microphone?.meter
    this.speaking = meter !== undefined && this.ownSpeech.hear(meter.read(), this.core.mesh.localNow())
    for (const member of this.chat.members.values()) this.refresh(member)
  }

  private hasListener(name: keyof VoiceEvents): boolean {
    return [...this.listeners].some((entry) => entry.name === name)
  }

  /** Through the room's queue, so that a listener never runs in the middle of a job. */
  private emit<Name extends keyof VoiceEvents>(
    name: Name,
    event: VoiceEvents[Name],
    to = [...this.listeners],
  ): void {
    for (const entry of to.filter((each) => each.name === name)) {
      const deliver = (): unknown => this.listeners.has(entry) && entry.listener(event as never)
      this.core.events.later(`a voice '${name}' listener`, deliver)
    }
  }
}
