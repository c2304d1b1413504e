import { Decoder, Encoder, schema, t } from '@colyseus/schema'
import { Predict } from '@colyseus/sdk'
import type { Frames } from '../../../sim/traces/resample.js'
import { FRAMES_PER_SNAPSHOT, type Rival, reachOf } from './rival.js'

type Moving = Record<'x' | 'y' | 'z' | 'vx' | 'vy' | 'vz', number>

function step(state: Moving, seconds: number): void {
  state.x += state.vx * seconds
  state.y += state.vy * seconds
  state.z += state.vz * seconds
}

/** Sixteen bits are fewer bytes, but over a large map they are coarse, so each motion is played with both. */
export const COLYSEUS_ENCODINGS = ['16 bits', 'float32'] as const

/** Colyseus's schema patches at 20 Hz, drawn by its SDK's `reckon` mode with a perfect clock. */
export function createColyseus(frames: Frames, encoding: (typeof COLYSEUS_ENCODINGS)[number]): Rival {
  const [far, fast] = [reachOf(frames, 'positions'), reachOf(frames, 'velocities')]
  const within = (reach: number) =>
    encoding === 'float32' ? t.float32() : t.quantized({ min: -reach, max: reach })
  const fields = {
    x: within(far),
    y: within(far),
    z: within(far),
    vx: within(fast),
    vy: within(fast),
    vz: within(fast),
  }
  const Body = schema(fields, 'Body')
  const World = schema({ bodies: t.map(Body) }, 'World')

  const server = new World()
  const client = new World()
  const encoder = new Encoder(server)
  const decoder = new Decoder(client)
  let clientMs = 0
  let patchMs = 0
  const now = (): number => clientMs
  const zero = (): number => 0
  const clock = {
    now,
    serverNow: now,
    lastServerTime: () => patchMs,
    rtt: zero,
    smoothedRtt: zero,
    jitter: zero,
    sample() {},
  }
  const predict = Predict.get(decoder, { mode: 'reckon', step, clock })
  predict.attachAll('bodies', { mode: 'reckon', fields: ['x', 'y', 'z'] })

  return {
    ordered: true,
    send(states, frame, sentMs) {
      if (frame % FRAMES_PER_SNAPSHOT !== 0) return []
      const live = new Set(states.map(({ id }) => String(id)))
      for (const key of [...server.bodies.keys()]) if (!live.has(key)) server.bodies.delete(key)
      for (const { id, position, velocity } of states) {
        const body = server.bodies.get(String(id)) ?? new Body()
        Object.assign(body, position, { vx: velocity.x, vy: velocity.y, vz: velocity.z })
        if (!server.bodies.has(String(id))) server.bodies.set(String(id), body)
      }
      const patch = Uint8Array.from(encoder.encode())
      encoder.discardChanges()
      const deliver = (): void => {
        patchMs = sentMs
        decoder.decode(patch)
      }
      // Colyseus sends nothing when nothing has changed. Its first byte names the message.
      return patch.length > 0 ? [{ payloadBytes: 1 + patch.length, deliver }] : []
    },
    draw(nowMs) {
      clientMs = nowMs
      predict.tick(nowMs)
      return (id) => {
        const body = client.bodies.get(String(id))
        return (
          body && { x: predict.value(body, 'x'), y: predict.value(body, 'y'), z: predict.value(body, 'z') }
        )
      }
    },
  }
}
