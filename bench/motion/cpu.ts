import { getHeapStatistics } from 'node:v8'
import type { MotionSample } from '../../peer/api/motion.js'
import type { Room } from '../../peer/api/room.js'
import { createPose } from '../../peer/motion/pose.js'
import { setQuaternion } from '../../peer/motion/quaternion.js'
import { createSimulation } from '../../sim/simulation.js'
import { FRAME_MS, vectorAt } from '../../sim/traces/resample.js'
import { synthesize } from './synthetic.js'

const COURSES = 200
const WARM_UP_FRAMES = 180
const MEASURED_FRAMES = 120

export interface Workload {
  entities: number
  peers: number
  oriented: boolean
}

/** Medians over the frames. */
export interface Cost {
  /** Every `move`, the send rule, and encoding the packets for every peer. */
  sendMs: number
  updateMs: number
  updateBytes: number
}

/** Karts at the default thresholds, each at a different point of one of many courses. */
function createFleet(
  room: Room,
  { entities: count, oriented }: Workload,
): (frame: number, timeMs: number) => void {
  const laps = Math.ceil(count / COURSES)
  const courses = synthesize('kart', COURSES, (WARM_UP_FRAMES + MEASURED_FRAMES + 7 * laps) / 60 + 1).entities
  const { position, velocity, orientation } = createPose()
  const sample: MotionSample = {
    position,
    velocity,
    orientation: oriented ? orientation : undefined,
    timeMs: undefined,
  }
  function read(index: number, frame: number): MotionSample {
    const course = courses[index % COURSES]
    const at = frame + 7 * Math.floor(index / COURSES)
    vectorAt(position, course?.positions ?? [], at)
    vectorAt(velocity, course?.velocities ?? [], at)
    // Half the heading's angle, without trigonometry that would be timed as ours.
    if (oriented)
      setQuaternion(orientation, 0, -velocity.z, 0, Math.sqrt(velocity.x ** 2 + velocity.z ** 2) + velocity.x)
    return sample
  }
  const entities = Array.from({ length: count }, (_, index) => room.spawn(read(index, 0)))
  return (frame, timeMs) => {
    sample.timeMs = timeMs
    for (let index = 0; index < count; index++) entities[index]?.move(read(index, frame))
  }
}

function median(values: number[]): number {
  return values.sort((a, b) => a - b)[values.length >> 1] ?? Number.NaN
}

/** Processor time, which other programs on the machine disturb less than they do the wall clock. */
function timed(work: () => void): number {
  const start = process.cpuUsage()
  work()
  const { user, system } = process.cpuUsage(start)
  return (user + system) / 1000
}

/** What the heap grows by, less what asking for it costs. */
function allocated(work: () => void): number {
  const first = getHeapStatistics().used_heap_size
  const second = getHeapStatistics().used_heap_size
  work()
  return getHeapStatistics().used_heap_size - second - (second - first)
}

export function measureCost(workload: Workload): Cost {
  const sim = createSimulation({ link: 'clean', clocks: 'perfect' })
  const owner = sim.join()
  const viewer = sim.join()
  for (let peer = 1; peer < workload.peers; peer++) sim.join()
  sim.run(3000)
  const move = createFleet(owner, workload)
  const frames: Cost[] = []
  for (let frame = 1; frame <= WARM_UP_FRAMES + MEASURED_FRAMES; frame++) {
    sim.run(FRAME_MS)
    const sendMs = timed(() => {
      move(frame, sim.now)
      sim.run(0)
    })
    const updateMs = timed(() => viewer.update(sim.now))
    frames.push({ sendMs, updateMs, updateBytes: allocated(() => viewer.update(sim.now)) })
  }
  if (viewer.replicas.size !== workload.entities) throw new Error('not every replica arrived')
  const middle = (name: keyof Cost): number => median(frames.slice(WARM_UP_FRAMES).map((cost) => cost[name]))
  return { sendMs: middle('sendMs'), updateMs: middle('updateMs'), updateBytes: middle('updateBytes') }
}
