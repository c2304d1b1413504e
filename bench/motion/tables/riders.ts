// Attachment and channels. These play scenes of their own, since a trace has neither parents nor channels.
import type { Entity, Room, RoomOptions, SpawnOptions, Vec3 } from '../../../peer/exports.js'
import { createQuaternion, rotate } from '../../../peer/motion/quaternion.js'
import { add, createVector, distance } from '../../../peer/motion/vector.js'
import { createSimulation } from '../../../sim/index.js'
import { FRAME_MS } from '../../../sim/traces/resample.js'
import { short, table, whole } from '../../page.js'
import { cm, type Table } from './layout.js'

const SEEDS = [1, 2, 3, 4, 5]
const SECONDS = 60
const SEAT = { x: 0.437, y: 0.912, z: -1.283 }
const WALKING_M_PER_S = 1.5

interface Drawing {
  room?: RoomOptions
  /** Of the rider or the avatar. A vehicle stays a `vehicle`. */
  entity?: Pick<SpawnOptions, 'preset'>
}

const DRAWINGS: Record<string, Drawing> = {
  Predicted: {},
  '`drawDelayMs: 250`': { room: { drawDelayMs: 250 } },
  '`character`': { entity: { preset: 'character' } },
}

/** Nodes on the `typical` link, and a way to play frames: `move` comes before every node's `update`, and `look` after. */
function stage(count: number, seed: number, { room }: Drawing) {
  const sim = createSimulation({ link: 'typical', seed })
  const rooms = Array.from({ length: count }, () => sim.join(room)) as [Room, Room, ...Room[]]
  sim.run(4000)
  const startMs = sim.now
  const play = (seconds: number, move: (t: number) => void, look?: (t: number) => void): void => {
    for (let frame = Math.round((1000 * seconds) / FRAME_MS); frame > 0; frame--) {
      sim.run(FRAME_MS)
      const t = (sim.now - startMs) / 1000
      move(t)
      for (const each of rooms) each.update()
      look?.(t)
    }
  }
  return { rooms, play }
}

function on(room: Room, { id }: Entity): Entity {
  const entity = room.owned.get(id) ?? room.replicas.get(id)
  if (!entity) throw new Error(`${id} has not reached ${room.id}`)
  return entity
}

function circling(radius: number, t: number): Pick<Required<SpawnOptions>, 'position' | 'orientation'> {
  return {
    position: { x: radius * Math.cos(t / 2), y: 0, z: -radius * Math.sin(t / 2) },
    orientation: createQuaternion({ x: 0, y: Math.sin(t / 4), z: 0, w: Math.cos(t / 4) }),
  }
}

/** A rider in another node's car, which circles at 20 m/s, on the screens of both and of a third. */
function seated(seed: number, drawing: Drawing): { worstM: number; otherPdus: number } {
  const { rooms, play } = stage(3, seed, drawing)
  const car = rooms[0].spawn(circling(40, 0))
  const drive = (t: number): void => car.move(circling(40, t))
  play(2, drive)
  const rider = rooms[1].spawn({ parent: on(rooms[1], car), position: SEAT, ...drawing.entity })
  const ride = (t: number): void => {
    drive(t)
    rider.move({ position: SEAT })
  }
  play(2, ride)
  const result = { worstM: 0, otherPdus: 0 }
  rooms[1].on('pdu', ({ cause }) => {
    if (cause && cause !== 'heartbeat') result.otherPdus += 1
  })
  play(SECONDS, ride, () => {
    for (const room of rooms) {
      const { position, orientation } = on(room, car)
      const seat = add(createVector(), position, rotate(createVector(), SEAT, orientation))
      result.worstM = Math.max(result.worstM, distance(on(room, rider).position, seat))
    }
  })
  return result
}

/** A walker steps on and off a platform that moves with it, so that its own motion is the same in every frame. */
function largestStepM(seed: number, drawing: Drawing): number {
  const { rooms, play } = stage(3, seed, drawing)
  const stride = { x: (WALKING_M_PER_S * FRAME_MS) / 1000, y: 0, z: 0 }
  const platform = rooms[0].spawn({ position: createVector() })
  const walker = rooms[1].spawn({ position: { x: 0, y: 0, z: 1 }, ...drawing.entity })
  const walk = (t: number): void => {
    platform.move({ position: { x: WALKING_M_PER_S * t, y: 0, z: 0 } })
    const position = createVector(walker.localPosition)
    walker.move({ position: walker.parent ? position : add(position, position, stride) })
  }
  play(2, walk)
  const expected = rooms.map((room) => add(createVector(), on(room, walker).position, stride))
  let worstM = 0
  for (let change = 0; change < SECONDS / 1.5; change++) {
    if (walker.parent) walker.detach()
    else walker.attach(on(rooms[1], platform))
    play(1.5, walk, () => {
      for (const [index, room] of rooms.entries()) {
        const [{ position }, next] = [on(room, walker), expected[index] as Vec3]
        worstM = Math.max(worstM, distance(position, next))
        add(next, position, stride)
      }
    })
  }
  return worstM
}

/** An avatar circles at 2.5 m/s, with a pitch and a weight at thresholds of 0.05. */
function aiming(seed: number, drawing: Drawing): { bytesPerS: number; meanError: number } {
  const { rooms, play } = stage(2, seed, drawing)
  const waves = (t: number) => ({ pitch: 0.6 * Math.sin(2 * t), weight: 0.5 + 0.5 * Math.sin(t) })
  const sample = (t: number) => ({ ...circling(5, t), channels: waves(t) })
  const channelThresholds = { pitch: 0.05, weight: 0.05 }
  const avatar = rooms[0].spawn({ ...sample(0), channelThresholds, ...drawing.entity })
  const move = (t: number): void => avatar.move(sample(t))
  play(2, move)
  const before = rooms[0].stats().sentWireBytes
  const sums = { pitch: 0, weight: 0 }
  play(SECONDS, move, (t) => {
    const { channels, delayMs } = on(rooms[1], avatar)
    const truth = waves(t - delayMs / 1000)
    for (const name of ['pitch', 'weight'] as const)
      sums[name] += Math.abs(Number(channels[name]) - truth[name])
  })
  return {
    bytesPerS: (rooms[0].stats().sentWireBytes - before) / SECONDS,
    meanError: (Math.max(sums.pitch, sums.weight) * FRAME_MS) / 1000 / SECONDS,
  }
}

/** A walker's channel steps whenever it jumps to another lane, which is a moment that shows on the replica's path. */
function stepGapFrames(seed: number, drawing: Drawing): number {
  const { rooms, play } = stage(2, seed, drawing)
  const sample = (t: number) => {
    const lane = Math.floor(t / 0.7) % 2
    return { position: { x: WALKING_M_PER_S * t, y: 0, z: 50 * lane }, channels: { isFar: lane === 1 } }
  }
  const walker = rooms[0].spawn({ ...sample(0), ...drawing.entity })
  const move = (t: number): void => walker.move(sample(t))
  play(2, move)
  let [frames, most] = [0, 0]
  play(SECONDS, move, () => {
    const { channels, position } = on(rooms[1], walker)
    frames = channels.isFar === position.z > 25 ? 0 : frames + 1
    most = Math.max(most, frames)
  })
  return most
}

function column(drawing: Drawing): string[] {
  const over = <Result>(scene: (seed: number, drawing: Drawing) => Result): Result[] =>
    SEEDS.map((seed) => scene(seed, drawing))
  const [rides, aims] = [over(seated), over(aiming)]
  return [
    `${cm(Math.max(...rides.map(({ worstM }) => worstM)))} cm`,
    whole(Math.max(...rides.map(({ otherPdus }) => otherPdus))),
    `${cm(Math.max(...over(largestStepM)))} cm`,
    `${whole(Math.max(...aims.map(({ bytesPerS }) => bytesPerS)))} B/s`,
    short(Math.max(...aims.map(({ meanError }) => meanError))),
    whole(Math.max(...over(stepGapFrames))),
  ]
}

const ROWS = [
  "A rider's greatest distance from its seat at 20 m/s, on three screens",
  'Its PDUs besides heartbeats',
  'Attaching and detaching at 1.5 m/s: the largest step beyond its own motion',
  'A circling avatar with a pitch of 0.6 sin 2t and a weight of 0.5 + 0.5 sin t, at thresholds of 0.05: wire bytes to a peer',
  'The mean error of the worse of the two, at the time drawn',
  'The most frames between a stepped channel and the jump that it was set with',
]

export const riders: Table = {
  caption: `On the \`typical\` link. Each figure is the worst of ${SEEDS.length} seeds of ${SECONDS} s.`,
  covers: () => true,
  render() {
    const columns = Object.values(DRAWINGS).map(column)
    const rows = ROWS.map((title, row) => [title, ...columns.map((cells) => cells[row] ?? '')])
    return table(['', ...Object.keys(DRAWINGS)], rows)
  },
}
