// A replay starts from nothing and sends only motion. A running game does neither, and both change what it sends.
import type { Room } from '../../peer/api/room.js'
import { coreOf } from '../../peer/core-of.js'
import { Topic, type Urgency } from '../../peer/mesh/service.js'

/** The `auto` predictor learns for about this long, in which regular motion can get cheaper by a quarter. */
export const TAUGHT_S = 40

/** One message to one peer. */
export interface SentMessage {
  timeS: number
  bytes: number
  urgency: Urgency | 'unreliable'
  /** Whether links were sending spare copies then, as a direct one does until it has proved clean. */
  hadSpares: boolean
}

/** What a node sent besides motion. It repeats before and after its own seconds. */
export interface MessageLoop {
  /** In seconds of the trace. The messages' times count from here. */
  fromS: number
  periodS: number
  /** By time. */
  messages: SentMessage[]
}

/** The game in the middle of which a trace is replayed. */
export interface Backdrop {
  /** How long the motion has been going on. The trace stands in for that time too, which is not counted. */
  taughtS: number
  /** PDUs ride in the packets of these, so their cost cannot be added afterwards. */
  loop?: MessageLoop
}

/** Sends a room's peers the loop's messages of a stretch of time, as zeros that nobody reads. */
export function sendMessages(room: Room, loop: MessageLoop, fromS: number, toS: number): void {
  const { messages, periodS } = loop
  const countBefore = (timeS: number): number => {
    const laps = Math.floor((timeS - loop.fromS) / periodS)
    return laps * messages.length + firstFrom(messages, timeS - loop.fromS - laps * periodS)
  }
  const { mesh } = coreOf(room)
  for (let count = countBefore(fromS), end = countBefore(toS); count < end; count++) {
    const { bytes = 0, urgency } = messages.at(count % messages.length) ?? {}
    const zeros = new Uint8Array(bytes)
    // A user's message gains a byte on its way.
    if (urgency === 'unreliable') room.send(zeros.subarray(1), { reliable: false })
    else for (const peerId of room.peers.keys()) mesh.send(peerId, Topic.inspector, zeros, urgency)
  }
}

/** A replay's link is always new, so it must be kept from the copies that a relayed or a proven link does without. */
export function withSpares(loop: MessageLoop, has: (message: SentMessage) => boolean): MessageLoop {
  const messages = loop.messages.map((message) =>
    message.urgency === 'unreliable' || has(message) ? message : { ...message, urgency: 'low' as const },
  )
  return { ...loop, messages }
}

function firstFrom(messages: SentMessage[], timeS: number): number {
  let [low, high] = [0, messages.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if ((messages[middle]?.timeS ?? timeS) < timeS) low = middle + 1
    else high = middle
  }
  return low
}
