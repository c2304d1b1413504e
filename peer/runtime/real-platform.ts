import type { IceServer } from '../../protocol/signaling.js'
import type { IceConfig, Platform } from '../mesh/platform.js'
import { Alarm, type Timer } from './alarm.js'
import type { WebRtc } from './channel-peer.js'
import { WebRtcConnection } from './connection.js'
import type { JoinOptions } from './join-options.js'
import { signalingUrls } from './server-url.js'
import { openSocket } from './socket.js'

const SECRET_BYTES = 16

/** What differs between a browser and Node. */
export interface Environment {
  pageUrl: string | undefined
  webRtc: WebRtc | undefined
  countsWireBytes: boolean
  timers: Timer[]
  frameTime(): number
  maxConnections?: number
}

/** The platform for one membership of a room. It calls `onEnd` when the core closes its socket. */
export function createRealPlatform(
  environment: Environment,
  { url, iceServers, iceTransportPolicy = 'all' }: JoinOptions,
  onEnd: () => void,
): Platform {
  const { pageUrl, webRtc, countsWireBytes, timers, frameTime } = environment
  const endpoints = signalingUrls(url, pageUrl)
  const alarm = new Alarm(timers)
  // Always given, even when empty: simple-peer's default is to ask public STUN servers.
  const iceConfig = (offered: IceServer[]): IceConfig => ({
    iceServers: [...(iceServers ?? offered)],
    iceTransportPolicy,
  })
  return {
    iceConfig,
    maxConnections: environment.maxConnections,
    now: () => performance.now(),
    frameTime,
    random: Math.random,
    createSecret,
    setAlarm: (atMs, callback) => alarm.set(atMs, callback),
    close: () => alarm.close(),
    connect(events) {
      const socket = openSocket(endpoints, events)
      return {
        send: socket.send,
        close() {
          socket.close()
          onEnd()
        },
      }
    },
    dial(request, events) {
      const config = iceConfig(request.iceServers)
      return new WebRtcConnection({ webRtc, config, initiator: request.initiator, countsWireBytes }, events)
    },
  }
}

/** `getRandomValues` is the only part of Web Crypto that a page on plain HTTP has. */
function createSecret(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(SECRET_BYTES))
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')
}
