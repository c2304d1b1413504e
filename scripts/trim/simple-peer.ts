import { methods, type Rules } from './trim.js'

/** All that simple-peer uses of Node's streams, when packets bypass its own. */
const EMITTER = `class {
  listeners = {}
  on(name, listener) { (this.listeners[name] ??= []).push(listener) }
  emit(name, value) { for (const listener of this.listeners[name] ?? []) listener(value) }
}`

/** We use its handshake, with the options in peer/runtime/channel-peer.ts. Packets and tracks go straight to the connection. */
export const SIMPLE_PEER: Rules = {
  files: /^simple-peer\/index\.js$/,
  known: [
    ["require('readable-stream')", `{ Duplex: ${EMITTER} }`],
    [
      "require('err-code')",
      '(error, code) => Object.defineProperty(error, "code", { value: code, configurable: true })',
    ],
    // The label of a channel, which a negotiated channel never sends.
    [/opts\.initiator\s+\? opts\.channelName.*\s+: null/, '"state"'],
    ["(opts.wrtc && typeof opts.wrtc === 'object')\n      ? opts.wrtc\n      : getBrowserRTC()", 'opts.wrtc'],
    ['this.trickle', 'true'],
    ['opts.channelConfig || Peer.channelConfig', 'opts.channelConfig'],
    // There is one offer and one answer: no track is added through simple-peer, so nothing is negotiated again.
    [/data\.(renegotiate|transceiverRequest)|this\._(isNegotiating|batchedNegotiation)/, 'false'],
    ['this._firstNegotiation', 'true'],
    // Of an error's code we only ask whether it is about the connection.
    [/'ERR_(?!\w*CONNECTION)\w+'/, 'undefined'],
    ['this.channelNegotiated', 'true'],
    [/this\.(offer|answer)Options/, 'undefined'],
    [/Object\.assign\(\{\}, Peer\.config, opts\.config\)/, 'opts.config'],
  ],
  dead: [
    ...methods(`bufferSize connected address send addStream addTrack replaceTrack removeTrack removeStream getStats _read _write
      _onFinish _onInterval _debug _maybeReady _onChannelBufferedAmountLow _onChannelMessage _onChannelOpen _onTrack
      _startIceCompleteTimeout addTransceiver _requestMissingTransceivers _onSignalingStateChange`),
    /this\.(_isNegotiating|_(first|batched|queued)Negotiation|_pc\.onsignalingstatechange) =|const iceGatheringState =/,
    /if \(!this\.initiator\) this\._requestMissing|this\.emit\('signal', \{ \/\/ request initiator|this\.channelName = this/,
    /const (debug|getBrowserRTC|randombytes|queueMicrotask|\{ Buffer \}) = require/,
    /Peer\.(WEBRTC_SUPPORT|config|channelConfig) =/,
    /opts = Object\.assign/,
    /this\._(debug|maybeReady)\(/,
    /this\.(_id|channelNegotiated|(offer|answer)Options|sdpTransform|streams|trickle|allowHalfTrickle|iceCompleteTimeout|readable) =/,
    /this\.((remote|local)(Address|Family|Port)|_connected|_pcReady|_channelReady|_isReactNativeWebrtc|_iceComplete(Timer)?) =/,
    /this\._(sendersAwaitingStable|senderMap|remoteTracks|remoteStreams|chunk|cb|interval|onFinishBound)\b/,
    /this\.(_pc\.(ontrack|ondatachannel)|_channel\.(onmessage|onopen|onbufferedamountlow)) =/,
    /this\.(once\('finish'|emit\('(iceStateChange|negotiated|signalingStateChange)')/,
    /(offer|answer)\.sdp = this\.sdpTransform/,
    /clearInterval\(this\._interval/,
    /if \((!this\._wrtc|this\.streams|this\._onFinishBound|!this\._(read|writ)ableState\.\w+|!event\.channel)\)/,
    /if \((typeof data === 'string'|typeof this\._channel\.bufferedAmountLowThreshold|iceConnectionState === 'connected')/,
    /if \(!event\.candidate && !this\._iceComplete\)|if \(event\.candidate\) \{/,
  ],
  internal: `destroyed destroying _wrtc _pendingCandidates
    _closingInterval _onIceStateChange _onConnectionStateChange _onIceCandidate
    _setupData _needsNegotiation _addIceCandidate negotiate _destroy _createOffer _createAnswer
    _onChannelClose channelName`,
}
