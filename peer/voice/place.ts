import { MAX_KIND_LENGTH } from '../../protocol/limits.js'
import type { NodeId } from '../../protocol/signaling.js'
import { checkEntity, checkProperties, invalid, positive, text } from '../api/check.js'
import type { Entity, EntityId } from '../api/entity.js'
import { defaultEarshot, isWithinEarshot } from './earshot.js'
import type { AudioListenerLike, PlaceVoiceOptions, PlaceVoicesOptions, Voice } from './types.js'
import { type Output, VoiceHandle } from './voice.js'

const FULL_VOLUME_WITHIN_M = 3
const DISTANCE_CHECKS = {
  fullVolumeWithin: positive('units of length'),
  earshot: positive('units of length'),
}

/** An entity, whatever its kind. */
type PlacedEntity = Pick<Entity, 'id' | 'ownerId' | 'playerId' | 'position' | 'present'>

/**
 * Has each player's voice come from its entity, as heard by a three.js `AudioListener`, through spawns, changes of owner
 * and the visibility radius. A player with no such entity is silent. Returns a function that plays voices unplaced again.
 */
export function placeVoices(
  voice: Voice,
  listener: AudioListenerLike,
  options: PlaceVoicesOptions = {},
): () => void {
  checkPlacing(voice, listener)
  checkProperties('the options', options, { ...DISTANCE_CHECKS, kind: text(1, MAX_KIND_LENGTH) })
  if (voice.hasLeft) return () => {}
  const { kind, ...distances } = options
  const room = voice.core.room()
  const placed = new Map<EntityId, Placement>()
  const follow = (entity: Entity): void => {
    placed.get(entity.id)?.close()
    placed.delete(entity.id)
    const speaks = room.replicas.has(entity.id) && (kind === undefined || entity.kind === kind)
    if (speaks && !voice.hasLeft) placed.set(entity.id, new Placement(voice, entity, listener, distances))
  }
  voice.placedOnly = true
  const stops = (['spawn', 'enter', 'owner', 'exit', 'despawn'] as const).map((name) => room.on(name, follow))
  return () => {
    for (const stop of stops) stop()
    for (const placement of placed.values()) placement.close()
    voice.placedOnly = false
  }
}

/**
 * Has the voice of an entity's owner come from that entity, as heard by a three.js `AudioListener`. It moves with
 * each `room.update`, and may be called before the owner has a microphone. It lasts until the entity despawns or
 * the returned function is called. From now on a voice that is not placed is silent; see `voice.placedOnly`.
 */
export function placeVoice(
  voice: Voice,
  entity: PlacedEntity,
  listener: AudioListenerLike,
  options: PlaceVoiceOptions = {},
): () => void {
  checkPlacing(voice, listener)
  checkEntity('entity', entity)
  checkProperties('the options', options, {
    object: (name, value) => {
      if (!(value as PlaceVoiceOptions['object'])?.matrixWorld)
        throw invalid(name, 'a three.js Object3D', value)
    },
    ...DISTANCE_CHECKS,
  })
  voice.placedOnly = true
  // The despawn that would end it may already have been.
  if (voice.hasLeft || !entity.present) return () => {}
  const placement = new Placement(voice, entity, listener, options)
  return () => placement.close()
}

function checkPlacing(voice: Voice, listener: AudioListenerLike): asserts voice is VoiceHandle {
  if (!(voice instanceof VoiceHandle)) throw invalid('voice', 'what joinVoice returned', voice)
  if (typeof listener?.getInput !== 'function')
    throw invalid('listener', 'a three.js AudioListener', listener)
}

/** One voice, through a panner that follows its entity. */
class Placement implements Output {
  peerId: NodeId
  private isPresent: boolean
  private wasWithinEarshot = false
  private readonly panner: PannerNode
  private readonly cleanUps: (() => void)[]
  private source: MediaStreamAudioSourceNode | undefined

  constructor(
    private readonly voice: VoiceHandle,
    readonly entity: PlacedEntity,
    private readonly listener: AudioListenerLike,
    private readonly options: PlaceVoiceOptions,
  ) {
    const room = voice.core.room()
    const refDistance = options.fullVolumeWithin ?? FULL_VOLUME_WITHIN_M * room.unitsPerMetre
    this.peerId = entity.ownerId
    this.isPresent = this.speaks
    this.panner = new PannerNode(listener.context, { panningModel: 'HRTF', refDistance })
    this.panner.connect(listener.getInput())
    this.cleanUps = [
      voice.autoplay.run(listener.context),
      room.on('update', () => this.follow()),
      room.on('despawn', (gone) => gone.id === entity.id && this.close()),
    ]
    // An app that places at every `enter` would otherwise hear the voice twice.
    for (const other of voice.outputs)
      if (other instanceof Placement && other.entity === entity && other.listener === listener) other.close()
    this.follow()
    voice.outputs.add(this)
    voice.route()
  }

  hearingDistance(): number {
    const { panner, options, voice } = this
    if (!this.speaks) return Infinity
    const ears = this.listener.matrixWorld?.elements
    const distance = ears ? Math.hypot(...this.position.map((at, axis) => at - (ears[12 + axis] ?? 0))) : 0
    const earshot = options.earshot ?? defaultEarshot(voice.core.room().peers.size, panner.refDistance)
    this.wasWithinEarshot = isWithinEarshot(distance, earshot, this.wasWithinEarshot)
    return this.wasWithinEarshot ? distance : Infinity
  }

  play(stream: MediaStream | undefined): void {
    // An entity beyond the visibility radius has no known place, and is too far away to be heard.
    const heard = this.isPresent ? stream : undefined
    if (heard === this.source?.mediaStream) return
    this.source?.disconnect()
    this.source = heard && this.listener.context.createMediaStreamSource(heard)
    this.source?.connect(this.panner)
  }

  close(): void {
    if (!this.voice.outputs.delete(this)) return
    for (const cleanUp of this.cleanUps) cleanUp()
    this.play(undefined)
    this.panner.disconnect()
    this.voice.route()
  }

  /** An entity that waits for its player is not the mouth of whichever node keeps it meanwhile. */
  private get speaks(): boolean {
    const { present, ownerId, playerId } = this.entity
    return present && this.voice.core.mesh.players.playerOf(ownerId) === playerId
  }

  private get position(): [number, number, number] {
    const matrix = this.options.object?.matrixWorld.elements
    const { x, y, z } = this.entity.position
    return [matrix?.[12] ?? x, matrix?.[13] ?? y, matrix?.[14] ?? z]
  }

  private follow(): void {
    const { entity, panner } = this
    const [x, y, z] = this.position
    setParam(panner.positionX, x)
    setParam(panner.positionY, y)
    setParam(panner.positionZ, z)
    // No despawn is reported for this node's own entities, nor for one beyond the visibility radius.
    if (!entity.present && !this.voice.core.mesh.hasPeer(entity.ownerId)) this.close()
    if (entity.ownerId === this.peerId && this.speaks === this.isPresent) return
    this.peerId = entity.ownerId
    this.isPresent = this.speaks
    this.voice.route()
  }
}

/** Web Audio throws on a number that does not fit 32 bits, and a peer chooses its own position. */
function setParam(param: AudioParam, value: number): void {
  const rounded = Math.fround(value)
  if (Number.isFinite(rounded) && rounded !== param.value) param.value = rounded
}
