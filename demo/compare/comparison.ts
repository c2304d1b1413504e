import type { Entity, Predictor, Room, Smoother } from 'reckon-mesh'
import { createSimulation } from 'reckon-mesh/sim'
import { SMOOTHERS } from '../common/choices.js'
import { courseAt } from './course.js'
import { Path } from './path.js'

export const FRAME_MS = 1000 / 60

export interface Conditions {
  threshold: number
  predictor: Predictor
  blendMs: number
  delayMs: number
}

/** One node that draws the owner's entity with one smoother. */
export interface Receiver {
  readonly smoother: Smoother
  readonly room: Room
  readonly drawn: Path
  readonly pdus: Path
}

/**
 * One owner and a receiver for each smoother, all real nodes in the simulator. The links have no jitter and
 * no loss, so every receiver gets the same PDUs at the same moments.
 */
export class Comparison {
  readonly truth = new Path()
  readonly receivers: readonly Receiver[]
  timeS = 0
  private readonly simulation = createSimulation({
    seed: 1,
    clocks: 'perfect',
    link: { delayMs: 0, jitterMs: 0, loss: 0 },
  })
  private readonly owner: Room = this.simulation.join()
  private readonly entity: Entity = this.owner.spawn(courseAt(0))

  constructor(conditions: Conditions) {
    this.receivers = SMOOTHERS.map(([smoother]) => {
      const receiver = {
        smoother,
        room: this.simulation.join({ smoother }),
        drawn: new Path(),
        pdus: new Path(),
      }
      receiver.room.on('pdu', ({ position }) => receiver.pdus.add(position))
      return receiver
    })
    this.configure(conditions)
  }

  configure({ threshold, predictor, blendMs, delayMs }: Conditions): void {
    this.owner.configure({ threshold, predictor })
    for (const { room } of this.receivers) {
      room.configure({ blendMs })
      this.simulation.setLink(this.owner, room, { delayMs })
    }
  }

  async advanceOneFrame(): Promise<void> {
    await this.simulation.advance(FRAME_MS)
    this.timeS += FRAME_MS / 1000
    const sample = courseAt(this.timeS)
    this.entity.move(sample)
    this.truth.add(sample.position)
    for (const { room, drawn } of this.receivers) {
      room.update()
      const replica = room.replicas.get(this.entity.id)
      if (replica) drawn.add(replica.position)
    }
  }
}
