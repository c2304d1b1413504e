import type { Entity, Room, Smoother } from 'reckon-mesh'
import { createSimulation } from 'reckon-mesh/sim'
import { courseAt } from './course.js'
import { Path } from './path.js'

export const FRAME_MS = 1000 / 60

const SMOOTHERS: readonly Smoother[] = ['snap', 'linear', 'quadratic', 'cubic', 'shadow']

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
    link: { delayMs: 50, jitterMs: 0, loss: 0 },
  })
  readonly owner: Room = this.simulation.join({ name: 'owner', threshold: 0.5, blendMs: 250 })
  private readonly entity: Entity = this.owner.spawn(courseAt(0))

  constructor() {
    this.receivers = SMOOTHERS.map((smoother) => {
      const receiver = {
        smoother,
        room: this.simulation.join({ name: smoother, smoother }),
        drawn: new Path(),
        pdus: new Path(),
      }
      receiver.room.on('pdu', ({ position }) => receiver.pdus.add(position))
      return receiver
    })
  }

  async advanceOneFrame(): Promise<void> {
    await this.simulation.advance(FRAME_MS)
    this.timeS += FRAME_MS / 1000
    const sample = courseAt(this.timeS)
    this.entity.move(sample)
    this.truth.add(sample.position)
    const { blendMs, drawDelayMs } = this.owner.settings
    for (const { room, drawn } of this.receivers) {
      // The page's controls are the owner's, and these are the settings that a receiver decides.
      if (room.settings.blendMs !== blendMs || room.settings.drawDelayMs !== drawDelayMs)
        room.configure({ blendMs, drawDelayMs })
      room.update()
      const replica = room.replicas.get(this.entity.id)
      if (replica) drawn.add(replica.position)
    }
  }
}
