import { MAX_PLAYER_ID_LENGTH, type PlayerId } from '../../protocol/players.js'
import type { NodeId } from '../../protocol/signaling.js'
import { checkBoolean, checkFunction, invalid, oneOf, text } from '../api/check.js'
import type { Peer } from '../api/peer.js'
import type { Core } from '../core.js'
import { AudioCall } from './audio-call.js'
import { Autoplay } from './autoplay.js'
import { Chat, type Member } from './chat.js'
import { MAX_CALLS } from './earshot.js'
import type { CallEvents, End } from './line.js'
import { OwnMicrophone } from './microphone.js'
import { RemoteVoice } from './remote-voice.js'
import type { MicrophoneState, Voice, VoiceEvents, VoiceOptions, VoicePeer, VoiceStats } from './types.js'

const LEVEL_INTERVAL_MS = 50
const checkEventName = oneOf(['stream', 'change', 'leave', 'microphone'])

export function checkStream(name: string, value: unknown): void {
  if (!(value instanceof MediaStream) || value.getAudioTracks().length === 0)
    throw invalid(name, 'a MediaStream with an audio track, as from getUserMedia({ audio: true })', value)
}

/** Plays one peer's sound in place of its audio element. */
export interface Output {
  readonly peerId: NodeId
  /** How far the voice is from the ears, or `Infinity` if it is out of earshot. */
  hearingDistance(): number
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
  microphone: MicrophoneState = 'none'
  private readonly chat: Chat<AudioCall>
  private readonly remotes = new Map<NodeId, RemoteVoice>()
  private readonly listeners = new Set<{ name: keyof VoiceEvents; listener(event: never): void }>()
  private readonly total = { sent: 0, received: 0 }
  private readonly mutedPlayers = new Set<PlayerId>()
  private readonly removeService: () => void
  private own: OwnMicrophone | undefined
  private filter: Voice['sendTo']
  private isPlacedOnly = false
  private isMuted: boolean
  private levelTimer: ReturnType<typeof setInterval> | undefined

  constructor(
    readonly core: Core,
    options: VoiceOptions,
  ) {
    this.chat = new Chat(core.mesh, {
      random: core.platform.random,
      openCall: (end, events) => this.openCall(end, events),
      admits: (peer) => peer.role !== 'spectator' || options.spectators === true,
      speaksTo: (peer) => this.speaksTo(peer),
      hearingDistance: (peer) => this.hearingDistance(peer),
      crowded: () =>
        core.events.warnOnce(`a voice is sent to ${MAX_CALLS} peers at most, and more want this one`),
      changed: (member) => this.refresh(member),
      left: ({ peer }) => this.remove(peer.id),
      roomLeft: () => this.leave(),
    })
    this.isMuted = options.muted ?? false
    this.filter = options.sendTo
    this.stream = options.stream
    this.removeService = core.mesh.add(this.chat)
  }

  get stream(): MediaStream | undefined {
    return this.own?.stream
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

  get sendTo(): Voice['sendTo'] {
    return this.filter
  }

  set sendTo(filter: Voice['sendTo']) {
    if (filter !== undefined) checkFunction('sendTo', filter)
    this.filter = filter
    this.chat.reviewSoon()
  }

  get placedOnly(): boolean {
    return this.isPlacedOnly
  }

  set placedOnly(placedOnly: boolean) {
    checkBoolean('placedOnly', placedOnly)
    this.isPlacedOnly = placedOnly
    this.route()
  }

  mute(id: PlayerId, muted = true): void {
    text(1, MAX_PLAYER_ID_LENGTH)('playerId', id)
    checkBoolean('muted', muted)
    // A node's id is the key of `peers`, so it is an easy thing to pass.
    const playerId = this.core.mesh.players.playerOf(id)
    if (muted) this.mutedPlayers.add(playerId)
    else this.mutedPlayers.delete(playerId)
    this.chat.reviewSoon()
    this.core.events.after(() => this.refreshAll())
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
      this.applyMicrophone()
      for (const output of this.outputs) output.close()
      this.autoplay.close()
    })
  }

  /** Gives each peer's sound to its outputs, or else to the app's listeners, or else to its own element. */
  route(): void {
    this.chat.reviewSoon()
    const placed = new Set<NodeId>()
    for (const output of this.outputs) {
      placed.add(output.peerId)
      output.play(this.peers.get(output.peerId)?.stream)
    }
    const appPlays = this.hasListener('stream')
    for (const [peerId, remote] of this.remotes)
      remote.setAudible(!appPlays && !this.isPlacedOnly && !placed.has(peerId))
  }

  private speaksTo(peer: Peer): boolean {
    const { filter } = this
    let isAllowed = filter === undefined
    if (filter)
      this.core.events.call("the voice's sendTo", () => {
        const answer: unknown = filter(peer)
        if (answer instanceof Promise)
          throw invalid('sendTo', 'a function that answers at once, and not async', filter)
        isAllowed = Boolean(answer)
      })
    return isAllowed
  }

  private hearingDistance({ id, playerId }: Peer): number {
    if (this.mutedPlayers.has(playerId)) return Infinity
    const distances = [...this.outputs].flatMap((output) =>
      output.peerId === id ? output.hearingDistance() : [],
    )
    if (this.hasListener('stream') || (distances.length === 0 && !this.isPlacedOnly)) return 0
    return Math.min(...distances)
  }

  private holdMicrophone(stream: MediaStream | undefined): void {
    this.own?.close()
    const [track] = stream?.getAudioTracks() ?? []
    this.own = stream && track && new OwnMicrophone(stream, track, this.autoplay)
  }

  private applyMicrophone(): void {
    const { own } = this
    const state = own ? (this.isMuted ? 'muted' : own.state) : 'none'
    this.core.events.after(() => {
      if (state !== this.microphone) this.emit('microphone', state)
      if (state !== this.microphone && state === 'ended' && !this.hasListener('microphone'))
        this.core.events.warnOnce(
          "the microphone has ended; listen for the voice's 'microphone' event, and set a new stream",
        )
      this.microphone = state
      this.speaking = state === 'live' && own?.hearsSpeech(this.core.mesh.localNow()) === true
      // A dead microphone keeps its calls, so that the next one is heard at once.
      this.chat.setMicrophone(state === 'live' || state === 'none' ? state : 'muted')
      this.refreshAll()
      this.watchLevels()
    })
  }

  private openCall(end: End, callEvents: CallEvents): AudioCall {
    const { platform, mesh, events } = this.core
    const { iceServers } = mesh.membership
    const config = platform.iceConfig?.(iceServers) ?? { iceServers }
    const run = (job: () => void): void => events.after(job)
    return new AudioCall({ end, config, total: this.total, run }, callEvents)
  }

  private refresh(member: Member<AudioCall>): void {
    const { peer } = member
    member.outgoing.call?.send(
      member.isSentTo && this.microphone === 'live' ? (this.own?.track ?? null) : null,
    )
    const known = this.remotes.get(peer.id)
    const remote = known ?? new RemoteVoice(peer, this.autoplay)
    const { shown } = remote
    const oldStream = shown.stream
    if (!remote.refresh(member, this.mutedPlayers.has(peer.playerId), this.core.mesh.localNow()) && known)
      return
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
    if (
      (this.own && !this.isMuted) ||
      [...this.peers.values()].some(({ stream, muted }) => stream && !muted)
    ) {
      this.levelTimer ??= setInterval(() => this.applyMicrophone(), LEVEL_INTERVAL_MS)
      return
    }
    clearInterval(this.levelTimer)
    this.levelTimer = undefined
  }

  private refreshAll(): void {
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
