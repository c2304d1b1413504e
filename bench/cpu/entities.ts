import { getHeapStatistics } from 'node:v8'
import type { Entity } from '../../peer/api/entity.js'
import type { MotionSample, Predictor } from '../../peer/api/motion.js'
import type { Room } from '../../peer/api/room.js'
import { createQuaternion, setQuaternion } from '../../peer/motion/quaternion.js'
import { createVector } from '../../peer/motion/vector.js'
import type { Vec3 } from '../../protocol/geometry.js'
import { type EntityFrames, FRAME_MS, FRAMES_PER_S, vectorAt } from '../../sim/traces/resample.js'
import { synthesize } from '../motion/synthetic.js'
import { type CreateSimulation, median, timed } from './measure.js'

const COURSES = 200
const STAGGER_FRAMES = 7
const WARM_UP_FRAMES = 180
const MEASURED_FRAMES = 120

export interface Workload {
  entities: number
  peers: number
  oriented?: boolean
  predictor?: Predictor
  /** How many numeric channels each entity has, all of which change in every frame. */
  channels?: number
}

/** Medians over the frames. */
export interface Cost {
  /** Every `move`, the send rule, and encoding the packets for every peer. */
  sendMs: number
  /** Delivering those packets and decoding them, on all peers together. */
  receiveMs: number
  updateMs: number
  updateBytes: number
}

/** Karts at the default thresholds, each at a different point of one of many courses. */
class Fleet {
  private readonly courses: EntityFrames[]
  private readonly samples: (MotionSample & { velocity: Vec3; channels?: Record<string, number> })[]
  private readonly channelNames: string[]
  private readonly entities: Entity[]

  constructor(room: Room, { entities: count, oriented, channels = 0 }: Workload) {
    this.channelNames = Array.from({ length: channels }, (_, index) => `joint${index}`)
    const frames = WARM_UP_FRAMES + MEASURED_FRAMES + STAGGER_FRAMES * Math.ceil(count / COURSES)
    this.courses = synthesize('kart', COURSES, frames / FRAMES_PER_S + 1).entities
    this.samples = Array.from({ length: count }, () => ({
      position: createVector(),
      velocity: createVector(),
      orientation: oriented ? createQuaternion() : undefined,
      timeMs: undefined,
      ...(channels > 0 && { channels: Object.fromEntries(this.channelNames.map((name) => [name, 0.5])) }),
    }))
    this.drive(0, room.localTime())
    this.entities = this.samples.map((sample) => room.spawn(sample))
  }

  /** The game's own work, which is not timed. */
  drive(frame: number, timeMs: number): void {
    this.samples.forEach((sample, index) => {
      const { position, velocity, orientation } = sample
      const course = this.courses[index % COURSES]
      const at = frame + STAGGER_FRAMES * Math.floor(index / COURSES)
      vectorAt(position, course?.positions ?? [], at)
      vectorAt(velocity, course?.velocities ?? [], at)
      sample.timeMs = timeMs
      for (const [joint, name] of this.channelNames.entries()) {
        if (sample.channels) sample.channels[name] = Math.sin((at / FRAMES_PER_S) * (1 + joint / 16) + index)
      }
      const half = Math.atan2(-velocity.z, velocity.x) / 2
      if (orientation) setQuaternion(orientation, 0, Math.sin(half), 0, Math.cos(half))
    })
  }

  move(): void {
    this.samples.forEach((sample, index) => void this.entities[index]?.move(sample))
  }
}

/** What the heap grows by, less what asking for it costs. */
function allocated(work: () => void): number {
  const first = getHeapStatistics().used_heap_size
  const second = getHeapStatistics().used_heap_size
  work()
  return getHeapStatistics().used_heap_size - second - (second - first)
}

export function measureCost(createSimulation: CreateSimulation, workload: Workload): Cost {
  const sim = createSimulation({ link: 'clean', clocks: 'perfect' })
  const owner = sim.join({ predictor: workload.predictor })
  const viewer = sim.join()
  for (let peer = 1; peer < workload.peers; peer++) sim.join()
  sim.run(3000)
  const fleet = new Fleet(owner, workload)
  const frames: Cost[] = []
  for (let frame = 1; frame <= WARM_UP_FRAMES + MEASURED_FRAMES; frame++) {
    const receiveMs = timed(() => sim.run(FRAME_MS))
    fleet.drive(frame, sim.now)
    const sendMs = timed(() => {
      fleet.move()
      sim.run(0)
    })
    const updateMs = timed(() => viewer.update(sim.now))
    frames.push({ sendMs, receiveMs, updateMs, updateBytes: allocated(() => viewer.update(sim.now)) })
  }
  if (viewer.replicas.size !== workload.entities) throw new Error('not every replica arrived')
  const middle = (name: keyof Cost): number => median(frames.slice(WARM_UP_FRAMES).map((cost) => cost[name]))
  return {
    sendMs: middle('sendMs'),
    receiveMs: middle('receiveMs'),
    updateMs: middle('updateMs'),
    updateBytes: middle('updateBytes'),
  }
}
