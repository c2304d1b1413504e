// A walled pitch with one ball, on the simulator. Tests and the physics benchmark both use it.
import { createSimulation, type LinkOptions } from '../../../sim/index.js'
import type { Entity, Room, Vec3 } from '../../index.js'
import { type SharedBody, sharePhysics } from '../rapier.js'
import { gap, RAPIER } from './yard.js'

export interface Game {
  halfLength: number
  halfWidth: number
  gravity: number
  ballRadius: number
  playerRadius: number
  friction: number
  restitution: number
  damping: number
  runningSpeed: number
}

/** A puck that slides, with no gravity or spin. */
export const HOCKEY: Game = {
  halfLength: 20,
  halfWidth: 12,
  gravity: 0,
  ballRadius: 0.6,
  playerRadius: 1,
  friction: 0,
  restitution: 0.9,
  damping: 0.3,
  runningSpeed: 11,
}

/** A ball that bounces, rolls and spins. */
export const FOOTBALL: Game = {
  halfLength: 16,
  halfWidth: 10,
  gravity: 9.81,
  ballRadius: 0.45,
  playerRadius: 0.6,
  friction: 0.7,
  restitution: 0.75,
  damping: 0.15,
  runningSpeed: 8,
}

export const at = (x = 0, y = 0, z = 0): Vec3 => ({ x, y, z })

export interface Screen {
  room: Room
  world: RAPIER.World
  body: RAPIER.RigidBody
  entity: Entity
  ball: SharedBody
  player: RAPIER.RigidBody
  /** Runs before each of this node's steps. */
  act: (dtS: number) => void
}

export class Pitch {
  readonly sim: ReturnType<typeof createSimulation>
  readonly screens: Screen[] = []

  constructor(
    readonly game: Game,
    link: LinkOptions,
    seed = 1,
  ) {
    this.sim = createSimulation({ seed, link })
  }

  /** A node for each player, with the ball at rest in the middle. The first node owns it. */
  static async open(
    game: Game,
    link: LinkOptions,
    homes: [x: number, z: number][],
    seed = 1,
  ): Promise<Pitch> {
    const pitch = new Pitch(game, link, seed)
    for (const [index, home] of homes.entries()) {
      pitch.join(home)
      await pitch.sim.advance(index === 0 ? 1500 : 7)
    }
    await pitch.sim.advance(4000)
    return pitch
  }

  join([x, z]: [number, number], stepsPerS = 60): Screen {
    const { game } = this
    const room = this.sim.join()
    const world = this.createWorld()
    const physics = sharePhysics(world)
    const addPlayer = (entity: Entity): RAPIER.RigidBody => {
      const upright = RAPIER.RigidBodyDesc.dynamic().lockRotations().enabledTranslations(true, false, true)
      const body = this.addSphere(world, upright, entity.position, game.playerRadius, 40)
      physics.share(body, entity, { avatar: true })
      return body
    }
    const player = addPlayer(room.spawn({ kind: 'player', position: at(x, game.ballRadius * 0.8, z) }))
    room.on('spawn', (entity) => entity.kind === 'player' && addPlayer(entity))

    const entity = room.declare('ball', { position: at(0, game.ballRadius, 0) })
    const loose = RAPIER.RigidBodyDesc.dynamic()
      .setLinearDamping(game.damping)
      .setAngularDamping(game.damping)
    if (game.gravity === 0) loose.lockRotations().enabledTranslations(true, false, true)
    const body = this.addSphere(world, loose, entity.position, game.ballRadius, 1)
    const screen: Screen = { room, world, body, entity, ball: physics.share(body, entity), player, act() {} }
    room.onStep((dtS, timeMs) => {
      screen.act(dtS)
      physics.step(dtS, timeMs)
    }, stepsPerS)
    this.screens.push(screen)
    return screen
  }

  /** Lets time pass, and says how the drawn balls compared in each frame. */
  async watch(seconds: number, eachFrame?: () => void) {
    const { halfLength, halfWidth } = this.game
    const drawn = (): Vec3[] => this.screens.map(({ ball }) => ({ ...ball.position }))
    const apart: number[] = []
    const moves: number[] = []
    let outsideM = 0
    let before = drawn()
    for (let frame = 0; frame < seconds * 60; frame++) {
      await this.sim.advance(1000 / 60)
      eachFrame?.()
      const now = drawn()
      apart.push(Math.max(...now.flatMap((one) => now.map((other) => gap(one, other)))))
      moves.push(...now.map((position, index) => gap(position, before[index] ?? position)))
      for (const { x, y, z } of now)
        outsideM = Math.max(outsideM, Math.abs(x) - halfLength, Math.abs(z) - halfWidth, -y)
      before = now
    }
    return {
      apartM: quantile(apart, 0.95),
      worstJumpM: quantile(moves, 1),
      jumps: moves.filter((move) => move > 1).length,
      speed: 60 * quantile(moves, 0.5),
      outsideM,
    }
  }

  private createWorld(): RAPIER.World {
    const { gravity, halfLength, halfWidth } = this.game
    const world = new RAPIER.World(at(0, -gravity, 0))
    const addWall = (half: Vec3, { x, y, z }: Vec3): void =>
      void world.createCollider(
        this.coat(RAPIER.ColliderDesc.cuboid(half.x, half.y, half.z).setTranslation(x, y, z)),
      )
    if (gravity > 0) addWall(at(50, 2, 50), at(0, -2, 0))
    for (const side of [-1, 1]) {
      addWall(at(2, 50, 50), at(side * (halfLength + 2), 0, 0))
      addWall(at(50, 50, 2), at(0, 0, side * (halfWidth + 2)))
    }
    return world
  }

  private addSphere(
    world: RAPIER.World,
    kind: RAPIER.RigidBodyDesc,
    { x, y, z }: Vec3,
    radius: number,
    mass: number,
  ) {
    const body = world.createRigidBody(kind.setTranslation(x, y, z).setCcdEnabled(true))
    world.createCollider(this.coat(RAPIER.ColliderDesc.ball(radius).setMass(mass)), body)
    return body
  }

  private coat(collider: RAPIER.ColliderDesc): RAPIER.ColliderDesc {
    return collider.setFriction(this.game.friction).setRestitution(this.game.restitution)
  }
}

function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? 0
}

/** Strikes the ball as a game's kick would. */
export function kick({ body, ball }: Screen, velocity: Vec3, spin = at()): void {
  body.setLinvel(velocity, true)
  body.setAngvel(spin, true)
  ball.touch()
}

/** Two players stand in corners while the ball flies between the ends, and loses nothing in a bounce. */
export async function rally(game: Game, link: LinkOptions, seconds: number, seed = 1) {
  const bouncy = { ...game, restitution: 1, damping: 0, halfLength: 10 }
  const corner = game.halfWidth - 2
  const pitch = await Pitch.open(
    bouncy,
    link,
    [
      [-8, corner],
      [8, corner],
    ],
    seed,
  )
  pitch.screens[0]?.body.setLinvel(at(20, game.gravity && 6, 0), true)
  await pitch.sim.advance(1000)
  return pitch.watch(seconds)
}

/**
 * Four players each defend a quarter of the pitch. Each runs at the ball as its own screen showed it 150 ms ago,
 * and backs off from a slow one to kick it across the pitch, with lift and spin, so that it never lies in a corner.
 */
export async function match(game: Game, link: LinkOptions, seconds: number, seed = 1) {
  const homes = [-1, 1].flatMap((x) =>
    [-1, 1].map((z): [number, number] => [(x * game.halfLength) / 2, (z * game.halfWidth) / 2]),
  )
  const pitch = await Pitch.open(game, link, homes, seed)
  for (const screen of pitch.screens) {
    const { player, body, ball, room } = screen
    const home = player.translation()
    const seen: Vec3[] = []
    let kicksAtMs: number | undefined
    screen.act = (dtS) => {
      seen.push({ ...ball.position })
      const target = (seen.length > 9 && seen.shift()) || home
      const here = player.translation()
      const isAtFeet = gap(here, ball.position) < game.playerRadius + game.ballRadius + 0.3
      const isSlow = gap(body.linvel(), at()) < 3
      if (isAtFeet && isSlow) kicksAtMs ??= room.now() + 400
      if (kicksAtMs !== undefined && room.now() > kicksAtMs) {
        const { x, z } = ball.position
        const share = -15 / Math.hypot(x + home.x, z + home.z)
        const lift = game.gravity && 5
        if (isSlow) kick(screen, at((x + home.x) * share, lift, (z + home.z) * share), at(lift, 3 * lift, 0))
        kicksAtMs = undefined
      }
      const isInQuarter = target.x * Math.sign(home.x) > -1 && target.z * Math.sign(home.z) > -1
      runTo(player, isInQuarter && kicksAtMs === undefined ? target : home, game.runningSpeed, dtS)
    }
  }
  return pitch.watch(seconds)
}

function runTo(player: RAPIER.RigidBody, goal: Vec3, topSpeed: number, dtS: number): void {
  const [here, velocity] = [player.translation(), player.linvel()]
  const pace = Math.min(8, topSpeed / Math.hypot(goal.x - here.x, goal.z - here.z))
  const change = at((goal.x - here.x) * pace - velocity.x, 0, (goal.z - here.z) * pace - velocity.z)
  const share = Math.min(1, (50 * dtS) / gap(change, at()))
  player.setLinvel(at(velocity.x + change.x * share, 0, velocity.z + change.z * share), true)
}

/**
 * A shot at 20 m/s, and a keeper 12 m away who lunges into its way in the last 150 ms. `isShown`: the keeper's screen
 * showed a block. `stands`: on every screen the ball came back, and it never settled behind the keeper.
 */
export async function lastMomentBlock(game: Game, link: LinkOptions, seed: number) {
  const pitch = await Pitch.open(
    game,
    link,
    [
      [-5, 6],
      [12, 1.8],
      [0, -8],
    ],
    seed,
  )
  const [shooter, keeper] = pitch.screens as [Screen, Screen]
  keeper.act = () => {
    const isDue = keeper.ball.position.x > 8 && keeper.player.translation().z > 0.1
    keeper.player.setLinvel(at(0, 0, isDue ? -12 : 0), true)
  }
  let settledX = 0
  let isShown = false
  const look = (): void => {
    isShown ||= keeper.body.linvel().x < -1 && keeper.ball.position.x < 12 && settledX < 12
    for (const { ball } of pitch.screens) settledX = Math.max(settledX, ball.settled?.position.x ?? 0)
  }
  await pitch.watch(1, look)
  kick(shooter, at(20))
  await pitch.watch(2, look)
  const isCredited = pitch.screens.every(({ ball }) => ball.touchedBy === keeper.room.playerId)
  return { isShown, stands: settledX < 12 && isCredited }
}
