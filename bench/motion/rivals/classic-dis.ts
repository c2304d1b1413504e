import { PredictedPlayback } from '../../../peer/entities/receive/predicted-playback.js'
import { createMotionState, createPose } from '../../../peer/motion/pose.js'
import { predict } from '../../../peer/motion/shadow.js'
import { createVector, distance, scale, subtract } from '../../../peer/motion/vector.js'
import type { Vec3 } from '../../../protocol/geometry.js'
import type { Pdu } from '../../../protocol/pdu.js'
import { FRAMES_PER_S } from '../../../sim/traces/resample.js'
import type { Message, Rival } from './rival.js'

const PDU_BYTES = 144
const PDUS_PER_PACKET = 7
const HEARTBEAT_MS = 5000
const DRAW = {
  metre: 1,
  adaptsBlend: false,
  smoother: 'cubic',
  blendMs: 100,
  drawDelayMs: 0,
  phaseLagMs: 0,
  inertiaMs: 0,
} as const
const UNROUNDED = { positionExponent: 0, horizonExponent: 0, angleExponent: 0, teleports: 0, key: false }

/** Second-order dead reckoning on the true rates, with no repair. It is given bundling, and our own blends. */
export function createClassicDis(threshold: number): Rival {
  const sent = new Map<number, Pdu>()
  const velocities = new Map<number, Vec3>()
  const playbacks = new Map<number, PredictedPlayback>()
  const shadow = createPose()

  function bundle(pdus: [number, Pdu][]): Message {
    const deliver = (nowMs: number): void => {
      for (const [id, pdu] of pdus) {
        if (playbacks.has(id)) playbacks.get(id)?.receive(pdu, nowMs)
        else playbacks.set(id, new PredictedPlayback(DRAW, pdu, nowMs))
      }
    }
    return { payloadBytes: pdus.length * PDU_BYTES, deliver }
  }

  return {
    ordered: false,
    send(states, _frame, timeMs) {
      const due: [number, Pdu][] = []
      for (const { id, position, velocity } of states) {
        const acceleration = subtract(createVector(), velocity, velocities.get(id) ?? velocity)
        scale(acceleration, acceleration, FRAMES_PER_S)
        velocities.set(id, velocity)
        const last = sent.get(id)
        const isFresh = last && timeMs - last.timeMs < HEARTBEAT_MS
        if (isFresh && distance(predict(last, timeMs, shadow).position, position) <= threshold) continue
        const pdu: Pdu = {
          ...createMotionState(),
          ...UNROUNDED,
          predictor: 4,
          timeMs,
          position,
          velocity,
          acceleration,
        }
        sent.set(id, pdu)
        due.push([id, pdu])
      }
      const messages: Message[] = []
      while (due.length > 0) messages.push(bundle(due.splice(0, PDUS_PER_PACKET)))
      return messages
    },
    draw: (nowMs) => (id) => {
      const playback = playbacks.get(id)
      playback?.update(nowMs)
      return playback?.drawn.position
    },
  }
}
