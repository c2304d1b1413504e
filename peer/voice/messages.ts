import * as z from 'zod/mini'

/** A browser's description of one audio track is a few thousand characters. */
const MAX_SDP_LENGTH = 16_384
const MAX_CANDIDATE_LENGTH = 512
const MAX_MID_LENGTH = 32

/** Anything more would let a peer start video decoders here, or any number of audio ones. */
function isOneAudioTrack(sdp: string): boolean {
  return (
    sdp
      .match(/^m=\S*/gm)
      ?.sort()
      .join() === 'm=application,m=audio'
  )
}

const signalSchema = z.union([
  z.object({
    type: z.literal(['offer', 'answer']),
    sdp: z.string().check(z.maxLength(MAX_SDP_LENGTH), z.refine(isOneAudioTrack)),
  }),
  z.object({
    type: z.literal('candidate'),
    candidate: z.object({
      candidate: z.string().check(z.maxLength(MAX_CANDIDATE_LENGTH)),
      sdpMid: z.optional(z.nullable(z.string().check(z.maxLength(MAX_MID_LENGTH)))),
      sdpMLineIndex: z.optional(z.nullable(z.literal([0, 1]))),
    }),
  }),
])

export const messageSchema = z.union([
  z.object({
    /** A `hello` is a `status` that asks for one in return. */
    type: z.literal(['hello', 'status']),
    /** Drawn anew by each `joinVoice`, so that a return is noticed even if the goodbye before it was lost. */
    visit: z.uint32(),
    /** `none` also if the sender keeps its voice from the receiver. */
    microphone: z.literal(['none', 'muted', 'live']),
    /** Whether the sender has a call to the receiver, or is dialling one. */
    isCalling: z.boolean(),
    /** Whether the sender wants the receiver's voice. */
    isListening: z.boolean(),
  }),
  z.object({
    /** Which end of the call has sent this step of its handshake. */
    type: z.literal(['speaker', 'listener']),
    call: z.uint32(),
    signal: signalSchema,
  }),
  z.object({ type: z.literal('goodbye') }),
])

export type Message = z.infer<typeof messageSchema>
export type Status = Omit<Extract<Message, { visit: number }>, 'type' | 'visit'>
export type Microphone = Status['microphone']
