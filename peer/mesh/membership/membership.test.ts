import { expect, it } from 'vitest'
import { CORES, createSimulation } from '../../../sim/simulation.js'
import { collect, until } from '../../ledger/testing/rooms.js'

/** Has the server answer the next joins with this refusal. Returns a function that ends that. */
function refuseJoins(sim, refusal) {
  const { server } = sim.host
  const connect = server.connect
  server.connect = (deliver, closed) => ({
    send() {
      deliver({ type: 'refused', message: 'no', ...refusal })
      closed()
    },
    close() {},
  })
  return () => Object.assign(server, { connect })
}

async function reconnectInto(refusal) {
  const sim = createSimulation()
  const room = sim.join()
  await CORES.get(room).joined
  const [closes, errors] = [collect(room, 'close'), collect(room, 'error')]
  sim.stopServer()
  sim.startServer()
  const recover = refuseJoins(sim, refusal)
  await sim.advance(10_000)
  recover()
  return { sim, room, closes, errors }
}

it.each(['bad-message', 'version-mismatch', 'wrong-password', 'a-code-of-a-later-release'])(
  'a member whose reconnection is refused with %s reports it once, and gets back in',
  async (code) => {
    const { sim, room, closes, errors } = await reconnectInto({ code })
    await until(sim, () => room.server === 'connected')
    expect([closes, errors]).toMatchObject([[], [{ code }]])
  },
)

it('a member that is turned out for good closes with the reason', async () => {
  const { closes } = await reconnectInto({ code: 'wrong-password', isFinal: true })
  expect(closes).toMatchObject([{ code: 'wrong-password' }])
})
