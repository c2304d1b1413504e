import type { Vec3 } from '../../../protocol/geometry.js'
import { LinkModel, type LinkOptions, resolveLink } from '../../../sim/link-model.js'
import { createRandom } from '../../../sim/random.js'
import { type EntityFrames, FRAME_MS, type Frames, vectorAt } from '../../../sim/traces/resample.js'
import { DrawnPath } from '../../../sim/tuning/accuracy.js'
import type { Outcome } from '../../../sim/tuning/play.js'
import { TrafficMeter } from '../../../sim/tuning/traffic.js'

/** 20 a second. */
export const FRAMES_PER_SNAPSHOT = 3
/** Some packages read a time of zero as no time at all. */
const START_MS = 10_000

export interface TrueState {
  id: number
  position: Vec3
  velocity: Vec3
}

export interface Message {
  payloadBytes: number
  deliver(nowMs: number): void
}

/** Both ends of one direction of another way to replicate motion. */
export interface Rival {
  /** Whether it needs every message, in order. */
  readonly ordered: boolean
  send(states: TrueState[], frame: number, nowMs: number): Message[]
  /** Starts a frame, and returns a way to ask where each entity is drawn in it. */
  draw(nowMs: number): (id: number) => Readonly<Vec3> | undefined
}

/** Plays the frames both ways over the same link model, and by the same accounting, as the library gets. */
export function playRival(frames: Frames, create: () => Rival, link: LinkOptions): Outcome {
  const meter = new TrafficMeter(frames.frameCount)
  const ways = ['there', 'back']
  const paths = ways.flatMap((way) => {
    const rival = create()
    // A scheme that needs every message is spared loss, and so the delay of sending again.
    const conditions = resolveLink(rival.ordered ? { loss: 0 } : {}, resolveLink(link))
    return playOneWay(frames, rival, new LinkModel(conditions, createRandom(way)), meter)
  })
  return { traffic: meter.rates(ways.length), paths }
}

function playOneWay(frames: Frames, rival: Rival, link: LinkModel, meter: TrafficMeter): DrawnPath[] {
  const paths = frames.entities.map((truth) => new DrawnPath(truth))
  const inFlight: { atMs: number; message: Message }[] = []
  for (let frame = 0; frame < frames.frameCount; frame++) {
    const nowMs = START_MS + frame * FRAME_MS
    const states = frames.entities.flatMap((truth, id) => stateAt(truth, id, frame) ?? [])
    for (const message of rival.send(states, frame, nowMs)) {
      meter.count(frame, message.payloadBytes)
      const delayMs = link.transit(nowMs)
      if (delayMs !== undefined) inFlight.push({ atMs: nowMs + delayMs, message })
    }
    if (!rival.ordered) inFlight.sort((a, b) => a.atMs - b.atMs)
    for (let next = inFlight[0]; next && next.atMs <= nowMs; next = inFlight[0]) {
      inFlight.shift()
      next.message.deliver(next.atMs)
    }
    const positionOf = rival.draw(nowMs)
    for (const { id } of states) {
      const position = positionOf(id)
      const path = paths[id]
      if (position) path?.set(frame - path.truth.firstFrame, position)
    }
  }
  return paths
}

function stateAt(truth: EntityFrames, id: number, frame: number): TrueState | undefined {
  const index = frame - truth.firstFrame
  if (index < 0 || index >= truth.frameCount) return undefined
  const read = (values: Float64Array): Vec3 => vectorAt({ x: 0, y: 0, z: 0 }, values, index)
  return { id, position: read(truth.positions), velocity: read(truth.velocities) }
}

/** The largest magnitude in the frames, so that a rival's 16 bits can be spent as well as possible. */
export function reachOf(frames: Frames, kind: 'positions' | 'velocities'): number {
  let reach = 1
  for (const entity of frames.entities)
    for (const value of entity[kind]) reach = Math.max(reach, Math.abs(value))
  return reach
}
