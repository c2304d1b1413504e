// Seeded motions that need no files. Each is driven by random controls, as a player or pilot would drive it.
import {
  addScaled,
  clampLength,
  copy,
  createVector,
  length,
  set,
  subtract,
} from '../../peer/motion/vector.js'
import type { Vec3 } from '../../protocol/geometry.js'
import { createRandom } from '../../sim/random.js'
import { FRAMES_PER_S, type Frames, resample } from '../../sim/traces/resample.js'
import type { TraceEntity } from '../../sim/traces/trace.js'

const STEP_S = 1 / FRAMES_PER_S
const GRAVITY = 9.81

type Random = () => number
/** Makes a function that changes the velocity for the next step. */
type Motion = (random: Random) => (position: Vec3, velocity: Vec3) => void

/** A control that is held for a random time, about `meanS`, and then set anew. */
function held<T>(random: Random, meanS: number, choose: () => T): () => T {
  let value = choose()
  return () => {
    if (random() < STEP_S / meanS) value = choose()
    return value
  }
}

/** A control between −1 and 1 that eases toward each new setting. */
function eased(random: Random, meanS: number, easeS: number): () => number {
  const target = held(random, meanS, () => 2 * random() - 1)
  let value = 0
  return () => {
    value += ((target() - value) * STEP_S) / easeS
    return value
  }
}

/** Runs in eight directions, stops and jumps. */
const avatar: Motion = (random) => {
  const change = createVector()
  const wish = held(random, 1.2, () => {
    const angle = (Math.floor(random() * 8) * Math.PI) / 4
    const speed = random() < 0.25 ? 0 : 5
    return { x: speed * Math.cos(angle), y: 0, z: speed * Math.sin(angle) }
  })
  return (position, velocity) => {
    subtract(change, wish(), velocity).y = 0
    addScaled(velocity, velocity, clampLength(change, change, 30 * STEP_S), 1)
    if (position.y > 1e-9) velocity.y = Math.max(velocity.y - GRAVITY * STEP_S, -position.y / STEP_S)
    else velocity.y = random() < STEP_S / 4 ? 4.5 : 0
  }
}

const kart: Motion = (random) => {
  const steering = eased(random, 1.2, 0.25)
  const throttle = eased(random, 3, 1.5)
  let heading = 0
  return (_position, velocity) => {
    const speed = 16 + 7 * throttle()
    heading += 0.9 * steering() * STEP_S
    set(velocity, speed * Math.cos(heading), 0, speed * Math.sin(heading))
  }
}

const aircraft: Motion = (random) => {
  const bank = eased(random, 5, 1.2)
  const pitch = eased(random, 4, 2)
  let heading = 0
  return (_position, velocity) => {
    const climb = 0.3 * pitch()
    const speed = 70 - 30 * climb
    heading += ((GRAVITY * Math.tan(bank())) / speed) * STEP_S
    const level = speed * Math.cos(climb)
    set(velocity, level * Math.cos(heading), speed * Math.sin(climb), level * Math.sin(heading))
  }
}

/** Kicked every few seconds; flies, bounces and rolls. */
const ball: Motion = (random) => (position, velocity) => {
  addScaled(velocity, velocity, velocity, -(0.2 + 0.01 * length(velocity)) * STEP_S)
  if (position.y > 0) velocity.y -= GRAVITY * STEP_S
  else if (velocity.y < 0) velocity.y = velocity.y < -1 ? -0.6 * velocity.y : 0
  if (random() < STEP_S / 2.5) set(velocity, 30 * random() - 15, 8 * random(), 30 * random() - 15)
}

/** Stands, and now and then strolls a few steps. */
const idle: Motion = (random) => {
  let leftS = 0
  const stroll = createVector()
  return (_position, velocity) => {
    leftS -= STEP_S
    if (random() < STEP_S / 15) {
      leftS = 2
      set(stroll, 2 * random() - 1, 0, 2 * random() - 1)
    }
    if (leftS > 0) copy(velocity, stroll)
    else set(velocity, 0, 0, 0)
  }
}

function simulate(id: string, motion: Motion, seconds: number): TraceEntity {
  const step = motion(createRandom(id))
  const position = createVector()
  const velocity = createVector()
  const entity = { id, timesS: [] as number[], positions: [] as number[] }
  for (let frame = 0; frame <= seconds * FRAMES_PER_S; frame++) {
    step(position, velocity)
    addScaled(position, position, velocity, STEP_S)
    entity.timesS.push(frame * STEP_S)
    entity.positions.push(position.x, position.y, position.z)
  }
  return entity
}

export const MOTIONS = { avatar, kart, aircraft, ball, idle }

export function synthesize(name: keyof typeof MOTIONS, count: number, seconds: number): Frames {
  const entities = Array.from({ length: count }, (_, index) =>
    simulate(`${name}-${index}`, MOTIONS[name], seconds),
  )
  return resample({ name, entities })
}
