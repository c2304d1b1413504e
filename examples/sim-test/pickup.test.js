import assert from 'node:assert/strict'
import { test } from 'node:test'
import { createSimulation } from 'reckon-mesh/sim'

/** The game under test: a player runs along x, and tries for the medkit at the origin. */
function startPlayer(room, startX) {
  const position = { x: startX, y: 0, z: 0 }
  const player = room.spawn({ kind: 'player', position, fields: { hp: 50 } })
  const stop = room.onStep(async (dtS) => {
    position.x -= Math.sign(startX) * 5 * dtS
    player.move({ position })
    if (Math.abs(position.x) > 0.5) return
    stop()
    if (await room.claim('medkit')) player.setFields({ hp: 100 })
  })
}

test('when two players reach the medkit together on a bad network, one is healed, and both agree', async () => {
  const sim = createSimulation({ seed: 1, link: { delayMs: 150, jitterMs: 50, loss: 0.05 } })
  const rooms = [sim.join(), sim.join()]
  await sim.advance(3000)

  startPlayer(rooms[0], -10)
  startPlayer(rooms[1], 10)
  await sim.advance(10_000)

  for (const room of rooms) {
    const players = [...room.owned.values(), ...room.replicas.values()]
    const healed = players.filter((player) => player.fields.hp === 100).map((player) => player.ownerId)
    assert.equal(players.length, 2)
    assert.deepEqual(healed, [rooms[0].holderOf('medkit')])
  }
})
