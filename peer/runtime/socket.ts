import { Manager } from 'socket.io-client'
import { SIGNALING_EVENT } from '../../protocol/signaling.js'
import type { Socket, SocketEvents } from '../mesh/platform.js'

const FIRST_RETRY_MS = 125
const LONGEST_RETRY_MS = 2000
const CONNECT_TIMEOUT_MS = 10_000

/** `Platform.connect` over socket.io. WebSocket only, so servers behind a balancer need no sticky sessions. */
export function openSocket(endpoint: URL, events: SocketEvents): Socket {
  const socket = new Manager(endpoint.origin, {
    path: endpoint.pathname,
    transports: ['websocket'],
    timeout: CONNECT_TIMEOUT_MS,
    // socket.io's own reconnection gives up when the server is the one that closes.
    reconnection: false,
  }).socket('/')
  let retryMs = FIRST_RETRY_MS
  let retry: ReturnType<typeof setTimeout> | undefined
  let openedMs = Infinity

  function retryLater(reason: string): void {
    // A server that accepts and closes at once must not be asked ever faster.
    if (performance.now() - openedMs > LONGEST_RETRY_MS) retryMs = FIRST_RETRY_MS
    openedMs = Infinity
    socket.sendBuffer = []
    clearTimeout(retry)
    // Spread out, so that a restarted server does not meet all its nodes in one instant.
    retry = setTimeout(() => socket.connect(), retryMs * (0.5 + Math.random() / 2))
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS)
    events.down(reason)
  }

  socket.on('connect', () => {
    openedMs = performance.now()
    events.open()
  })
  socket.on('connect_error', (error) => retryLater(`no WebSocket at ${endpoint} (${causeOf(error)})`))
  socket.on('disconnect', (reason) => retryLater(`the connection to ${endpoint} closed (${reason})`))
  socket.on(SIGNALING_EVENT, (message: unknown) => events.message(withPlainPayload(message)))

  return {
    send(message) {
      if (socket.connected) socket.emit(SIGNALING_EVENT, message)
    },
    close() {
      clearTimeout(retry)
      socket.off()
      socket.disconnect()
    },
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
