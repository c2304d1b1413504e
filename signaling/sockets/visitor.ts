import type { IncomingHttpHeaders } from 'node:http'
import type { Refusal, ServerMessage } from '../../protocol/signaling.js'
import type { ConnectionId, JoinEvent } from '../rooms/state.js'

/** How a try at a room ended: with the room's answer, which the node has been sent, or with none. */
export type Outcome = Extract<ServerMessage, { type: 'welcome' | 'refused' }> | { type: 'passed' | 'gone' }

/** A try's outcome, or a refusal that the node has yet to be sent. */
export type Verdict = Outcome | { type: 'barred'; refusal: Refusal }

/** A socket whose node has asked to join. */
export interface Visitor {
  readonly connection: ConnectionId
  readonly address: string
  readonly headers: IncomingHttpHeaders
  readonly isGone: boolean
  try(join: JoinEvent): Promise<Outcome>
  onGone(listener: () => void): void
}

export function barred(code: Refusal['code'], message: string): Verdict {
  return { type: 'barred', refusal: { code, message } }
}
