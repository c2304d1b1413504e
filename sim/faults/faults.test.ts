import { describe, expect, it } from 'vitest'
import { playSeed } from './scenario.js'

const SEEDS = 100
const BATCH = 20

describe('the fault simulation', () => {
  const firstSeeds = Array.from({ length: SEEDS / BATCH }, (_, batch) => 1 + batch * BATCH)

  it.each(firstSeeds)(`finds no violation in ${BATCH} seeds from %i`, { timeout: 120_000 }, async (first) => {
    for (let seed = first; seed < first + BATCH; seed++) {
      const { violations } = await playSeed(seed)
      expect(violations, `repeat it with: npm run soak -- --seed ${seed}`).toEqual([])
    }
  })

  it('repeats a seed exactly', async () => {
    const summarise = ({ story, run }) => [story, run.players.map(({ stretches }) => stretches)]
    expect(summarise(await playSeed(7))).toEqual(summarise(await playSeed(7)))
  })
})
