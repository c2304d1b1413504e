// reckon-mesh/voice. It imports nothing of three.js, so it works with the user's own copy, or with none.
import { checkBoolean, checkFunction, checkProperties, invalid } from '../api/check.js'
import { ReckonError } from '../api/error.js'
import type { Room } from '../api/room.js'
import type { Core } from '../core.js'
import { coreOf } from '../core-of.js'
import type { Voice, VoiceOptions } from './types.js'
import { checkStream, VoiceHandle } from './voice.js'

export { placeVoice, placeVoices } from './place.js'
export type {
  AudioListenerLike,
  MicrophoneState,
  PlaceVoiceOptions,
  PlaceVoicesOptions,
  Voice,
  VoiceEvents,
  VoiceOptions,
  VoicePeer,
  VoiceState,
  VoiceStats,
} from './types.js'

const voices = new WeakMap<Core, VoiceHandle>()

/**
 * Joins a room's voice chat, in a browser. This node then hears each player that has joined with a microphone, now
 * or later. Their sound plays by itself, unless you place it or listen for `stream`.
 */
export function joinVoice(room: Pick<Room, 'id' | 'leave'>, options: VoiceOptions = {}): Voice {
  const core = coreOf(room)
  if (typeof Audio === 'undefined')
    throw new ReckonError('missing-dependency', 'joinVoice needs a page in a browser, to play sound in')
  checkProperties('the options', options, {
    stream: checkStream,
    muted: checkBoolean,
    spectators: checkBoolean,
    sendTo: checkFunction,
  })
  if (core.mesh.hasLeft)
    throw new ReckonError('left', 'cannot join the voice of a room that was left; join again')
  if (voices.get(core)?.hasLeft === false)
    throw invalid('room', 'one whose voice chat this node has not joined yet, or has left', room)
  const voice = new VoiceHandle(core, options)
  voices.set(core, voice)
  return voice
}
