import { expect, it } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { collect, ORIGIN, settle, startRoom, until } from '../ledger/testing/rooms.js'
import { merge, standingOf } from './meeting.js'
import { run } from './rules/run.js'
import { createTables, listTables } from './tables.js'
import { upsetsOf } from './upsets.js'

const [ANN, BOB, ANN_AGAIN] = ['a', 'b', 'c'].map((letter) => letter.repeat(12))
const act = (from, serial, operation, atMs = 1000) => {
  const player = from === BOB ? undefined : 'ann'
  return { from, player, serial, operation, askedMs: atMs, atMs, tick: atMs / 100 }
}
const duty = (operation, atMs) => act(BOB, 0, operation, atMs)
const stamps = { fields: [0, 0], motion: [0, 0] }
const stateOf = (id, more) => ({ id, place: { atMs: 0, position: ORIGIN }, stamps, ...more })

function worldOf(...acts) {
  const tables = createTables()
  for (const each of [duty({ op: 'found', id: 'world', alias: 'room' }), ...acts]) run(tables, each)
  return listTables(tables)
}

it('two branches that ran the same requests upset a node only if the order or a result differs', () => {
  const [ann, bob] = [ANN, BOB].map((from) => act(from, 1, { op: 'claim', key: 'prize' }))
  const [first, second] = [ANN, BOB].map((from) => act(from, 2, { op: 'transact', type: 'point' }))
  const lostOf = (before, after) =>
    upsetsOf(worldOf(...before), worldOf(...after), undefined, true).map(({ lost }) => lost)
  expect(lostOf([bob], [bob, ann])).toEqual([])
  expect(lostOf([first], [first, second])).toEqual([])
  expect(lostOf([second], [first, second])).toEqual([[]])
  expect(lostOf([second, first], [first, second])).toEqual([[]])
  expect(lostOf([bob], [ann, bob])).toEqual([[{ what: 'claim', key: 'prize', playerId: BOB }]])
})

it.each([true, false])('a player keeps what it got back on one branch; said goodbye: %s', (saidGoodbye) => {
  const id = `${ANN}.0`
  const shared = [
    act(ANN_AGAIN, 1, { op: 'pass' }),
    act(ANN, 1, { op: 'create', rows: [{ id, epoch: 0, keepForMs: 500 }], states: [stateOf(id)] }),
    duty({ op: 'left', node: ANN, saidGoodbye }),
  ]
  const room = { world: worldOf(...shared, duty({ op: 'expire', keys: [], ids: [id] })), timeMs: 2000 }
  const back = duty({ op: 'back', who: { node: ANN_AGAIN, player: 'ann' } })
  const copy = { world: worldOf(...shared, back), timeMs: 2000 }
  const ownersWith = (members) =>
    merge(room, copy, false, { nowMs: 2000, tick: 20, members }).rows.flatMap(([, { owner, away }]) =>
      away ? [] : owner,
    )
  expect(ownersWith([BOB, ANN_AGAIN])).toEqual([ANN_AGAIN])
  expect(ownersWith([BOB])).toEqual([])
})

it('a late request for a row adds its values to a seized entity, and revives no ended one', () => {
  const id = `${ANN}.0`
  const seize = act(BOB, 1, { op: 'seize', id, epoch: 0, terms: {}, states: [stateOf(id)] })
  const late = stateOf(id, { fields: { hp: 3 }, stamps: { ...stamps, fields: [0, 900] } })
  const create = act(ANN, 1, { op: 'create', rows: [{ id, epoch: 0 }], states: [late] })
  expect(worldOf(seize, create)).toMatchObject({
    rows: [[id, { owner: BOB }]],
    values: [[id, { fields: { hp: 3 } }]],
  })
  expect(worldOf(seize, duty({ op: 'left', node: BOB, saidGoodbye: true }), create).rows).toEqual([])
  const gift = act(ANN, 2, { op: 'release', id, epoch: 0, to: { node: ANN_AGAIN } })
  expect(worldOf(create, gift, duty({ op: 'left', node: ANN_AGAIN, saidGoodbye: true }), seize).rows).toEqual(
    [],
  )
})

it("a deposed arbiter's unconfirmed claim does not overrule that of a player who has left", async () => {
  const { sim, rooms } = await startRoom(2)
  const [deposed, winner] = rooms
  sim.setLink(deposed, winner, { loss: 1 })
  sim.setServerReachable(deposed, false)
  const unconfirmed = deposed.claim('prize')
  expect(await settle(sim, winner.claim('prize'))).toBe(true)
  winner.leave()
  sim.setServerReachable(deposed, true)
  expect(await settle(sim, unconfirmed)).toBe(false)
  expect(deposed.holderOf('prize')).toBe(winner.id)
})

it('a field that only a bystander heard reaches whoever adopts the entity after its wait', async () => {
  const { sim, rooms } = await startRoom(3)
  const [heir, bystander, owner] = rooms
  const cart = owner.spawn({ position: ORIGIN, keepForMs: 3000, persistent: true })
  await sim.advance(1000)
  sim.setLink(owner, heir, { loss: 1 })
  cart.setFields({ load: 7 })
  await until(sim, () => bystander.replicas.get(cart.id).fields.load === 7)
  sim.crash(owner)
  await until(sim, () => heir.owned.has(cart.id))
  await sim.advance(2000)
  expect(heir.owned.get(cart.id).fields).toEqual({ load: 7 })
})

it('a transaction that only a save holds fires on the node that brings the save', async () => {
  const sim = createSimulation({ link: 'typical' })
  const items = new Map()
  const storage = { getItem: (key) => items.get(key), setItem: (key, text) => items.set(key, text) }
  const [stayer, leaver] = [sim.join(), sim.join({ storage })]
  await sim.advance(3000)
  sim.setLink(stayer, leaver, { loss: 1 })
  sim.setServerReachable(leaver, false)
  leaver.transact('point').catch(() => {})
  await sim.advance(1000)
  leaver.leave()
  const ran = [stayer, sim.join({ storage })].map((room) => collect(room, 'transaction'))
  await sim.advance(20_000)
  expect(ran.map(({ length }) => length)).toEqual([1, 1])
})

it('a node that sleeps while its stand-in gives way still fires what was scheduled in it', async () => {
  const sim = createSimulation({ link: 'typical' })
  const holder = sim.join()
  await settle(sim, holder.claim('flag'))
  sim.sleep(holder, 80_000)
  await sim.advance(1000)
  const [awake, sleeper] = [sim.join(), sim.join()]
  await until(sim, () => sleeper.worldId && sleeper.worldId !== holder.worldId)
  sim.sleep(sleeper, 80_000)
  await sim.advance(30_000)
  const fired = [awake, sleeper].map((room) => collect(room, 'scheduled'))
  await settle(sim, awake.schedule({ type: 'bell', atMs: awake.now() + 1000 }))
  await sim.advance(100_000)
  expect(sleeper.worldId).toBe(holder.worldId)
  expect(fired.map(({ length }) => length)).toEqual([1, 1])
})

it('a copy that is only further along in time resets nobody', () => {
  const room = { world: worldOf(act(ANN, 1, { op: 'claim', key: 'prize' })), timeMs: 2000 }
  expect(standingOf(room, { world: worldOf(), timeMs: 60_000 })).toBe('room')
  expect(standingOf(room, { world: worldOf(), timeMs: 2000 })).toBe('contained')
})

it('a save that stands by one open request puts no timer of the live room back', () => {
  const bell = act(BOB, 1, { op: 'schedule', type: 'bell', atMs: 30_000 })
  const room = { world: worldOf(bell), timeMs: 9000 }
  const save = {
    world: worldOf(bell, act(ANN, 1, { op: 'claim', key: 'prize' })),
    timeMs: 2000,
    isSave: true,
  }
  expect(standingOf(room, save)).toBe('copy')
  const { schedule } = merge(room, save, true, { nowMs: 9000, tick: 90, members: [BOB] })
  expect(schedule).toMatchObject([[expect.any(String), { atMs: 30_000 }]])
})

it('a release that comes after an adoption outranks what others had heard of its owner', () => {
  const id = `${ANN}.0`
  const guessed = stateOf(id, { stamps: { ...stamps, motion: [0, 900] } })
  const tables = createTables(
    worldOf(
      act(ANN, 1, { op: 'create', rows: [{ id, epoch: 0, persistent: true }], states: [guessed] }),
      duty({ op: 'left', node: ANN, heir: { node: BOB } }),
    ),
  )
  const states = [stateOf(id, { channels: { aim: 1 } })]
  run(tables, act(ANN, 2, { op: 'release', id, epoch: 0, to: { node: ANN_AGAIN }, states }), 'no such player')
  expect(tables.values.get(id).channels).toMatchObject({ aim: 1 })
})

it('a persistent entity whose row comes long after its owner left has the last fields that were heard', async () => {
  const { sim, rooms } = await startRoom(3)
  const [owner, heir, sleeper] = rooms
  sim.stopServer()
  sim.sleep(sleeper, 40_000)
  const crate = owner.spawn({ position: ORIGIN, persistent: true })
  await sim.advance(1000)
  crate.setFields({ load: 7 })
  await sim.advance(1000)
  sim.crash(owner)
  await sim.advance(50_000)
  sim.startServer()
  const adopted = () => [heir, sleeper].map(({ owned }) => owned.get(crate.id)).find(Boolean)
  await until(sim, adopted)
  await sim.advance(2000)
  expect(adopted().fields).toEqual({ load: 7 })
})
