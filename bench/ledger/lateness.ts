import { type FullRoom, quantile, startRoom } from './room.js'

const ADAPTING_S = 20
const TRANSACTIONS = 2000

/** Sends transactions at a steady rate, and gives the share of runs, on all nodes, that were late. */
async function play({ sim, rooms, follower }: FullRoom, perS: number, count: number): Promise<string> {
  const total = (figure: 'transactions' | 'lateTransactions'): number =>
    rooms.reduce((sum, room) => sum + room.ledger[figure], 0)
  const [ranBefore, lateBefore] = [total('transactions'), total('lateTransactions')]
  const delays: number[] = []
  for (let turn = 0; turn < count; turn++) {
    follower(turn).transact('step', turn)
    await sim.advance(1000 / perS)
    delays.push(follower(turn).ledger.delayMs)
  }
  const late = (total('lateTransactions') - lateBefore) / (total('transactions') - ranBefore)
  return `${(100 * late).toFixed(2)}% late at a median delay of ${quantile(delays, 0.5)} ms`
}

export async function measureLateness(perS: number): Promise<string> {
  const room = await startRoom(1)
  await play(room, perS, ADAPTING_S * perS)
  const typical = await play(room, perS, TRANSACTIONS)

  for (const a of room.rooms) {
    for (const b of room.rooms) if (a !== b) room.sim.setLink(a, b, { delayMs: 195, jitterMs: 45 })
  }
  await play(room, perS, ADAPTING_S * perS)
  return `${typical}; with latency tripled, ${await play(room, perS, TRANSACTIONS)}`
}
