import { describe, expect, it } from 'vitest'
import { collect, settle, startAlone, until } from './testing/rooms.js'

describe('when the only voter is gone', () => {
  it.each(['leaves', 'crashes'])('the member that holds the most carries on, after it %s', async (how) => {
    const { sim, founder } = await startAlone()
    const elder = sim.join()
    sim.setLink(founder, elder, { loss: 1 })
    const holder = sim.join()
    const resets = [elder, holder].map((room) => collect(room, 'reset'))
    await until(sim, () => holder.holderOf('medkit'))
    expect(holder.ledger.voting).toBe(false)
    if (how === 'leaves') founder.leave()
    else sim.crash(founder)

    expect(await settle(sim, elder.claim('medkit'))).toBe(false)
    await until(sim, () => elder.ledger.voting && holder.ledger.voting)
    expect([elder.holderOf('medkit'), holder.holderOf('medkit')]).toEqual([founder.id, founder.id])
    expect(resets.flat()).toEqual([])
  })

  it('a member that does not answer holds the successor up for 3 s', async () => {
    const { sim, founder } = await startAlone()
    const [successor, mute] = [sim.join(), sim.join()]
    for (const room of [founder, successor]) sim.setLink(mute, room, { loss: 1 })
    await until(sim, () => successor.holderOf('medkit'))
    founder.leave()
    expect(await settle(sim, successor.claim('ammo'), 3200)).toBe(true)
  })

  it('a newcomer is told if that node crashed before it had the ledger', async () => {
    const { sim, founder } = await startAlone()
    const newcomer = sim.join()
    const resets = collect(newcomer, 'reset')
    sim.crash(founder)
    expect(await settle(sim, newcomer.claim('medkit'))).toBe(true)
    expect(resets).toHaveLength(1)
  })
})
