// Real Rapier on the simulator, so one seed gives one result: npx tsx bench/physics/main.ts
import type { Vec3 } from 'reckon-mesh'
import {
  FOOTBALL,
  type Game,
  HOCKEY,
  lastMomentBlock,
  match,
  rally,
} from '../../peer/bindings/testing/pitch.js'
import { closeGap, pushThroughPile, standStack } from '../../peer/bindings/testing/scenarios.js'
import { gap, type Shared, type Yard } from '../../peer/bindings/testing/yard.js'

const MASSES_KG = [0.1, 1, 10, 100, 1000]
const STEPS_PER_S = [25, 60, 120]
const SPEEDS = [0, 10, 80]
const SEEDS = Array.from({ length: Number(process.argv[2] ?? 10) }, (_, index) => index + 1)

const cm = (metres: number): string => `${(metres * 100).toFixed(1)} cm`
const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length
const p99 = (values: number[]): number =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.99)] ?? 0

function printTable([head = [], ...rows]: string[][]): void {
  for (const cells of [head, head.map(() => '---'), ...rows]) console.log(`| ${cells.join(' | ')} |`)
  console.log()
}

/** Each cell is the worst of all masses, and for the gap of all three directions. */
async function measureSteps(stepsPerS: number): Promise<string[]> {
  const closing: string[] = []
  const overshoots: number[] = []
  for (const speed of SPEEDS) {
    const times: number[] = []
    for (const massKg of MASSES_KG) {
      for (const offset of ['behind', 'aside', 'below'] as const) {
        const outcome = await closeGap({ massKg, stepsPerS, speed, offset })
        if (outcome.placements > 0) throw new Error('a body was placed, not pushed')
        times.push(outcome.closedAfterS)
        overshoots.push(outcome.overshootM)
      }
    }
    closing.push(`${Math.max(...times).toFixed(2)} s`)
  }
  const strays: number[] = []
  for (const massKg of MASSES_KG) strays.push((await standStack(60, stepsPerS, { massKg })).worstM)
  return [`${stepsPerS}`, ...closing, cm(Math.max(...overshoots)), cm(Math.max(...strays))]
}

/** Samples every crate that moves, on the node that follows it. */
class PileWatcher {
  readonly errors: number[] = []
  readonly bodyJumps: number[] = []
  readonly drawnJumps: number[] = []
  readonly drawnApart: number[] = []
  readonly belowFloor: number[] = []
  private readonly trails = new Map<object, Vec3[]>()

  watch(yard: Yard, names: string[]): void {
    for (const name of names) {
      const pair = [yard.find(yard.a, name), yard.find(yard.b, name)]
      const [owned, followed] = pair[0]?.shared.isLocal ? pair : pair.reverse()
      if (owned && followed) this.sample(owned, followed)
    }
  }

  private sample(owned: Shared, { body, shared }: Shared): void {
    for (const key of [owned.body, owned.shared]) this.trails.delete(key)
    const bodyJump = this.jump(body, body.translation())
    const drawnJump = this.jump(shared, shared.position)
    if (shared.isLocal || gap(owned.body.linvel(), { x: 0, y: 0, z: 0 }) < 0.1) return
    this.errors.push(gap(shared.position, owned.body.translation()))
    this.drawnApart.push(gap(shared.position, body.translation()))
    this.belowFloor.push(Math.max(0, 0.5 - shared.position.y))
    if (bodyJump !== undefined) this.bodyJumps.push(bodyJump)
    if (drawnJump !== undefined) this.drawnJumps.push(drawnJump)
  }

  /** The change of velocity from one step to the next, from positions alone. */
  private jump(key: object, { x, y, z }: Vec3): number | undefined {
    const [previous, before] = this.trails.get(key) ?? []
    this.trails.set(key, previous ? [{ x, y, z }, previous] : [{ x, y, z }])
    if (!previous || !before) return undefined
    const expected = {
      x: 2 * previous.x - before.x,
      y: 2 * previous.y - before.y,
      z: 2 * previous.z - before.z,
    }
    return gap({ x, y, z }, expected) * 60
  }
}

async function measurePile(correction: 'forces' | 'snapping'): Promise<Record<string, string>> {
  const watcher = new PileWatcher()
  const runs = []
  for (const seed of SEEDS) {
    runs.push(await pushThroughPile(seed, { correction }, (yard, names) => watcher.watch(yard, names)))
  }
  return {
    'Drawn against the owner’s body, mean': cm(mean(watcher.errors)),
    'The same, p99': cm(p99(watcher.errors)),
    'Velocity jump of what is drawn, p99': `${p99(watcher.drawnJumps).toFixed(1)} m/s`,
    'Velocity jump of what collides, p99': `${p99(watcher.bodyJumps).toFixed(1)} m/s`,
    'Drawn apart from what collides, p99': cm(p99(watcher.drawnApart)),
    'Drawn sunk into the floor, worst': cm(watcher.belowFloor.reduce((a, b) => Math.max(a, b), 0)),
    'Rest poses apart, worst corner': cm(Math.max(...runs.map((run) => run.restGapM))),
    'Bodies still awake at the end': `${runs.reduce((sum, run) => sum + run.awake, 0)}`,
    'Changes of owner in a run, mean': mean(runs.map((run) => run.handovers)).toFixed(0),
    'Most for one crate': `${Math.max(...runs.map((run) => run.mostHandovers))}`,
    'Wire bytes in a run, both nodes': `${(mean(runs.map((run) => run.wireBytes)) / 1000).toFixed(0)} kB`,
  }
}

async function measureBall(game: Game, link: 'typical' | 'bad'): Promise<Record<string, string>> {
  const alone = await rally(game, link, 120)
  const matches: (typeof alone)[] = []
  const blocks = []
  for (const seed of SEEDS) matches.push(await match(game, link, 60, seed))
  for (let seed = 1; seed <= 5 * SEEDS.length; seed++) blocks.push(await lastMomentBlock(game, link, seed))
  const shown = blocks.filter(({ isShown }) => isShown)
  const metres = (value: number): string => `${value.toFixed(1)} m`
  const apart = matches.map(({ apartM }) => apartM)
  return {
    'Untouched: jumps of over 1 m in 2 minutes': `${alone.jumps}`,
    'Four players: screens apart at p95, mean of the runs': metres(mean(apart)),
    'The same, worst run': metres(Math.max(...apart)),
    'Longest move in one frame': metres(Math.max(...matches.map(({ worstJumpM }) => worstJumpM))),
    'Drawn outside the walls, worst': metres(
      Math.max(...[alone, ...matches].map(({ outsideM }) => outsideM)),
    ),
    'Last-moment blocks that did not stand': `${shown.filter(({ stands }) => !stands).length} of ${shown.length}`,
  }
}

const balls: Record<string, string>[] = []
for (const game of [HOCKEY, FOOTBALL])
  for (const link of ['typical', 'bad'] as const) balls.push(await measureBall(game, link))
printTable([
  ['', 'Puck, `typical`', 'Puck, `bad`', 'Football, `typical`', 'Football, `bad`'],
  ...Object.keys(balls[0] ?? {}).map((name) => [name, ...balls.map((ball) => ball[name] ?? '')]),
])

const [forces, snapping] = [await measurePile('forces'), await measurePile('snapping')]
printTable([
  ['', 'Forces', 'Snapping'],
  ...Object.entries(forces).map(([name, value]) => [name, value, snapping[name] ?? '']),
])

const rows = [['Steps a second', 'At rest', 'At 10 m/s', 'At 80 m/s', 'Overshoot', 'Stack of five strays']]
for (const stepsPerS of STEPS_PER_S) rows.push(await measureSteps(stepsPerS))
printTable(rows)
