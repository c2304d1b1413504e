import { expect, it } from 'vitest'
import { createSimulation } from './index.js'

/** Two nodes with a claim between them, cut off from a server that has just restarted. */
async function restartedWithout(options = {}) {
  const sim = createSimulation({ seed: 1 })
  const members = [sim.join(options), sim.join(options)]
  await sim.advance(2000)
  const claim = members[1].claim('flag')
  await sim.advance(1000)
  expect(await claim).toBe(true)
  for (const node of members) sim.setServerReachable(node, false)
  sim.stopServer()
  await sim.advance(1000)
  sim.startServer()
  async function letThemReturn() {
    await sim.advance(1000)
    for (const node of members) sim.setServerReachable(node, true)
    await sim.advance(30_000)
  }
  return { sim, members, letThemReturn }
}

it('a newcomer who founded the room during a restart gets the older world, and loses nothing', async () => {
  const { sim, members, letThemReturn } = await restartedWithout()
  const newcomer = sim.join()
  const resets = []
  for (const node of [...members, newcomer]) node.on('reset', () => resets.push(node.id))
  await letThemReturn()
  expect(resets).toEqual([])
  expect(newcomer.peers.size).toBe(2)
  expect(newcomer.holderOf('flag')).toBe(members[1].id)
})

it.each([undefined, 'mine'])('a stranger with the password %s never meets the members', async (password) => {
  const { sim, members, letThemReturn } = await restartedWithout({ password: 'sesame' })
  const stranger = sim.join({ password })
  const met = []
  stranger.on('join', (peer) => met.push(peer.id))
  const errors = []
  stranger.on('error', (error) => errors.push(error.code))
  await letThemReturn()
  const friend = sim.join({ password: 'sesame' })
  await sim.advance(3000)
  expect(met).toEqual([])
  expect(errors).toEqual(password ? [] : ['wrong-password'])
  expect(new Set(friend.peers.keys())).toEqual(new Set(members.map(({ id }) => id)))
  expect(friend.holderOf('flag')).toBe(members[1].id)
})
