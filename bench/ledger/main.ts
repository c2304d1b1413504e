// npx tsx bench/ledger/main.ts [word]   measures the ledger in virtual time; a word picks some of the lines
import { measureFailover } from './failover.js'
import { measureMemory } from './footprint.js'
import { measureFreeze, measureLostVotes, measureSlowNode } from './health.js'
import { measureAdoption, measureLargeState, measurePhones, measureSchedule } from './world.js'

const BENCHMARKS: Record<string, () => Promise<string>> = {
  'world: adopting 10 entities of an owner that crashed': () => measureAdoption(10, 'crash'),
  'world: adopting 10,000 entities of an owner that left': () => measureAdoption(10_000, 'leave'),
  'world: changing a state of 100 by 100 keys': () => measureLargeState(100, 100),
  'world: changing a state of 10,000 keys in one object': () => measureLargeState(1, 10_000),
  'world: scheduled events': measureSchedule,
  'world: two phones': () => measurePhones(2),
  'world: three phones': () => measurePhones(3),
  'resuming after the arbiter leaves': () => measureFailover('leave'),
  'resuming after the arbiter goes silent': () => measureFailover('crash'),
  'resuming after a voter freezes': measureFreeze,
  'with a slow voter': () => measureSlowNode('voter'),
  'with a slow arbiter': () => measureSlowNode('arbiter'),
  'votes lost on the bad link, at 1 request a second': () => measureLostVotes('bad', 1),
  memory: measureMemory,
}

for (const [name, measure] of Object.entries(BENCHMARKS)) {
  if (name.includes(process.argv[2] ?? '')) console.log(`${name}: ${await measure()}`)
}
