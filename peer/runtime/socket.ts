import { type Socket as IoSocket, Manager } from 'socket.io-client'
import { SIGNALING_EVENT } from '../../protocol/signaling.js'
import { SOCKET_PARSER } from '../../protocol/socket-parser.js'
import type { Socket, SocketEvents } from '../mesh/platform.js'

const FIRST_RETRY_MS = 125
const LONGEST_RETRY_MS = 2000
const CONNECT_TIMEOUT_MS = 10_000
/** Some servers, such as Vite's, leave a WebSocket at a wrong path unanswered. At first they get this long. */
const FIRST_LOOK_MS = 2000

/**
 * `Platform.connect` over socket.io. It tries the endpoints in turn, and keeps to the first that answers.
 * Every attempt is a new socket: socket.io's own reconnection gives up when the server is the one that closes,
 * and sends stale messages after an outage.
 */
export function openSocket(endpoints: readonly URL[], events: SocketEvents): Socket {
  let candidates = endpoints
  let socket: IoSocket | undefined
  let retryMs = FIRST_RETRY_MS
  let retry: ReturnType<typeof setTimeout> | undefined

  function attempt([endpoint, ...others]: readonly URL[]): void {
    if (!endpoint) return
    const isFirstLook = others.length > 0 && retry === undefined
    const timeout = isFirstLook ? FIRST_LOOK_MS : CONNECT_TIMEOUT_MS
    // WebSocket only, so that servers behind a balancer need no sticky sessions.
    // Browsers get a socket.io-client with no other options than these: see scripts/trim.
    const options = { path: endpoint.pathname, transports: ['websocket'], parser: SOCKET_PARSER, timeout }
    socket = new Manager(endpoint.origin, { ...options, reconnection: false }).socket('/')
    let openedMs = 0
    socket.on('connect', () => {
      candidates = [endpoint]
      openedMs = performance.now()
      events.open()
    })
    socket.on('connect_error', (error) => {
      close()
      if (others.length > 0) attempt(others)
      else retryLater(`no WebSocket at ${candidates.join(' or ')} (${causeOf(error)})`)
    })
    socket.on('disconnect', (reason) => {
      close()
      // A server that accepts and closes at once must not be asked ever faster.
      if (performance.now() - openedMs > LONGEST_RETRY_MS) retryMs = FIRST_RETRY_MS
      retryLater(`the connection to ${endpoint} closed (${reason})`)
    })
    socket.on(SIGNALING_EVENT, (message: unknown) => events.message(withPlainPayload(message)))
  }

  function retryLater(reason: string): void {
    // Spread out, so that a restarted server does not meet all its nodes in one instant.
    retry = setTimeout(() => attempt(candidates), retryMs * (0.5 + Math.random() / 2))
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS)
    events.down(reason)
  }

  function close(): void {
    clearTimeout(retry)
    socket?.off()
    // A socket.io server drops a message that arrives together with a polite disconnect, such as our goodbye.
    if (socket?.connected) socket.io.engine.close()
    else socket?.disconnect()
    socket = undefined
  }

  attempt(candidates)
  return {
    send(message) {
      if (socket?.connected) socket.emit(SIGNALING_EVENT, message)
    },
    close,
  }
}

/** Node says why a WebSocket failed; browsers keep it from the page. */
function causeOf(error: Error & { description?: { message?: string; error?: { code?: string } } }): string {
  return error.description?.message || error.description?.error?.code || error.message
}

/** socket.io hands over bytes as an `ArrayBuffer` in browsers and as a `Buffer` in Node. */
function withPlainPayload(message: unknown): unknown {
  if (typeof message !== 'object' || message === null || !('payload' in message)) return message
  const { payload } = message
  const isBytes = payload instanceof ArrayBuffer || payload instanceof Uint8Array
  return isBytes ? { ...message, payload: new Uint8Array(payload) } : message
}
