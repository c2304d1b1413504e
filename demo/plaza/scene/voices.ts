import { placeVoices, type Voice } from 'reckon-mesh/voice'
import { AudioListener } from 'three'
import type { Plaza } from '../game/plaza.js'
import { CHARACTER_KIND } from '../game/world.js'

/** A bird across the square is quieter, but can still be understood. */
const FULL_VOLUME_WITHIN_M = 6
/** The ears are a little towards the camera, so that a bird which passes close by does not leap from ear to ear. */
const EARS_BEHIND_M = 2

/** Has each voice come from its bird. The ears go with the visitor's bird, but face north as the camera does. */
export function hearBirds({ room, character }: Plaza, voice: Voice): void {
  // Made only once somebody talks, since it starts the browser's audio thread.
  let listener: AudioListener | undefined
  room.on('update', () => {
    if (!listener && [...voice.peers.values()].some(({ muted }) => !muted)) {
      listener = new AudioListener()
      placeVoices(voice, listener, { kind: CHARACTER_KIND, fullVolumeWithin: FULL_VOLUME_WITHIN_M })
    }
    // A context that has not started would keep every move that it is told of.
    if (listener?.context.state !== 'running') return
    listener.position.copy(character.entity.position).z += EARS_BEHIND_M
    listener.updateMatrixWorld()
  })
}
