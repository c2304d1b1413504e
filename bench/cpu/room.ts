import { createVector } from '../../peer/motion/vector.js'
import { FRAME_MS, FRAMES_PER_S, vectorAt } from '../../sim/traces/resample.js'
import { synthesize } from '../motion/synthetic.js'
import { type CreateSimulation, median, timed } from './measure.js'

const FORMING_MS = 15_000
/** A small room is played for longer, so that its code is as well compiled as a large one's. */
const NODE_SECONDS = 512

/** One node's processor time in a second, with one avatar a node. It includes the node's share of the simulator. */
export function measureRoom(createSimulation: CreateSimulation, size: number): number {
  const sim = createSimulation({ link: 'typical', maxRoomSize: size })
  const seconds = NODE_SECONDS / size
  const nodes = synthesize('avatar', size, seconds + 1).entities.map((course) => {
    const room = sim.join()
    return { room, course, avatar: room.spawn({ position: vectorAt(createVector(), course.positions, 0) }) }
  })
  sim.run(FORMING_MS)
  const sample = { position: createVector(), velocity: createVector() }
  const playSecond = (second: number): void => {
    for (let frame = second * FRAMES_PER_S; frame < (second + 1) * FRAMES_PER_S; frame++) {
      for (const { room, course, avatar } of nodes) {
        vectorAt(sample.position, course.positions, frame)
        vectorAt(sample.velocity, course.velocities, frame)
        avatar.move(sample)
        room.update()
      }
      sim.run(FRAME_MS)
    }
  }
  const times = Array.from({ length: seconds }, (_, second) => timed(() => playSecond(second)))
  if (nodes.some(({ room }) => room.replicas.size !== size - 1)) throw new Error('not every replica arrived')
  return median(times.slice(seconds / 2)) / size
}
