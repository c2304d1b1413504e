import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import * as z from 'zod'
import { createSimulation } from '../../../sim/index.js'
import { collect, ORIGIN, settle, startRoom, TYPICAL } from '../../ledger/testing/rooms.js'

const KEY = 'the-secret-key-of-ann'
const FIXTURE = readFileSync(new URL('fixtures/version-1.json', import.meta.url), 'utf8')
const at = (x) => ({ x, y: 0, z: 0 })
const shareScores = (room) =>
  room.share('scores', {}, (scores, { playerId }) => ({ ...scores, [playerId]: (scores[playerId] ?? 0) + 1 }))

/** A room that a save founds, with its state `count`. */
async function open(restore) {
  const sim = createSimulation()
  const room = sim.join({ restore })
  const count = room.share('count', 0, (count) => count + 1)
  await sim.advance(100)
  return { sim, room, count: count.value }
}

async function playAndSave() {
  const sim = createSimulation({ link: TYPICAL })
  const [ann, bob] = [sim.join({ playerKey: KEY }), sim.join()]
  for (const room of [ann, bob]) shareScores(room)
  await sim.advance(60_000)
  await settle(sim, ann.addObject('lift', { position: ORIGIN, data: { floor: 1 } }))
  const crate = ann.spawn({
    kind: 'crate',
    position: at(1),
    persistent: true,
    parent: ann.objects.get('lift'),
  })
  ann.spawn({
    kind: 'lamp',
    position: at(2),
    persistent: true,
    parent: crate,
    channels: { on: true },
    scale: 2,
  })
  ann.spawn({ kind: 'avatar', position: at(7), keepForMs: 20_000, preset: 'character', fields: { hp: 3 } })
  ann.spawn({ kind: 'spark', position: ORIGIN })
  const [ball, vase] = ['ball', 'vase'].map((key) => ann.declare(key, { kind: key, position: ORIGIN }))
  await sim.advance(1000)
  ball.teleport({ position: at(9) })
  vase.despawn()
  ann.transact('point')
  ann.claim('flag')
  ann.claim('medkit', { releaseAfterMs: 8000 })
  ann.claim('seat', { releaseOnLeave: true })
  ann.schedule({ type: 'past', atMs: ann.now() })
  ann.schedule({ type: 'bell', atMs: ann.now() + 6000 })
  ann.animateObject('lift', { to: at(10), durationMs: 10_000 })
  await sim.advance(2000)
  return JSON.stringify(await settle(sim, bob.save()))
}

test.each([
  ['a fresh save', playAndSave],
  ['the fixture of version 1', async () => FIXTURE],
])('%s founds a room that carries on from where it stood', async (_, makeSave) => {
  const text = await makeSave()
  const sim = createSimulation({ link: TYPICAL, seed: 2 })
  const founder = sim.join({ restore: text })
  expect([founder.restored, Math.round(founder.now())]).toEqual([true, JSON.parse(text).timeMs])
  expect(
    collect(founder, 'spawn')
      .map(({ kind }) => kind)
      .sort(),
  ).toEqual(['avatar', 'ball', 'crate', 'lamp'])
  const ann = sim.join({ playerKey: KEY, restore: text })
  const rooms = [founder, ann]
  const fired = rooms.map((room) => collect(room, 'scheduled'))
  const scores = [shareScores(ann)]
  await settle(sim, ann.transact('point'))
  scores.push(shareScores(founder))
  const [avatar] = await settle(sim, ann.reclaimed())
  expect(ann.restored).toBe(false)
  expect(avatar).toMatchObject({ fields: { hp: 3 }, position: at(7), transferable: false })
  expect(ann.objects.get('lift').animation.progress).toBeLessThan(0.7)
  for (const room of rooms)
    expect(['flag', 'medkit', 'seat'].map(room.playerOf)).toEqual([ann.playerId, ann.playerId, undefined])
  for (const room of rooms)
    for (const key of ['ball', 'vase']) room.declare(key, { kind: key, position: ORIGIN })

  await sim.advance(10_000)
  expect(scores.map(({ value }) => value)).toEqual(Array(2).fill({ [ann.playerId]: 2 }))
  expect(fired.map((events) => events.map(({ type }) => type))).toEqual([['bell'], ['bell']])
  expect(founder.ledger.checksum()).toBe(ann.ledger.checksum())
  for (const room of rooms) {
    const byKind = Object.fromEntries(
      [...room.owned.values(), ...room.replicas.values()].map((each) => [each.kind, each]),
    )
    expect(Object.keys(byKind).sort()).toEqual(['avatar', 'ball', 'crate', 'lamp'])
    expect(byKind.ball.position).toEqual(at(9))
    expect(byKind.lamp).toMatchObject({ position: at(13), channels: { on: true }, scale: { x: 2 } })
    expect(room.isTaken('medkit')).toBe(false)
  }
})

test('a save holds each claim together with the transaction that follows it, or neither', async () => {
  const { sim, rooms } = await startRoom(3)
  for (const room of rooms) room.share('count', 0, (count) => count + 1)
  await sim.advance(1000)
  let next = 0
  rooms[1].onStep(() => {
    rooms[1].claim(`coin-${next++}`)
    rooms[1].transact('collected')
  }, 20)
  for (const room of [...rooms, ...rooms]) {
    await sim.advance(330)
    const saved = await open(await settle(sim, room.save()))
    const claimed = Array.from({ length: next }, (_, index) => `coin-${index}`).filter(saved.room.isTaken)
    expect(claimed.length).toBeGreaterThan(0)
    expect(saved.count).toBe(claimed.length)
  }
})

test('a newcomer saves the whole room, with a state that it does not share', async () => {
  const { sim, rooms } = await startRoom(1)
  rooms[0].share('count', 5, (count) => count + 1)
  rooms[0].spawn({ position: ORIGIN, persistent: true, threshold: 0.7 })
  await settle(sim, rooms[0].transact('add'))
  const { room, count } = await open(await settle(sim, sim.join().save()))
  expect(count).toBe(6)
  expect([...room.owned.values()]).toMatchObject([{ persistent: true }])
})

test("a save keeps an entity's own settings", async () => {
  const { sim, rooms } = await startRoom(2)
  rooms[0].spawn({ position: ORIGIN, persistent: true, threshold: 0.7 })
  await sim.advance(1000)
  const { room } = await open(await settle(sim, rooms[1].save()))
  expect([...room.owned.values()]).toMatchObject([{ settings: { threshold: 0.7 } }])
})

test('a saved state that nobody has shared yet is in the next save', async () => {
  const { sim, room } = await open(`\uFEFF${FIXTURE}`)
  const again = await open(await settle(sim, room.save()))
  const scores = shareScores(again.room)
  await again.sim.advance(100)
  expect(scores.value).toEqual(JSON.parse(FIXTURE).states[0].value)
})

test.each(['0.2.0', '0.3.0'])('what release %s saved opens whole', async (release) => {
  const restore = readFileSync(new URL(`../../../compat/${release}/saved-room.json`, import.meta.url), 'utf8')
  const sim = createSimulation()
  const room = sim.join({ restore, playerKey: 'the-secret-key-of-ada' })
  const states = ['coins', 'names'].map((name) => room.share(name, null, (state) => state))
  const fired = collect(room, 'scheduled')
  const [hero] = await settle(sim, room.reclaimed())
  for (const key of ['ball', 'vase']) room.declare(key, { kind: key, position: ORIGIN })
  await sim.advance(1000)
  expect(states.map(({ value }) => value)).toEqual([5000, [room.playerId]])
  expect([room.playerOf('crown'), room.isTaken('ammo')]).toEqual([room.playerId, true])
  expect(room.objects.get('door')).toMatchObject({ data: { open: true }, position: { z: 4 } })
  expect(hero).toMatchObject({ fields: { hp: 7, bag: ['rope'] }, channels: { aim: 2.95, clip: 'walk' } })
  expect(hero.parent).toMatchObject({
    kind: 'car',
    fields: { fuel: 40 },
    position: { x: expect.closeTo(8.85) },
  })
  expect([room.owned.get('@ball').position.x, room.owned.has('@vase')]).toEqual([5, false])
  await sim.advance(60_000)
  expect([room.isTaken('ammo'), fired]).toMatchObject([false, [{ type: 'dawn', data: { day: 2 } }]])
})

const changed = (change) => {
  const saved = JSON.parse(FIXTURE)
  change(saved)
  return saved
}

test.each([
  [{ restore: FIXTURE.slice(0, 400) }, /not JSON, or was cut short/],
  [{ restore: { version: 1 } }, /not what room.save gives/],
  [{ restore: null }, /not what room.save gives/],
  [{ restore: ' '.repeat(34_000_000) }, /at most 33554432/],
  [{ restore: changed((saved) => (saved.version = 3)) }, /version 3.*update reckon-mesh/],
  [{ restore: changed((saved) => delete saved.claims[0].key) }, /damaged at "claims.0.key"/],
  [{ restore: changed((saved) => saved.objects.pop()) }, /"crate": its parent is missing/],
  [{ restore: changed((saved) => saved.entities.push(saved.entities[0])) }, /there twice/],
  [{ restore: FIXTURE, unitsPerMetre: 100 }, /unitsPerMetre 1,/],
  [{ restore: FIXTURE, kinds: { avatar: { fields: z.object({ hp: z.string() }) } } }, /"avatar".*hp/],
  [{ restore: FIXTURE, role: 'spectator' }, /spectator/],
])('a save that cannot open is refused by name, and founds nothing: %#', (options, reason) => {
  const sim = createSimulation()
  expect(() => sim.join(options)).toThrow(reason)
  expect(sim.join({ restore: FIXTURE }).restored).toBe(true)
})

test('room time goes on from a save, however early that was made', async () => {
  const sim = createSimulation()
  const room = sim.join()
  await sim.advance(120)
  const save = await settle(sim, room.save())
  expect(save.timeMs).toBeLessThan(250)
  expect(Math.round(createSimulation().join({ restore: save }).now())).toBe(save.timeMs)
})

/** A save of a room that was played for a minute by Ann, whose hero has 500 gold. */
async function saveWithHero() {
  const sim = createSimulation()
  const ann = sim.join({ playerKey: KEY })
  ann.spawn({ kind: 'hero', position: at(7), keepForMs: 30_000, fields: { gold: 500 } })
  await sim.advance(60_000)
  return settle(sim, ann.save())
}

test.each(['a friend brings', 'the host loads'])(
  'a new hero takes on the values of the one in a save that %s',
  async (how) => {
    const save = await saveWithHero()
    const sim = createSimulation({ link: TYPICAL, seed: 2 })
    const [ann, bob] = [sim.join({ playerKey: KEY }), sim.join()]
    expect(await settle(sim, ann.reclaimed())).toEqual([])
    const hero = ann.spawn({ kind: 'hero', position: ORIGIN, keepForMs: 30_000, fields: { gold: 0 } })
    const crate = ann.spawn({ position: ORIGIN, persistent: true })
    const despawned = collect(ann, 'despawn')
    await sim.advance(3000)
    const isLoad = how === 'the host loads'
    if (isLoad) ann.load(save)
    else sim.join({ restore: save })
    await sim.advance(5000)
    const heroes = [...bob.replicas.values()].filter(({ kind }) => kind === 'hero')
    expect(heroes).toMatchObject([{ id: hero.id, fields: { gold: 500 }, position: at(isLoad ? 7 : 0) }])
    expect(despawned.includes(crate)).toBe(isLoad)
  },
)

test('a save that steps the clock fires no event early, and no past one again', async () => {
  const restore = await saveWithHero()
  const sim = createSimulation({ link: TYPICAL, seed: 2 })
  const heard = []
  const join = (name, options) => {
    const room = sim.join(options)
    room.on('scheduled', ({ type }) => heard.push(`${name} ${type} ${Math.round(sim.now / 5000) * 5}`))
    return room
  }
  const first = join('first')
  first.schedule({ type: 'start', atMs: 0 })
  first.schedule({ type: 'end', atMs: 30_000 })
  await sim.advance(5000)
  join('friend')
  await sim.advance(5000)
  join('bringer', { restore })
  await sim.advance(30_000)
  expect(heard.sort()).toEqual(['bringer end 30', 'first end 30', 'first start 0', 'friend end 30'])
})

test('of two saves of version 1 the later stands, with what was done meanwhile', async () => {
  const earlier = JSON.parse(FIXTURE)
  const later = {
    ...earlier,
    timeMs: earlier.timeMs + 20_000,
    states: [{ name: 'count', value: 10 }],
    entities: earlier.entities.map((entity) => ({ ...entity, fields: { hp: 2 } })),
  }
  const sim = createSimulation({ link: TYPICAL })
  const first = sim.join({ restore: earlier })
  const count = first.share('count', 0, (count) => count + 1)
  await settle(sim, first.transact('add'))
  sim.join({ restore: later })
  await sim.advance(3000)
  expect(count.value).toBe(11)
  expect(new Set([...first.owned.values()].map(({ fields }) => fields.hp))).toEqual(new Set([2]))
})

test("a later save puts a scene object forward, after an earlier one and a friend's stand-in", async () => {
  const past = createSimulation()
  const player = past.join()
  const door = player.declare('door', { position: ORIGIN })
  const saves = []
  for (const x of [1, 2]) {
    await past.advance(20_000)
    door.setFields({ x })
    door.teleport({ position: at(x) })
    saves.push(await settle(past, player.save()))
  }
  const sim = createSimulation({ link: TYPICAL, seed: 2 })
  const own = sim.join().declare('door', { position: ORIGIN })
  await sim.advance(30_000)
  own.setFields({ x: 9 })
  own.teleport({ position: at(9) })
  for (const [index, restore] of saves.entries()) {
    sim.join({ restore })
    await sim.advance(3000)
    expect([own.fields.x, own.position.x]).toEqual([index + 1, index + 1])
  }
})
