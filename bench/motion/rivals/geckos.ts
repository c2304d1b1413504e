import { SnapshotInterpolation, type Types } from '@geckos.io/snapshot-interpolation'
import { BufferSchema, int16, Model, string8, uint8, uint64 } from '@geckos.io/typed-array-buffer-schema'
import type { Vec3 } from '../../../protocol/geometry.js'
import { FRAMES_PER_S, type Frames } from '../../../sim/traces/resample.js'
import { FRAMES_PER_SNAPSHOT, type Rival, reachOf } from './rival.js'

const INT16_REACH = 32_767

function createModel(): Model {
  const body = BufferSchema.schema('body', { id: uint8, x: int16, y: int16, z: int16 })
  const id = { type: string8, length: 6 }
  return new Model(BufferSchema.schema('snapshot', { id, time: uint64, state: { bodies: [body] } }))
}

/** geckos.io's snapshot interpolation at 20 Hz with its default buffer, and its int16 buffer schema. */
export function createGeckos(frames: Frames): Rival {
  const perMetre = INT16_REACH / reachOf(frames, 'positions')
  const [encoding, decoding] = [createModel(), createModel()]
  const client = new SnapshotInterpolation(FRAMES_PER_S / FRAMES_PER_SNAPSHOT)
  /** It draws nothing when its buffer runs dry, so the last position stays. */
  const drawn = new Map<number, Vec3>()
  const setClock = (nowMs: number): void => {
    SnapshotInterpolation.Now = () => Math.round(nowMs)
  }

  return {
    ordered: false,
    send(states, frame, sentMs) {
      if (frame % FRAMES_PER_SNAPSHOT !== 0 || states.length === 0) return []
      setClock(sentMs)
      const bodies = states.map(({ id, position: { x, y, z } }) => ({
        id: id % 256,
        x: Math.round(x * perMetre),
        y: Math.round(y * perMetre),
        z: Math.round(z * perMetre),
      }))
      const snapshot = SnapshotInterpolation.CreateSnapshot({ bodies } as unknown as Record<
        string,
        Types.State
      >)
      const buffer = encoding.toBuffer(snapshot)
      const deliver = (nowMs: number): void => {
        setClock(nowMs)
        client.snapshot.add(decoding.fromBuffer(buffer) as Types.Snapshot)
      }
      return [{ payloadBytes: buffer.byteLength, deliver }]
    },
    draw(nowMs) {
      setClock(nowMs)
      for (const { id, x, y, z } of client.calcInterpolation('x y z', 'bodies')?.state ?? []) {
        drawn.set(Number(id), { x: Number(x) / perMetre, y: Number(y) / perMetre, z: Number(z) / perMetre })
      }
      return (id) => drawn.get(id % 256)
    },
  }
}
