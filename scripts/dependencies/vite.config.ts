import { readFileSync } from 'node:fs'
import { defineConfig, parseSync, Visitor } from 'vite'

/** What simple-peer requires from Node, cut down to what it uses when packets bypass its stream. */
const STAND_INS: Record<string, string> = {
  'readable-stream': readFileSync(new URL('stream.cjs', import.meta.url), 'utf8'),
  'queue-microtask': 'module.exports = (task) => queueMicrotask(task)',
  debug: 'module.exports = () => () => {}',
  // Only for the label of a channel, which a negotiated channel never sends.
  randombytes: "module.exports = () => 'state'",
  buffer: 'module.exports = {}',
}
const PREFIX = '\0stand-in:'

/** A bundler keeps every method of a class. `unreached` ones go, and calls of `needless` ones go with them. */
const METHODS: Record<string, { unreached: string; needless?: string }> = {
  // We use its handshake. Packets, tracks and statistics go straight to the connection.
  'simple-peer/index.js': {
    unreached: `address send addStream addTrack replaceTrack removeTrack removeStream getStats
      _read _write _onFinish _onInterval`,
    needless: '_debug _maybeReady _onChannelBufferedAmountLow',
  },
  // We use no acknowledgement, retry or catch-all listener, and reconnect by ourselves.
  'socket.io-client/build/esm/socket.js': {
    unreached: `emitWithAck _registerAckCallback _addToQueue onAny prependAny offAny listenersAny
      onAnyOutgoing prependAnyOutgoing offAnyOutgoing listenersAnyOutgoing`,
    needless: '_drainQueue _clearAcks notifyOutgoingListeners',
  },
  'socket.io-client/build/esm/manager.js': { unreached: 'reconnect onreconnect' },
  // A WebSocket is upgraded to nothing.
  'engine.io-client/build/esm/socket.js': { unreached: '_probe' },
}
const TRANSPORTS = 'engine.io-client/build/esm/transports/index.js'
const WEBSOCKET_ALONE = `import { WS } from './websocket.js'
export const transports = { websocket: WS }`

function trim(code: string, id: string): string | undefined {
  const path = id.split('/node_modules/').at(-1) ?? ''
  if (path === TRANSPORTS) return WEBSOCKET_ALONE
  const methods = METHODS[path]
  if (!methods) return undefined
  const needless = methods.needless?.split(' ') ?? []
  const missing = new Set([...methods.unreached.split(/\s+/), ...needless])
  let trimmed = code
  // Blanked, so that the places of the others hold.
  const blank = ({ start, end }: { start: number; end: number }, text = ''): void => {
    trimmed = trimmed.slice(0, start) + text.padEnd(end - start) + trimmed.slice(end)
  }
  new Visitor({
    'MethodDefinition:exit'(method) {
      if (method.key.type === 'Identifier' && missing.delete(method.key.name)) blank(method)
    },
    CallExpression(call) {
      const { callee } = call
      const name =
        callee.type === 'MemberExpression' && callee.property.type === 'Identifier' && callee.property.name
      if (name && needless.includes(name)) blank(call, 'void 0')
    },
  }).visit(parseSync(id, code).program)
  if (missing.size > 0) throw new Error(`${path} has no method ${[...missing].join(' or ')} any more`)
  return trimmed
}

/** Builds simple-peer and socket.io-client for browsers, without the parts that the library never runs. */
export default defineConfig({
  plugins: [
    {
      name: 'trim',
      enforce: 'pre',
      resolveId: (name) => (name in STAND_INS ? PREFIX + name : undefined),
      load: (id) => (id.startsWith(PREFIX) ? STAND_INS[id.slice(PREFIX.length)] : undefined),
      transform: trim,
    },
  ],
  build: {
    lib: {
      entry: {
        'simple-peer': 'node_modules/simple-peer/index.js',
        'socket.io-client': 'scripts/dependencies/socket.io-client.js',
      },
      formats: ['es'],
    },
    outDir: 'dist/peer/runtime',
    emptyOutDir: false,
    minify: false,
    license: { fileName: 'licenses.md' },
  },
})
