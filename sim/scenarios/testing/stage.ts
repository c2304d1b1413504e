import type { Entity, Room, Vec3 } from '../../../peer/exports.js'
import { distance } from '../../../peer/motion/vector.js'
import {
  createSimulation,
  type SimulatedRoomOptions,
  type Simulation,
  type SimulationOptions,
} from '../../index.js'
import { skewedClock } from '../../testing/clocks.js'

export const FRAME_MS = 1000 / 60
export const ORIGIN = { x: 0, y: 0, z: 0 }

export type Course = (seconds: number) => { position: Vec3; velocity: Vec3 }

export const circling =
  (radius = 10, rate = 1): Course =>
  (t) => ({
    position: { x: radius * Math.cos(rate * t), y: 0, z: radius * Math.sin(rate * t) },
    velocity: { x: -radius * rate * Math.sin(rate * t), y: 0, z: radius * rate * Math.cos(rate * t) },
  })

/** Unrelated waves, which no predictor follows for long. */
export const weaving =
  (phase = 0): Course =>
  (t) => ({
    position: {
      x: 6 * Math.sin(1.3 * t + phase) + Math.sin(4.1 * t),
      y: 0,
      z: 5 * Math.sin(2.3 * t + 2 * phase),
    },
    velocity: {
      x: 7.8 * Math.cos(1.3 * t + phase) + 4.1 * Math.cos(4.1 * t),
      y: 0,
      z: 11.5 * Math.cos(2.3 * t + 2 * phase),
    },
  })

/** Rooms that have had time to link up. */
export function stage(count: number, simulation: SimulationOptions = {}, options: SimulatedRoomOptions = {}) {
  const sim = createSimulation({ link: 'typical', ...simulation })
  const rooms = Array.from({ length: count }, (_, node) => sim.join({ clock: skewedClock(node), ...options }))
  sim.run(3000)
  return { sim, rooms: rooms as [Room, Room, Room, ...Room[]] }
}

/** Spawns an entity that follows a course on the room's ticker, until `stop`. */
export function drive(sim: Simulation, room: Room, course: Course) {
  const entity = room.spawn(course(sim.now / 1000))
  const stop = room.onStep(() => entity.move(course(sim.now / 1000)))
  return { entity, stop }
}

export function replicaOf(room: Room, entity: Entity): Entity {
  const replica = room.replicas.get(entity.id)
  if (!replica) throw new Error(`${room.id} has no replica of ${entity.id}`)
  return replica
}

/** The distance between what a room draws and a course, for each frame of a stretch of time. */
export function errorsOver(
  sim: Simulation,
  room: Room,
  entity: Entity,
  course: Course,
  ms: number,
): number[] {
  return Array.from({ length: Math.round(ms / FRAME_MS) }, () => {
    sim.run(FRAME_MS)
    room.update()
    return distance(replicaOf(room, entity).position, course(sim.now / 1000).position)
  })
}

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN
}

export function linksOf(room: Room): string[] {
  return [...room.peers.values()].map((peer) => peer.link)
}

/** The names of the events that a room reports from now on. */
export function logEvents(room: Room, ...names: Parameters<Room['on']>[0][]): string[] {
  const log: string[] = []
  for (const name of names) room.on(name, () => log.push(name))
  log.length = 0
  return log
}
