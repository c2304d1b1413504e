import { createSimulation } from '../../../sim/index.js'
import { followWithForces, type ShareOptions } from '../rapier.js'
import { addBody, cornerGap, createWorld, drive, gap, TYPICAL_LINK, Yard } from './yard.js'

const CLOSED_M = 0.02

export interface GapCase {
  massKg: number
  stepsPerS: number
  speed: number
  /** Where the body starts, seen from a replica that moves along x. */
  offset?: 'behind' | 'aside' | 'below'
  stepsPerFrame?: number
}

/** Starts a body 1 m off its replica, under gravity, and reports how the gap closes. */
export async function closeGap({ massKg, stepsPerS, speed, offset = 'behind', stepsPerFrame = 1 }: GapCase) {
  const sim = createSimulation({ seed: 1, link: TYPICAL_LINK, clocks: 'perfect' })
  const [owner, other] = [sim.join(), sim.join()]
  const velocity = { x: speed, y: 0, z: 0 }
  owner.spawn({ position: { x: 0, y: 5, z: 0 }, velocity, coast: true })
  await sim.advance(2000)
  const [replica] = other.replicas.values()
  if (!replica) throw new Error('the replica did not arrive')

  const axis = ({ behind: 'x', below: 'y', aside: 'z' } as const)[offset]
  const start = replica.poseAt().position
  const world = createWorld(false)
  world.timestep = 1 / stepsPerS
  const body = addBody(world, { ...start, [axis]: start[axis] - 1 }, { massKg })
  body.setLinvel(velocity, true)
  const follower = followWithForces(body, replica)

  const frameS = stepsPerFrame / stepsPerS
  let closedAfterS = 0
  let overshootM = 0
  for (let elapsedS = frameS; elapsedS < 4; elapsedS += frameS) {
    await sim.advance(frameS * 1000)
    for (let step = 0; step < stepsPerFrame; step++) {
      follower.step(1 / stepsPerS)
      world.step()
    }
    other.update()
    if (gap(body.translation(), replica.position) > CLOSED_M) closedAfterS = elapsedS + frameS
    overshootM = Math.max(overshootM, body.translation()[axis] - replica.position[axis])
  }
  world.free()
  return { closedAfterS, overshootM, placements: follower.placements }
}

/** Five crates, one on another, owned by one node and followed by a second. */
export async function standStack(
  seconds: number,
  stepsPerS: number,
  options: ShareOptions & { massKg?: number } = {},
) {
  const yard = await Yard.open(1, stepsPerS)
  const names = [0, 1, 2, 3, 4].map((level) => {
    yard.spawn(yard.a, `crate ${level}`, { x: 0, y: 0.5 + level, z: 0 }, options)
    return `crate ${level}`
  })
  await yard.run(1)
  let worstM = 0
  await yard.run(seconds, () => {
    names.forEach((name, level) => {
      worstM = Math.max(
        worstM,
        gap(yard.find(yard.b, name).body.translation(), { x: 0, y: 0.5 + level, z: 0 }),
      )
    })
  })
  return { yard, worstM, asleep: names.every((name) => yard.find(yard.b, name).body.isSleeping()) }
}

/** Two nodes drive from opposite sides through 50 crates, 5 by 5 by 2. `watch` runs before each step. */
export async function pushThroughPile(
  seed: number,
  options: ShareOptions = {},
  watch?: (yard: Yard, names: string[]) => void,
) {
  const yard = await Yard.open(seed)
  const { a, b } = yard
  const names = Array.from({ length: 50 }, (_, index) => {
    const position = {
      x: ((index % 5) - 2) * 1.02,
      y: 0.5 + Math.floor(index / 25),
      z: ((Math.floor(index / 5) % 5) - 2) * 1.02,
    }
    yard.spawn(a, `crate ${index}`, position, options)
    return `crate ${index}`
  })
  const avatar = { ...options, avatar: true, ball: true, massKg: 200 }
  const east = yard.spawn(a, 'east', { x: -7, y: 0.5, z: -0.8 }, avatar).body
  const west = yard.spawn(b, 'west', { x: 7, y: 0.5, z: 0.8 }, avatar).body
  await yard.run(2)

  const handovers = new Map<string, number>()
  a.room.on('owner', ({ id }) => handovers.set(id, (handovers.get(id) ?? 0) + 1))
  const sentBefore = a.room.stats().sentWireBytes + b.room.stats().sentWireBytes
  await yard.run(6, () => {
    watch?.(yard, names)
    drive(east, 4, 0)
    drive(west, -4, 0)
  })
  await yard.run(10, () => watch?.(yard, names))

  const pairs = names.map((name) => [yard.find(a, name), yard.find(b, name)] as const)
  return {
    restGapM: Math.max(...pairs.map(([here, there]) => cornerGap(here.body, there.body))),
    awake: pairs.flat().filter(({ body }) => !body.isSleeping()).length,
    disputed: pairs.filter(([here, there]) => here.entity.isMine === there.entity.isMine).length,
    handovers: [...handovers.values()].reduce((sum, count) => sum + count, 0),
    mostHandovers: Math.max(0, ...handovers.values()),
    placements: pairs.flat().reduce((sum, { shared }) => sum + shared.placements, 0),
    wireBytes: a.room.stats().sentWireBytes + b.room.stats().sentWireBytes - sentBefore,
    cameThrough: east.translation().x > 3 && west.translation().x < -3,
  }
}
