import { createSimulation, type SimulationOptions } from '../../../sim/simulation.js'
import { skewedClock } from '../../../sim/testing/clocks.js'
import type { Entity, SpawnOptions } from '../../api/entity.js'
import type { RoomOptions } from '../../api/options.js'

export const FRAME_MS = 1000 / 60

export const vec = (x = 0, y = 0, z = 0) => ({ x, y, z })
export const yaw = (degrees: number) => {
  const half = (degrees * Math.PI) / 360
  return { x: 0, y: Math.sin(half), z: 0, w: Math.cos(half) }
}
export const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z)
export const degreesApart = (a, b) =>
  (360 / Math.PI) * Math.acos(Math.min(1, Math.abs(a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)))

/** Two linked nodes with perfect clocks: one owns an entity, the other draws it. */
export function createScene(spawn: SpawnOptions, room: RoomOptions = {}, world: SimulationOptions = {}) {
  const sim = createSimulation({ link: { delayMs: 50 }, clocks: 'perfect', ...world })
  const owner = sim.join({ ...room, clock: skewedClock(0) })
  const viewer = sim.join({ ...room, clock: skewedClock(1) })
  sim.run(5000)
  const startMs = sim.now
  const entity = owner.spawn(spawn)
  const pdus: { seconds: number; cause: string | undefined }[] = []
  const now = () => (sim.now - startMs) / 1000
  owner.on('pdu', ({ cause }) => pdus.push({ seconds: now(), cause }))

  /** Calls `move` and then `look` once a frame, each with the seconds since the spawn. */
  function play(
    seconds: number,
    move?: (t: number) => void,
    look?: (replica: Entity, t: number) => void,
    frameMs = FRAME_MS,
  ) {
    for (let frame = Math.round((seconds * 1000) / frameMs); frame > 0; frame--) {
      sim.run(frameMs)
      move?.(now())
      sim.run(0)
      viewer.update()
      const replica = viewer.replicas.get(entity.id)
      if (replica) look?.(replica, now())
    }
  }
  const replica = () => viewer.replicas.get(entity.id) as Entity
  const pdusAfter = (seconds: number) => pdus.filter((pdu) => pdu.seconds > seconds)
  return { sim, owner, viewer, entity, replica, play, now, startMs, pdusAfter }
}
