import { VirtualWorld } from '../simulation.js'
import { ALWAYS, UNLESS_RESET, WITHIN_ONE_LINEAGE } from './checkers/index.js'
import { requestsSettle } from './checkers/requests-settle.js'
import { Dice } from './dice.js'
import { Faults } from './faults.js'
import { isHandover, isLineageBroken } from './lineage.js'
import { addPlayer } from './players.js'
import { type Checker, Run } from './run.js'
import { Workload } from './workload.js'

const FAULTY_MS = 25_000
const STEP_MS = 500
const FAULT_CHANCE = 0.16
/** Longer than the timeouts that can follow one another: a restart's 15 s, a silence's 20 s, and a redial. */
const HEALING_MS = 60_000
/** One seed in this many begins its healing with new nodes in place of the old. */
const CHANGE_OF_GUARD_EVERY = 10
const CLOSING_MS = 8000

export interface Violation {
  checker: string
  problem: string
}

export interface Outcome {
  violations: Violation[]
  /** The room had to go on without its ledger, so nodes that were reset or are gone need not agree with the rest. */
  lineageBroken: boolean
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
  const sim = new VirtualWorld({ seed, link: 'typical' })
  const run = new Run()
  const dice = new Dice(`faults:${seed}`)
  const story: string[] = []
  const note = (text: string): void => void story.push(`${(sim.now / 1000).toFixed(3)} s: ${text}`)
  const workload = new Workload(run, dice)
  const faults = new Faults(sim, run, dice, note)

  sim.host.onView = ({ to, view }) => {
    if (isHandover(run, to, view, sim.now)) run.handovers.add(view.epoch)
    if (run.views.some((seen) => seen.epoch === view.epoch && seen.incarnation === view.incarnation)) return
    run.views.push(view)
    note(
      `view ${view.epoch} of ${view.incarnation}: arbiter ${view.arbiter}, voters ${view.voters.join(' ')}`,
    )
  }
  for (let count = 2 + dice.below(3); count > 0; count--) {
    const { name, room } = addPlayer(sim, run, dice)
    note(`${name} joins as ${room.id}`)
  }

  while (sim.now < FAULTY_MS) {
    for (let count = dice.below(4); count > 0; count--) workload.act()
    // Often within a round trip of the last requests, where a fault does the most harm.
    await sim.advance(dice.between(0, STEP_MS))
    faults.repairDue()
    if (dice.chance(FAULT_CHANCE)) faults.inject()
    await sim.advance(dice.between(0, STEP_MS))
  }
  if (seed % CHANGE_OF_GUARD_EVERY === 0) await faults.changeGuard()
  for (const { endMs } = faults; sim.now <= endMs; faults.repairDue()) await sim.advance(STEP_MS)

  note('all faults have ended')
  await sim.advance(HEALING_MS)
  // Before the closing transactions, which could carry a forgotten request along with them.
  const unsettled = violationsOf({ 'requests settle': requestsSettle }, run)
  for (const player of run.survivors) workload.transact(player)
  await sim.advance(CLOSING_MS)

  const lineageBroken = isLineageBroken(run)
  const disagreements = lineageBroken
    ? violationsOf(UNLESS_RESET, run.among(run.survivors.filter(({ resets }) => resets === 0)))
    : violationsOf(WITHIN_ONE_LINEAGE, run)
  const violations = [...unsettled, ...violationsOf(ALWAYS, run), ...disagreements]
  return { violations, lineageBroken, story, run }
}
