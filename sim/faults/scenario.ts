import { VirtualWorld } from '../simulation.js'
import { AttachmentWorkload } from './attachment-workload.js'
import { CHECKERS } from './checkers/index.js'
import { requestsSettle } from './checkers/requests-settle.js'
import { StepChecker } from './checkers/steps.js'
import { Dice } from './dice.js'
import { Faults } from './faults.js'
import { PlayerFaults } from './player-faults.js'
import { addPlayer } from './players.js'
import { type Checker, Run } from './run.js'
import { Workload } from './workload.js'

const FAULTY_MS = 25_000
const STEP_MS = 500
/** One seed in this many is of two or three phones, which play for longer and more slowly, and are locked in turn. */
const PHONES_EVERY = 5
const PHONES_SLOWER = 5
const LOCK_CHANCE = 0.12
const FAULT_CHANCE = 0.16
const PLAYER_FAULT_CHANCE = 0.08
/** Longer than the timeouts that can follow one another: a restart's 15 s, a silence's 20 s, and a redial. */
const HEALING_MS = 60_000
/** One seed in this many begins its healing with new nodes in place of the old. */
const CHANGE_OF_GUARD_EVERY = 10
/** The most nodes at a time. Large rooms cost ten times as much to simulate, so few seeds have one. */
const SMALL_ROOM = 5
const LARGE_ROOM = 12
const LARGE_ROOM_EVERY = 25
/** In these seeds a few nodes are a large room already, so paths change under the faults. */
const FEW_CONNECTIONS = 2
const FEW_CONNECTIONS_EVERY = 8
/** A reducer may slip on a closing transaction, and mending that takes three entries at the longest distribution delay. */
const CLOSING_MS = 15_000

export interface Violation {
  checker: string
  problem: string
}

export interface Outcome {
  violations: Violation[]
  /** Some node's copy of the world gave way to another. */
  hadReset: boolean
  /** What was injected, and each new view, with virtual times. */
  story: string[]
  run: Run
}

function violationsOf(checkers: Readonly<Record<string, Checker>>, run: Run): Violation[] {
  return Object.entries(checkers).flatMap(([checker, check]) =>
    [...check(run)].map((problem) => ({ checker, problem })),
  )
}

/** Plays one seed: users act while faults strike, then everything is repaired and the invariants are checked. */
export async function playSeed(seed: number): Promise<Outcome> {
  const maxConnections = seed % FEW_CONNECTIONS_EVERY === 3 ? FEW_CONNECTIONS : undefined
  const sim = new VirtualWorld({ seed, link: 'typical', maxConnections })
  const run = new Run()
  const dice = new Dice(`faults:${seed}`)
  const story: string[] = []
  const note = (text: string): void => void story.push(`${(sim.now / 1000).toFixed(3)} s: ${text}`)
  const workload = new Workload(run, dice)
  const attachments = new AttachmentWorkload(run, new Dice(`attachments:${seed}`))
  const isLarge = seed % LARGE_ROOM_EVERY === 1
  const isPhones = seed % PHONES_EVERY === 2
  const pace = isPhones ? PHONES_SLOWER : 1
  const steps = new StepChecker(run)
  const advance = async (ms: number): Promise<void> => {
    await sim.advance(ms)
    steps.check(sim.now)
  }
  const faults = new Faults(sim, run, workload, dice, isLarge ? LARGE_ROOM : SMALL_ROOM, note)
  const playerFaults = new PlayerFaults(sim, run, faults, dice, note)

  sim.host.onView = (view) => {
    if (run.views.some((seen) => seen.epoch === view.epoch && seen.incarnation === view.incarnation)) return
    run.views.push(view)
    note(
      `view ${view.epoch} of ${view.incarnation}: arbiter ${view.arbiter}, voters ${view.voters.join(' ')}, silent ${view.silent ?? 'none'}, gap ${view.gap ?? 'none'}`,
    )
  }
  for (
    let count = isLarge ? LARGE_ROOM - dice.below(7) : 2 + dice.below(isPhones ? 2 : 3);
    count > 0;
    count--
  ) {
    const { name, room } = addPlayer(sim, run, dice)
    note(`${name} joins as ${room.id}`)
  }

  while (sim.now < FAULTY_MS * pace) {
    for (let count = dice.below(4); count > 0; count--) workload.act()
    attachments.act()
    // Often within a round trip of the last requests, where a fault does the most harm.
    await advance(dice.between(0, STEP_MS * pace))
    workload.interfere()
    faults.repairDue()
    if (isPhones && dice.chance(LOCK_CHANCE)) faults.lockPhone()
    else if (dice.chance(FAULT_CHANCE / pace)) faults.inject()
    if (dice.chance(PLAYER_FAULT_CHANCE)) playerFaults.inject()
    await advance(dice.between(0, STEP_MS * pace))
  }
  if (seed % CHANGE_OF_GUARD_EVERY === 0) await faults.changeGuard()
  for (const { endMs } = faults; sim.now <= endMs; faults.repairDue()) await advance(STEP_MS)

  if (!run.actors.some(({ dismissedAtMs }) => dismissedAtMs === Infinity)) faults.addNewcomer()
  note('all faults have ended')
  for (const { room } of run.survivors) room.configure({ visibility: undefined })
  for (let ms = 0; ms < HEALING_MS; ms += 10 * STEP_MS) await advance(10 * STEP_MS)
  // Before the closing transactions, which could carry a forgotten request along with them.
  const unsettled = violationsOf({ 'requests settle': requestsSettle }, run)
  for (const player of run.actors) workload.transact(player)
  run.isClosing = true
  await advance(CLOSING_MS)

  const violations = [
    ...steps.problems.map((problem) => ({ checker: 'at every step', problem })),
    ...unsettled,
    ...violationsOf(CHECKERS, run),
  ]
  return { violations, hadReset: run.players.some(({ resets }) => resets > 0), story, run }
}
