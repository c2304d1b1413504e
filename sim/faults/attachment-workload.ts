import type { Entity, Parent } from '../../peer/api/entity.js'
import { ReckonError } from '../../peer/api/error.js'
import type { Room } from '../../peer/api/room.js'
import type { Dice } from './dice.js'
import type { Run } from './run.js'

const CLIPS = ['idle', 'walk', 'jump']
const PRESETS = ['vehicle', 'character', 'pointer', undefined] as const

/** Attaches and detaches the entities that the main workload makes, and changes their channels and scale. */
export class AttachmentWorkload {
  private readonly actions: ((entity: Entity) => void)[] = [
    this.attach,
    this.attach,
    this.attachToEachOther,
    this.detach,
    this.turnAndScale,
    this.setChannels,
    this.setChannels,
    this.changePreset,
  ]

  constructor(
    private readonly run: Run,
    private readonly dice: Dice,
  ) {}

  act(): void {
    for (let count = this.dice.below(4); count > 0; count--) {
      const entity = this.ownEntityOf(this.dice.pick(this.run.awake)?.room)
      if (entity) this.dice.pick(this.actions)?.call(this, entity)
    }
  }

  private attach(entity: Entity): void {
    const { owned, replicas, objects } = entity.room
    tryToAttach(
      entity,
      this.dice.pick<Parent>([...owned.values(), ...replicas.values(), ...objects.values()]),
    )
    if (this.dice.chance(0.5)) entity.move({ position: { x: this.dice.between(-1, 1), y: 1, z: 0 } })
  }

  /** Neither node can know that this makes a cycle. */
  private attachToEachOther(entity: Entity): void {
    const other = this.ownEntityOf(this.dice.pick(this.run.awake)?.room)
    if (!other) return
    tryToAttach(entity, entity.room.replicas.get(other.id))
    tryToAttach(other, other.room.replicas.get(entity.id))
  }

  private detach(entity: Entity): void {
    entity.detach()
  }

  private turnAndScale(entity: Entity): void {
    const { dice } = this
    const scale = dice.chance(0.3) ? 1 : { x: dice.between(0, 3), y: 1, z: dice.between(-1, 1) }
    entity.move({ position: { ...entity.localPosition }, angle: dice.between(-3, 3), scale })
  }

  /** Several samples in a row give a number a rate, so that peers have it moving when a fault strikes. */
  private setChannels(entity: Entity): void {
    const { dice } = this
    const [name, start, rate] = [dice.pick(['aim', 'weight']) ?? '', dice.between(-1, 1), dice.between(-2, 2)]
    const nowMs = entity.room.localTime()
    for (const agoMs of dice.chance(0.5) ? [60, 40, 20, 0] : [0])
      entity.setChannels({ [name]: start - (rate * agoMs) / 1000 }, nowMs - agoMs)
    if (dice.chance(0.5)) entity.setChannels({ clip: dice.pick(CLIPS) })
    if (dice.chance(0.3)) entity.setChannels({ isCrouched: dice.chance(0.5) })
  }

  private changePreset(entity: Entity): void {
    entity.configure({ preset: this.dice.pick(PRESETS) })
  }

  /** Any but a projectile, a crate or an avatar. */
  private ownEntityOf(room: Room | undefined): Entity | undefined {
    const owned = [...(room?.owned.values() ?? [])]
    return this.dice.pick(owned.filter(({ kind }) => kind === 'thing'))
  }
}

/** A cycle or too long a chain is refused at the call, as it should be. */
function tryToAttach(entity: Entity, parent: Parent | undefined): void {
  try {
    if (parent) entity.attach(parent)
  } catch (error) {
    if (!(error instanceof ReckonError && /cycle|deep/.test(error.message))) throw error
  }
}
