import { methods, type Rules } from './trim.js'

/**
 * We open one WebSocket to the main namespace, with the options in peer/runtime/socket.ts. We use no acknowledgement,
 * retry, recovery or catch-all listener, and reconnect by ourselves.
 */
export const SOCKET_IO: Rules = {
  files: /^(socket\.io-(client|parser)|engine\.io-(client|parser)|@socket\.io\/component-emitter)\//,
  modules: {
    'socket.io-client/build/esm/index.js': "export { Manager } from './manager.js'",
    'engine.io-client/build/esm/index.js': `export { Socket } from './socket.js'
      export { installTimerFunctions } from './util.js'
      export { nextTick } from './globals.js'`,
    'esm/transports/index.js': `import { WS } from './websocket.js'
      export const transports = { websocket: WS }`,
    'esm/globals.js': `export const nextTick = (run) => Promise.resolve().then(run)
      export const globalThisShim = globalThis
      export const defaultBinaryType = 'arraybuffer'
      export function createCookieJar() {}`,
    'esm/contrib/parseuri.js': `export function parse(uri) {
      const { protocol, hostname, port } = new URL(uri)
      return { protocol: protocol.slice(0, -1), host: hostname.replace(/[[\\]]/g, ''), port }
    }`,
    // As it is, but in today's JavaScript, and with only the ways in which it is called.
    'component-emitter/lib/esm/index.js': `export class Emitter {
      _callbacks = Object.create(null)
      on(name, listener) { (this._callbacks[name] ??= []).push(listener); return this }
      once(name, listener) { const once = () => { this.off(name, once); listener() }; this.on(name, once) }
      off(name, listener) {
        if (name) this._callbacks[name] = this._callbacks[name]?.filter((each) => listener && each !== listener)
        else this._callbacks = Object.create(null)
      }
      removeAllListeners(name) { this.off(name) }
      emitReserved(name, ...values) { for (const listener of [...(this._callbacks[name] ?? [])]) listener(...values) }
    }`,
    'esm/contrib/backo2.js': 'export function Backoff() {}',
    'esm/contrib/base64-arraybuffer.js': 'export function decode() {}',
    'esm/contrib/parseqs.js': `export const encode = (query) => String(new URLSearchParams(query))
      export function decode() {}`,
  },
  known: [
    // Every browser that has WebRTC.
    [
      /withNativeArrayBuffer|supportsBinary|this\.supportsBinary|typeof ArrayBuffer\.isView === "function"/,
      'true',
    ],
    [/withNativeBlob|withNativeFile|isReactNative|obj\.base64|type === "b"/, 'false'],
    [/Number\.isInteger \|\|[\s\S]*/, 'Number.isInteger'],
    ['globalThis.WebSocket || globalThis.MozWebSocket', 'globalThis.WebSocket'],
    ['mapBinary(encodedPacket, binaryType)', 'encodedPacket'],
    // Options that we never give.
    [
      /(this\._?)?opts\.(useNativeTimers|forceBase64|protocols|extraHeaders|autoUnref|timestampRequests|host|transportImplementations)/,
      'undefined',
    ],
    [
      /(this\._?)?opts\.(closeOnBeforeunload|withCredentials|rememberUpgrade|upgrade|tryAllTransports|retries|auth)/,
      'undefined',
    ],
    [
      /this\.(auth|_pid|_anyListeners|upgrading|_beforeunloadEventListener|flags\.volatile|_reconnection)|parsedUri\.query/,
      'undefined',
    ],
    [
      /this\.io\["_reconnecting"\]|uri && "object" === typeof uri|typeof this\.opts\.query === "string"/,
      'false',
    ],
    [
      /\(\(_a = opts\.transports\) === null[\s\S]*=== "function"|"function" === typeof (data|options|args\[args\.length - 1\])/,
      'false',
    ],
    [/this\.transports\.length === 0|null != (packet|obj)\.id|obj\.nsp && "\/" !== obj\.nsp/, 'false'],
    [/RESERVED_EVENTS\.hasOwnProperty\(ev\)|typeof opts === "function"/, 'false'],
    ['packet.data && packet.data.sid', 'true'],
    [/Object\.freeze\(\{\s+connect: 1[\s\S]*/, 'undefined'],
    ['this._getWritablePackets()', 'this.writeBuffer'],
    ['this.opts.transportOptions[name]', 'undefined'],
    [/opts\.transports\s+\? \[\.\.\.opts\.transports\][\s\S]*/, 'opts.transports'],
    [/isReactNative\s+\? \{\}[\s\S]*/, 'undefined'],
    ['opts.parser || parser', 'opts.parser'],
    ['super.emit.apply(this, args)', 'this.emitReserved(...args)'],
    [/typeof location !== "undefined"|null == opts\.timeout/, 'false'],
    [
      /null != opts\.secure|this\.(opts\.addTrailingSlash|(io\.)?_autoConnect)|false !== this\._timeout/,
      'true',
    ],
    [/this\.(replacer|opts\.(reviver|query))/, 'undefined'],
    ['this._timeout', 'this.opts.timeout'],
  ],
  dead: [
    ...methods(`emitWithAck _registerAckCallback _addToQueue _drainQueue _clearAcks ack onack onAny prependAny offAny listenersAny
      onAnyOutgoing prependAnyOutgoing offAnyOutgoing listenersAnyOutgoing notifyOutgoingListeners compress volatile
      disconnected reconnect onreconnect maybeReconnectOnOpen reconnection reconnectionAttempts reconnectionDelay
      reconnectionDelayMax randomizationFactor _probe _filterUpgrades _getWritablePackets pause`),
    /this\.(_drainQueue|_clearAcks|onack|notifyOutgoingListeners|maybeReconnectOnOpen|reconnection\w*|randomizationFactor)\(/,
    /this\.(backoff|_upgrades|_maxPayload|_queue|_queueSeq|ids|acks|_pid|recovered|_opts|skipReconnect|_reconnecting|supportsBinary)\b/,
    /packet\.options\b|options(\.compress)? = (options \|\||false !==)|const isTransportWritable =/,
    /Socket\.(priorWebsocketSuccess|protocol) =/,
    /(const|let) (withNative\w+|isReactNative|NATIVE_\w+|waitForUpgrade|cleanupAndClose) =/,
    /this\.emitReserved\("(heartbeat|handshake|packetCreate|pong|ping|message|flush)"/,
    /this\.(flags|replacer|_autoConnect) =|this\.timeout\(|opts\.path = opts|if \(fn\)\s+this\.once\("flush"/,
    /(send\((\.\.\.args|msg, options, fn)\)|timeout\(\w+\)|connect\(fn\)|get name\(\)) \{/,
    /(close|disconnect)\(\) \{\s+return this\.(disconnect|_close)\(\)/,
    /(addTrailingSlash|reviver):|path: "\/engine/,
    /(agent|withCredentials|upgrade|timestampParam|rememberUpgrade|rejectUnauthorized|perMessageDeflate|transportOptions|closeOnBeforeunload):/,
  ],
  internal: `emitReserved _callbacks writeBuffer setTimeoutFn clearTimeoutFn _onClose reconstructor subs nsps _readyState
    _prevBufferLen _pingInterval _pingTimeout _pingTimeoutTime _pingTimeoutTimer _resetPingTimeout _hasPingExpired _sendPacket
    _doClose _onError _onDrain _onPacket _open _offlineEventListener _transportsByName createTransport setTransport onHandshake
    onOpen onClose onError onData onPacket doOpen doClose doWrite createUri createSocket addEventListeners _hostname _port _query
    encodeAsString encodeAsBinary decodeString tryParse isPayloadValid takeBinaryData finishedReconstruction reconPack attachments
    maxAttachments maxPayloadElements maxBinaryDepth receiveBuffer sendBuffer subEvents _sendConnectPacket onpacket onevent
    emitEvent onconnect emitBuffered ondisconnect ondata ondecoded onping cleanup _packet _close
    removeAllListeners encoder decoder`,
}
