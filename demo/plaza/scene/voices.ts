import type { Entity } from 'reckon-mesh'
import { placeVoice, type Voice } from 'reckon-mesh/voice'
import { AudioListener } from 'three'
import type { Plaza } from '../game/plaza.js'

/** A bird across the square is quieter, but can still be understood. */
const FULL_VOLUME_WITHIN_M = 6
/** The ears are a little towards the camera, so that a bird which passes close by does not leap from ear to ear. */
const EARS_BEHIND_M = 2

/** Has each voice come from its bird. The ears go with the visitor's bird, but face north as the camera does. */
export function placeVoices({ room, world, character }: Plaza, voice: Voice): void {
  const placed = new WeakSet<Entity>()
  // Made only once somebody talks, since it starts the browser's audio thread.
  let listener: AudioListener | undefined
  room.on('update', () => {
    for (const bird of world.others) {
      if (placed.has(bird) || !voice.peers.get(bird.ownerId)?.stream) continue
      listener ??= new AudioListener()
      placeVoice(voice, bird, listener, { fullVolumeWithin: FULL_VOLUME_WITHIN_M })
      placed.add(bird)
    }
    // A context that has not started would keep every move that it is told of.
    if (listener?.context.state !== 'running') return
    listener.position.copy(character.entity.position).z += EARS_BEHIND_M
    listener.updateMatrixWorld()
  })
}
