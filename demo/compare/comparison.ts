import type { Entity, Room, Smoother } from 'reckon-mesh'
import { createSimulation } from 'reckon-mesh/sim'
import { courseAt } from './course.js'
import { Path } from './path.js'

export const FRAME_MS = 1000 / 60

const SMOOTHERS: readonly Smoother[] = ['snap', 'linear', 'quadratic', 'cubic', 'shadow']

/** An owner and one receiver, both real nodes in a simulation of their own. */
class Pair {
  readonly simulation = createSimulation({
    seed: 1,
    clocks: 'perfect',
    link: { delayMs: 50, jitterMs: 0, loss: 0 },
  })
  readonly owner: Room = this.simulation.join({ name: 'owner', threshold: 0.5, blendMs: 250 })
  readonly entity: Entity = this.owner.spawn(courseAt(0))
  readonly room: Room

  constructor(readonly smoother: Smoother) {
    this.room = this.simulation.join({ name: 'receiver', smoother })
  }

  async play(timeS: number): Promise<void> {
    await this.simulation.advance(FRAME_MS)
    this.entity.move(courseAt(timeS))
    this.room.update()
  }
}

/** A pair whose receiver draws with one smoother. */
export class Receiver extends Pair {
  readonly drawn = new Path()
  readonly pdus = new Path()
  private copied = ''

  constructor(smoother: Smoother) {
    super(smoother)
    this.room.on('pdu', ({ position }) => this.pdus.add(position))
  }

  override async play(timeS: number): Promise<void> {
    await super.play(timeS)
    const replica = this.room.replicas.get(this.entity.id)
    if (replica) this.drawn.add(replica.position)
  }

  copySettings({ owner, entity }: Pair): void {
    const { smoother, blendMs, drawDelayMs, ...sending } = entity.settings
    const { conditioner } = owner.settings
    const all = JSON.stringify([entity.settings, conditioner])
    if (all === this.copied) return
    this.copied = all
    this.owner.configure({ ...sending, conditioner })
    // With no delay given, a preset that is drawn in the past chooses its own.
    this.room.configure({ blendMs, drawDelayMs: drawDelayMs || undefined })
  }
}

/**
 * The same simulation once for each smoother. They have one seed, and a smoother changes nothing that is sent, so
 * every receiver gets the same PDUs at the same moments, and under the conditioner loses the same ones.
 */
export class Comparison {
  readonly truth = new Path()
  readonly receivers: readonly Receiver[] = SMOOTHERS.map((smoother) => new Receiver(smoother))
  timeS = 0
  /** An inspector sends packets of its own, so it gets a pair to itself, whose settings the others copy. */
  private readonly inspected = new Pair('cubic')
  readonly owner: Room = this.inspected.owner
  readonly peer: Room = this.inspected.room

  async advanceOneFrame(): Promise<void> {
    this.timeS += FRAME_MS / 1000
    this.truth.add(courseAt(this.timeS).position)
    await this.inspected.play(this.timeS)
    for (const receiver of this.receivers) {
      receiver.copySettings(this.inspected)
      await receiver.play(this.timeS)
    }
  }
}
