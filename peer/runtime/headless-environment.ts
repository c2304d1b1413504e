// Apart from `joinRoom`, whose declarations must not lead to simple-peer's types: a user does not have those.
import { createPlainTimer } from './alarm.js'
import { createTaskClock } from './frame-time.js'
import { loadNodeWebRtc } from './node-webrtc.js'
import type { Environment } from './real-platform.js'

export async function headlessEnvironment(): Promise<Environment> {
  return {
    pageUrl: undefined,
    webRtc: await loadNodeWebRtc(),
    countsWireBytes: false,
    timers: [createPlainTimer()],
    frameTime: createTaskClock(),
  }
}
