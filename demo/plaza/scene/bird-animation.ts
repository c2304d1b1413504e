import type { Entity } from 'reckon-mesh'
import { MathUtils } from 'three'
import { clamp, easing } from '../../flight/geometry.js'
import type { Clip, Gesture } from '../game/character.js'
import { RUN_M_PER_S } from '../game/gait.js'
import type { Bird } from './bird.js'

const { lerp } = MathUtils
const BLEND_PER_S = 16
const BLINK_EVERY_S = 3.4

/**
 * Poses a bird from its entity, the same way for this node's and for a replica. The channels say what it is doing.
 * The stride comes from the speed that is drawn, so that it costs no bytes and the feet keep time with the ground.
 */
export class BirdAnimation {
  /** How much each clip and gesture shows, from 0 to 1. They fade into one another. */
  private readonly clips: Record<Clip, number> = { foot: 1, air: 0, drive: 0, ride: 0 }
  private readonly gestures: Record<Gesture, number> = { none: 1, carry: 0, throw: 0, wave: 0 }
  private timeS = Math.random() * BLINK_EVERY_S
  private stride = 0
  /** The speed as a share of a run's. */
  private pace = 0

  constructor(readonly bird: Bird) {}

  update({ channels, velocity }: Entity, dtS: number): void {
    const share = easing(BLEND_PER_S, dtS)
    fadeTo(this.clips, channels.clip, share)
    fadeTo(this.gestures, channels.gesture, share)
    this.pace = lerp(this.pace, Math.min(Math.hypot(velocity.x, velocity.z) / RUN_M_PER_S, 1), share)
    this.stride += (9 + 11 * this.pace) * dtS
    this.timeS += dtS

    // A landing squashes it, for as long as the clip of the air is fading out.
    this.poseBody(channels.clip === 'foot' ? 4 * this.clips.air * this.clips.foot : 0)
    this.poseHead(clamp(Number(channels.look) || 0, -1.5, 1.5))
    this.poseFeet()
    this.poseWings()
  }

  /** How widely the legs swing, from 0 to 1. */
  private get swing(): number {
    return this.clips.foot * Math.min(3 * this.pace, 0.6 + 0.4 * this.pace)
  }

  private poseBody(squash: number): void {
    const { bird, clips, gestures, swing, stride, pace, timeS } = this
    const stretch = 0.015 * Math.sin(2.5 * timeS) + 0.08 * clips.air - 0.22 * squash
    bird.body.scale.set(1 - stretch / 2, 1 + stretch, 1 - stretch / 2)
    bird.body.position.y =
      0.14 + 0.08 * swing * Math.abs(Math.cos(stride)) - 0.08 * (clips.drive + clips.ride)
    // It keeps upright under a crate, which would otherwise float off its head.
    const free = 1 - gestures.carry
    bird.body.rotation.x = -0.26 * pace * clips.foot * free - 0.4 * gestures.throw
    bird.body.rotation.z = swing * (0.16 - 0.09 * pace) * (0.4 + 0.6 * free) * Math.sin(stride)
    bird.scarfEnd.rotation.x = lerp(1, -0.1, pace) + 0.25 * pace * Math.sin(22 * timeS)
  }

  private poseHead(look: number): void {
    const { bird, gestures, timeS } = this
    // The camera is above, so a raised chin shows the face.
    bird.head.rotation.set(0.15 - 0.6 * bird.body.rotation.x, look, 0.2 * gestures.wave)
    bird.eyes.scale.y = timeS % BLINK_EVERY_S < 0.12 ? 0.15 : 1
  }

  private poseFeet(): void {
    const { bird, clips, swing, stride } = this
    const seated = clips.drive + clips.ride
    for (const [index, foot] of bird.feet.entries()) {
      const side = 2 * index - 1
      const [forward, lift] = [side * Math.sin(stride), Math.max(side * Math.cos(stride), 0)]
      foot.position.set(side * 0.17, 0.17 * swing * lift + 0.14 * seated, -0.3 * (swing * forward + seated))
      foot.rotation.set(0.5 * swing * forward - 0.7 * clips.air + 0.9 * seated, -0.2 * side, 0)
    }
  }

  private poseWings(): void {
    const { bird, clips, gestures, swing, stride, pace, timeS } = this
    for (const [index, wing] of bird.wings.entries()) {
      const side = 2 * index - 1
      let raised =
        clips.foot * (0.3 + 0.5 * pace) +
        clips.air * (1.7 + 0.6 * Math.sin(30 * timeS)) +
        clips.ride * (0.3 + pace * (2.2 + 0.25 * Math.sin(9 * timeS)))
      let forward = -0.7 * side * swing * Math.sin(stride) + 1.35 * clips.drive
      raised = lerp(raised, 3.05, gestures.carry) * (1 - gestures.throw)
      forward = lerp(forward * (1 - gestures.carry), 2, gestures.throw)
      if (side > 0) raised = lerp(raised, 2.4 + 0.35 * Math.sin(14 * timeS), gestures.wave)
      wing.rotation.set(forward, 0, side * raised)
    }
  }
}

function fadeTo(weights: Record<string, number>, chosen: unknown, share: number): void {
  for (const [name, weight] of Object.entries(weights))
    weights[name] = lerp(weight, Number(name === chosen), share)
}
