import { MAX_TOKEN_LENGTH } from '../../protocol/signaling.js'
import { ReckonError } from '../api/error.js'
import type { Platform } from '../mesh/platform.js'

/**
 * Asks for a token each time that the socket opens, before the core is told, and puts it in the join that follows.
 * After a failure nothing is sent, so the server closes the socket in time, and the next one asks again.
 */
export function withFreshToken(
  platform: Platform,
  ask: () => unknown,
  onError: (error: ReckonError) => void,
): Platform {
  return {
    ...platform,
    connect(events) {
      let token: string | undefined
      /** Counts the sockets that have ended, so that a slow answer is not used for a later one. */
      let ended = 0
      const socket = platform.connect({
        message: events.message,
        down(reason) {
          ended += 1
          events.down(reason)
        },
        async open() {
          const endedBefore = ended
          const answer = await askChecked(ask)
          if (ended !== endedBefore) return
          if (answer instanceof ReckonError) return onError(answer)
          token = answer
          events.open()
        },
      })
      return {
        send: (message) => socket.send(message.type === 'join' ? { ...message, token } : message),
        close() {
          ended += 1
          socket.close()
        },
      }
    },
  }
}

/** It never quotes the answer, which may be a secret. */
async function askChecked(ask: () => unknown): Promise<string | undefined | ReckonError> {
  try {
    const token = await ask()
    if (token === undefined || (typeof token === 'string' && token.length <= MAX_TOKEN_LENGTH)) return token
    return new ReckonError(
      'invalid-argument',
      `the token function must give a string of up to ${MAX_TOKEN_LENGTH} characters`,
    )
  } catch (cause) {
    return new ReckonError(
      'handler-threw',
      `the token function threw: ${(cause as Error)?.message ?? cause}`,
      { cause },
    )
  }
}
