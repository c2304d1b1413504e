// npx tsx bench/ledger/main.ts [word]   measures the ledger in virtual time; a word picks some of the lines
import { measureIdle, measureMemory } from './footprint.js'
import { measureFreeze, measureLostVotes, measureSlowNode } from './health.js'
import { measureClaims, measureFailover } from './latency.js'
import { measureLateness } from './lateness.js'

const BENCHMARKS: Record<string, () => Promise<string>> = {
  'a claim settles': () => measureClaims(0),
  'a claim settles among 10 transactions a second': () => measureClaims(10),
  'resuming after the arbiter leaves': () => measureFailover('leave'),
  'resuming after the arbiter goes silent': () => measureFailover('crash'),
  'resuming after a member freezes': measureFreeze,
  'with a slow member': () => measureSlowNode('member'),
  'with a slow arbiter': () => measureSlowNode('arbiter'),
  'votes lost on the typical link, at 1 request a second': () => measureLostVotes('typical', 1),
  'votes lost on the typical link, at 10 requests a second': () => measureLostVotes('typical', 10),
  'votes lost on the bad link, at 1 request a second': () => measureLostVotes('bad', 1),
  'votes lost on the bad link, at 10 requests a second': () => measureLostVotes('bad', 10),
  '1 transaction a second': () => measureLateness(1),
  '10 transactions a second': () => measureLateness(10),
  '50 transactions a second': () => measureLateness(50),
  'an idle ledger sends': measureIdle,
  memory: measureMemory,
}

for (const [name, measure] of Object.entries(BENCHMARKS)) {
  if (name.includes(process.argv[2] ?? '')) console.log(`${name}: ${await measure()}`)
}
