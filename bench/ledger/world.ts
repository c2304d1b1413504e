// What a large world costs, and whether a long game on phones loses anything.
import { createSimulation } from 'reckon-mesh/sim'
import { createRandom } from '../../sim/random.js'
import { quantile, timeOf } from './room.js'

const ORIGIN = { x: 0, y: 0, z: 0 }
const HOURS = 4

/** From an owner's end until another node owns all that it had. */
export async function measureAdoption(count: number, end: 'leave' | 'crash'): Promise<string> {
  const sim = createSimulation({ seed: 1, link: 'typical' })
  const [heir, owner] = [sim.join(), sim.join(), sim.join()] as const
  for (let x = 0; x < count; x++) owner.spawn({ position: { ...ORIGIN, x }, persistent: true })
  await sim.advance(60_000)
  const [startMs, entries] = [sim.now, heir.ledger.entries]
  if (end === 'leave') owner.leave()
  else sim.crash(owner)
  while (heir.owned.size < count) await sim.advance(50)
  return `${((sim.now - startMs) / 1000).toFixed(2)} s and ${heir.ledger.entries - entries} entries`
}

/** Processor time on a lone node, for a transaction that changes one key of a state of about 800 kB. */
export async function measureLargeState(rows: number, columns: number): Promise<string> {
  const sim = createSimulation()
  const room = sim.join()
  const table = <Value>(length: number, make: () => Value) =>
    Object.fromEntries(Array.from({ length }, (_, index) => [`k${index}`, make()]))
  const initial = table(rows, () => table(columns, () => 'x'.repeat(68)))
  room.share('map', initial, (map, { data }) => {
    Object.assign(map[`k${Number(data) % rows}`] ?? {}, { k0: String(data) })
    return map
  })
  const times: number[] = []
  for (let turn = 0; turn < 300; turn++) {
    const startMs = performance.now()
    await timeOf(sim, room.transact('paint', turn))
    times.push(performance.now() - startMs)
  }
  return `median ${quantile(times, 0.5).toFixed(2)} ms`
}

export async function measureSchedule(): Promise<string> {
  const cpuMsFor = async (count: number): Promise<number> => {
    const sim = createSimulation()
    const [room] = [sim.join(), sim.join()] as const
    await sim.advance(3000)
    const { user } = process.cpuUsage()
    for (let index = 0; index < count; index++)
      room.schedule({ type: 'tick', atMs: room.now() + 20_000 + (index * 10_000) / count })
    await sim.advance(35_000)
    return (process.cpuUsage().user - user) / 1000
  }
  await cpuMsFor(5000)
  const [few, many] = [await cpuMsFor(2500), await cpuMsFor(25_000)]
  return `${many.toFixed(0)} ms for 25,000, which is ${(many / few).toFixed(1)} times that for 2,500`
}

/** Each phone earns a coin every 2 s while it is awake, and is locked for 30 to 120 s at a time. */
export async function measurePhones(count: number): Promise<string> {
  const sim = createSimulation({ seed: count, link: 'typical' })
  const random = createRandom('phones')
  const phones = Array.from({ length: count }, () => {
    const room = sim.join()
    return { room, coins: room.share('coins', 0, (coins) => coins + 1), wakesAtMs: 0 }
  })
  let confirmed = 0
  while (sim.now < HOURS * 3_600_000) {
    await sim.advance(2000)
    for (const phone of phones.filter(({ wakesAtMs }) => wakesAtMs < sim.now)) {
      phone.room.transact('earn').then(() => confirmed++)
      if (random() > 0.03) continue
      phone.wakesAtMs = sim.now + 30_000 + 90_000 * random()
      sim.sleep(phone.room, phone.wakesAtMs - sim.now)
    }
  }
  await sim.advance(300_000)
  return `${phones.map(({ coins }) => coins.value).join(', ')} coins, of ${confirmed} confirmed in ${HOURS} hours`
}
