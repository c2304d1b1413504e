// Motions that no recording has the answer to: where the floor is, or where a noisy fix should have been.
import type { Entity, EntitySettings, SpawnOptions } from '../../peer/api/entity.js'
import { distance } from '../../peer/motion/vector.js'
import type { Vec3 } from '../../protocol/geometry.js'
import type { LinkOptions } from '../../sim/link-model.js'
import { createRandom } from '../../sim/random.js'
import { createSimulation } from '../../sim/simulation.js'
import { FRAME_MS, FRAMES_PER_S } from '../../sim/traces/resample.js'

const WARM_UP_MS = 5000
const SPEED = 5
const GRAVITY = 9.81
/** Each impact has this long to itself, and comes in the first half of it. */
const ROUND_S = 4

export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN
}

/** Two nodes, of which one moves an entity in each frame and the other then draws it. */
function playScene(
  options: { link: LinkOptions; seed: number; seconds: number; spawn: SpawnOptions; viewer?: EntitySettings },
  move: (entity: Entity, seconds: number, frame: number) => void,
  look: (replica: Entity, seconds: number) => void,
): void {
  const sim = createSimulation({ link: options.link, seed: options.seed })
  const [owner, viewer] = [sim.join(), sim.join(options.viewer)]
  sim.run(WARM_UP_MS)
  const entity = owner.spawn(options.spawn)
  for (let frame = 1; frame <= options.seconds * FRAMES_PER_S; frame++) {
    sim.run(FRAME_MS)
    move(entity, frame / FRAMES_PER_S, frame)
    viewer.update()
    const replica = viewer.replicas.get(entity.id)
    if (replica) look(replica, frame / FRAMES_PER_S)
  }
}

export interface ImpactOptions {
  surface: 'floor' | 'wall'
  link: LinkOptions
  settings?: EntitySettings
  /** Marks each take-off and impact as a key state. */
  keys?: boolean
  /** Has the viewer keep the replica out of the surface. */
  constrained?: boolean
  impacts?: number
  seed?: number
}

/** An avatar jumps and lands on y = 0, or runs into the wall x = 0, at 5 m/s. Returns how deep each was drawn. */
export function measureImpacts(options: ImpactOptions): { depthsM: number[]; meanDelayMs: number } {
  const { surface, link, settings, keys = false, constrained = false, impacts = 100, seed = 1 } = options
  const axis = surface === 'floor' ? 'y' : 'x'
  const random = createRandom(seed)
  const startsS = Array.from({ length: impacts + 1 }, () => 0.2 + 0.5 * random())
  const placeAt = (seconds: number): Vec3 => {
    const t = Math.max((seconds % ROUND_S) - (startsS[Math.floor(seconds / ROUND_S)] ?? 0), 0)
    if (surface === 'floor')
      return { x: 2 * seconds, y: Math.max(SPEED * t - (GRAVITY * t * t) / 2, 0), z: 0 }
    // It runs for a second, stands at the wall, and walks back.
    return { x: Math.max(SPEED * (1 - t), Math.min(SPEED * (t - 2.2), SPEED), 0), y: 0, z: 0 }
  }
  const depthsM = Array<number>(impacts).fill(0)
  const delaysMs: number[] = []
  let wasTouching = surface === 'floor'
  const viewer: EntitySettings = {
    constrain: constrained
      ? ({ position }) => void Object.assign(position, { [axis]: Math.max(position[axis], 0) })
      : undefined,
  }
  playScene(
    { link, seed, seconds: impacts * ROUND_S - 0.1, spawn: { position: placeAt(0), ...settings }, viewer },
    (entity, seconds) => {
      const position = placeAt(seconds)
      const isTouching = position[axis] === 0
      entity.move({ position, key: keys && isTouching !== wasTouching })
      wasTouching = isTouching
    },
    (replica, seconds) => {
      const round = Math.floor(seconds / ROUND_S)
      depthsM[round] = Math.max(depthsM[round] ?? 0, -replica.position[axis])
      delaysMs.push(replica.delayMs)
    },
  )
  return { depthsM, meanDelayMs: delaysMs.reduce((sum, ms) => sum + ms) / delaysMs.length }
}

const FEED_SPEED = 12
const FEED_RADIUS_M = 300
const FEED_NOISE_M = 3

/** A truck on a wide bend reports once a second, with 3 m of normal noise on each level axis. */
export function measureNoisyFeed(
  settings: EntitySettings,
  seed = 1,
  seconds = 300,
): { p99Speed: number; meanErrorM: number } {
  const random = createRandom(seed)
  const noise = (): number =>
    FEED_NOISE_M * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random())
  const placeAt = (t: number): Vec3 => {
    const angle = (FEED_SPEED * t) / FEED_RADIUS_M
    return { x: FEED_RADIUS_M * Math.sin(angle), y: 0, z: FEED_RADIUS_M * Math.cos(angle) }
  }
  const speeds: number[] = []
  const errorsM: number[] = []
  let last: Vec3 | undefined
  playScene(
    { link: 'typical', seed, seconds, spawn: { position: placeAt(0), ...settings } },
    (entity, t, frame) => {
      const { x, z } = placeAt(t)
      if (frame % FRAMES_PER_S === 0) entity.move({ position: { x: x + noise(), y: 0, z: z + noise() } })
    },
    ({ position, delayMs }, t) => {
      if (last) speeds.push(distance(position, last) * FRAMES_PER_S)
      last = { ...position }
      errorsM.push(distance(position, placeAt(t - delayMs / 1000)))
    },
  )
  return {
    p99Speed: quantile(speeds, 0.99),
    meanErrorM: errorsM.reduce((sum, error) => sum + error) / errorsM.length,
  }
}
