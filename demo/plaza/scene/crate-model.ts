import type { Entity } from 'reckon-mesh'
import { Group, type Object3D, Quaternion, Vector3 } from 'three'
import { ON_THE_HEAD } from '../game/crate.js'
import { HOP_S } from '../game/hop.js'
import { createCrate } from './props.js'

const HOP_HEIGHT_M = 0.5

/** A crate that hops onto whoever reaches for it, without waiting for the room, and off again if that one is refused. */
export class CrateModel extends Group {
  private carrier: Entity | undefined
  private readonly drawn = { position: new Vector3(), quaternion: new Quaternion() }
  private readonly from = { position: new Vector3(), quaternion: new Quaternion() }
  private wasAttached = false
  private progress = 1

  constructor() {
    super()
    this.add(createCrate())
  }

  /** To be called once it has been put where its entity is. `bird` is the carrier's model. */
  update(entity: Entity, carrier: Entity | undefined, bird: Object3D | undefined, dtS: number): void {
    const { position, quaternion, drawn, from } = this
    if (bird) {
      position.copy(ON_THE_HEAD).add(bird.position)
      quaternion.copy(bird.quaternion)
    }
    // One that is thrown leaves the head by itself.
    if (carrier !== this.carrier && (carrier || !this.wasAttached)) {
      from.position.copy(drawn.position)
      from.quaternion.copy(drawn.quaternion)
      this.progress = 0
    }
    this.wasAttached = carrier === this.carrier && this.wasAttached
    this.wasAttached ||= carrier !== undefined && entity.parent === carrier
    this.carrier = carrier

    this.progress = Math.min(this.progress + dtS / HOP_S, 1)
    const left = 1 - this.progress ** 2 * (3 - 2 * this.progress)
    position.lerp(from.position, left).y += 4 * left * (1 - left) * HOP_HEIGHT_M
    quaternion.slerp(from.quaternion, left)
    drawn.position.copy(position)
    drawn.quaternion.copy(quaternion)
  }
}
