import type { NodeId } from '../../protocol/signaling.js'
import { checkEntity, checkProperties, invalid, positive } from '../api/check.js'
import type { Entity } from '../api/entity.js'
import type { AudioListenerLike, PlaceVoiceOptions, Voice } from './types.js'
import { type Output, VoiceHandle } from './voice.js'

const FULL_VOLUME_WITHIN_M = 3

/** An entity, whatever its kind. */
type PlacedEntity = Pick<Entity, 'id' | 'ownerId' | 'position' | 'present'>

/**
 * Has the voice of an entity's owner come from that entity, as heard by a three.js `AudioListener`. It moves with
 * each `room.update`, and may be called before the owner has a microphone. It lasts until the entity despawns or
 * the returned function is called.
 */
export function placeVoice(
  voice: Voice,
  entity: PlacedEntity,
  listener: AudioListenerLike,
  options: PlaceVoiceOptions = {},
): () => void {
  if (!(voice instanceof VoiceHandle)) throw invalid('voice', 'what joinVoice returned', voice)
  checkEntity('entity', entity)
  if (typeof listener?.getInput !== 'function')
    throw invalid('listener', 'a three.js AudioListener', listener)
  checkProperties('the options', options, {
    object: (name, value) => {
      if (!(value as PlaceVoiceOptions['object'])?.matrixWorld)
        throw invalid(name, 'a three.js Object3D', value)
    },
    fullVolumeWithin: positive('units of length'),
  })
  // The despawn that would end it may already have been.
  if (voice.hasLeft || !entity.present) return () => {}
  const placement = new Placement(voice, entity, listener, options)
  return () => placement.close()
}

/** One voice, through a panner that follows its entity. */
class Placement implements Output {
  peerId: NodeId
  private isPresent: boolean
  private readonly panner: PannerNode
  private readonly cleanUps: (() => void)[]
  private source: MediaStreamAudioSourceNode | undefined

  constructor(
    private readonly voice: VoiceHandle,
    private readonly entity: PlacedEntity,
    private readonly listener: AudioListenerLike,
    private readonly options: PlaceVoiceOptions,
  ) {
    const room = voice.core.room()
    const refDistance = options.fullVolumeWithin ?? FULL_VOLUME_WITHIN_M * room.unitsPerMetre
    this.peerId = entity.ownerId
    this.isPresent = entity.present
    this.panner = new PannerNode(listener.context, { panningModel: 'HRTF', refDistance })
    this.panner.connect(listener.getInput())
    this.cleanUps = [
      voice.autoplay.run(listener.context),
      room.on('update', () => this.follow()),
      room.on('despawn', (gone) => gone.id === entity.id && this.close()),
    ]
    this.follow()
    voice.outputs.add(this)
    voice.route()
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

  private follow(): void {
    const { entity, panner } = this
    const matrix = this.options.object?.matrixWorld.elements
    setParam(panner.positionX, matrix?.[12] ?? entity.position.x)
    setParam(panner.positionY, matrix?.[13] ?? entity.position.y)
    setParam(panner.positionZ, matrix?.[14] ?? entity.position.z)
    // No despawn is reported for this node's own entities, nor for one beyond the visibility radius.
    if (!entity.present && !this.voice.core.mesh.hasPeer(entity.ownerId)) this.close()
    if (entity.ownerId === this.peerId && entity.present === this.isPresent) return
    this.peerId = entity.ownerId
    this.isPresent = entity.present
    this.voice.route()
  }
}

/** Web Audio throws on a number that does not fit 32 bits, and a peer chooses its own position. */
function setParam(param: AudioParam, value: number): void {
  const rounded = Math.fround(value)
  if (Number.isFinite(rounded) && rounded !== param.value) param.value = rounded
}
