import { expect, it } from 'vitest'
import { createSimulation } from '../../sim/index.js'
import { ORIGIN, settle } from '../ledger/testing/rooms.js'

const HERO = { kind: 'hero', position: ORIGIN, keepForMs: 30_000, fields: { gold: 0 } }
const goldOf = (room) => [...room.owned.values()].map(({ fields }) => fields.gold)

/** Players follow the manual's recipe for an avatar. All but Bob have a storage. */
function startFarm(avatar = HERO) {
  const sim = createSimulation({ link: 'typical' })
  const items = new Map()
  async function play(name) {
    const storage = { getItem: () => items.get(name), setItem: (_, text) => items.set(name, text) }
    const room = sim.join({
      playerKey: `the secret key of ${name}`,
      storage: name === 'Bob' ? undefined : storage,
    })
    const [kept] = await settle(sim, room.reclaimed())
    const hero = kept ?? room.spawn(avatar)
    await sim.advance(3000)
    return { room, hero }
  }
  async function endDay(...players) {
    await sim.advance(6000)
    for (const { room } of players) room.leave()
    sim.run(900_000)
  }
  return { sim, play, endDay }
}

it('a player who comes first and reloads keeps its handle, its gold and what it carried', async () => {
  const { play, endDay } = startFarm()
  const [ada, bob] = [await play('Ada'), await play('Bob')]
  bob.hero.setFields({ gold: 500 })
  bob.room.spawn({ kind: 'sword', parent: bob.hero, position: { x: 1, y: 0, z: 0 }, keepForMs: 30_000 })
  await endDay(ada, bob)
  const first = await play('Bob')
  await play('Cy')
  first.room.leave()
  const { room, hero } = await play('Bob')
  await play('Ada')
  const [sword, ...others] = [...room.owned.values()].filter((entity) => entity !== hero)
  expect([room.owned.has(hero.id), hero.fields.gold, others]).toEqual([true, 500, []])
  expect([sword.parent === hero, sword.position.x]).toEqual([true, 1])
})

it.each([
  [undefined, 200],
  [900, 900],
])(
  'an older save and then a newer one leave a player its latest gold; it earns %s between',
  async (earned, latest) => {
    const { play, endDay } = startFarm()
    const firstDay = [await play('Ada'), await play('Cy'), await play('Bob')]
    firstDay[2].hero.setFields({ gold: 100 })
    await endDay(...firstDay)
    const secondDay = [await play('Bob'), await play('Ada')]
    secondDay[0].hero.setFields({ gold: 200 })
    await endDay(...secondDay)
    await play('Cy')
    const { room, hero } = await play('Bob')
    if (earned) hero.setFields({ gold: earned })
    await play('Ada')
    expect([goldOf(room), hero.fields.gold]).toEqual([[latest], latest])
  },
)

it('a load brings back what was just despawned, and gives a respawned hero its old values', async () => {
  const { sim, play } = startFarm()
  const [{ room, hero }, bob] = [await play('Ada'), await play('Bob')]
  hero.setFields({ gold: 5 })
  const enemy = room.spawn({ kind: 'enemy', position: ORIGIN, persistent: true })
  const save = await settle(sim, room.save())
  enemy.despawn()
  hero.despawn()
  const again = room.spawn(HERO)
  await sim.advance(2000)
  await settle(sim, room.load(save))
  await sim.advance(10_000)
  expect([...bob.room.replicas.keys()].sort()).toEqual([enemy.id, again.id])
  expect(again.fields).toEqual({ gold: 5 })
})

it('a pet that only the newer save has joins the one that the older gave back', async () => {
  const { play, endDay } = startFarm()
  const pet = (name) => ({ ...HERO, fields: { name } })
  const firstDay = [await play('Ada'), await play('Cy'), await play('Bob')]
  firstDay[2].hero.setFields({ name: 'Rex' })
  await endDay(...firstDay)
  const secondDay = [await play('Ada'), await play('Bob')]
  secondDay[1].room.spawn(pet('Tom'))
  await endDay(...secondDay)
  await play('Cy')
  const { room } = await play('Bob')
  await play('Ada')
  expect([...room.owned.values()].map(({ fields }) => fields.name).sort()).toEqual(['Rex', 'Tom'])
})

it('a hero that has respawned still stands for the one in a save that comes later', async () => {
  const { sim, play, endDay } = startFarm()
  const firstDay = [await play('Ada'), await play('Bob')]
  firstDay[1].hero.setFields({ gold: 500 })
  await endDay(...firstDay)
  const { room, hero } = await play('Bob')
  hero.despawn()
  const again = room.spawn(HERO)
  await sim.advance(2000)
  await play('Ada')
  expect([goldOf(room), again.fields.gold]).toEqual([[500], 500])
})

it('a player who was away when the save came gets one hero, and the pets that it bought in both worlds', async () => {
  const { play, endDay } = startFarm()
  const buy = ({ room }, name) => room.spawn({ ...HERO, kind: 'pet', fields: { name } })
  const firstDay = [await play('Ada'), await play('Bob')]
  firstDay[1].hero.setFields({ gold: 500 })
  buy(firstDay[1], 'Rex')
  await endDay(...firstDay)
  const first = await play('Bob')
  buy(first, 'Tom')
  await play('Cy')
  first.room.leave()
  await play('Ada')
  const { room } = await play('Bob')
  const owned = [...room.owned.values()].map(({ fields }) => fields.name ?? fields.gold)
  expect(owned.sort()).toEqual([500, 'Rex', 'Tom'])
})

it('a saved hero that was spawned before its forerunner ended is not doubled', async () => {
  const { play, endDay } = startFarm()
  const firstDay = [await play('Ada'), await play('Bob')]
  firstDay[1].room.spawn({ ...HERO, fields: { gold: 500 } })
  firstDay[1].hero.despawn()
  await endDay(...firstDay)
  const first = await play('Bob')
  await play('Cy')
  first.room.leave()
  await play('Ada')
  expect(goldOf((await play('Bob')).room)).toEqual([500])
})

it('a load brings back a pet that died beside the one that the player started with', async () => {
  const { sim, play } = startFarm()
  const { room } = await play('Ada')
  const pet = room.spawn({ ...HERO, fields: { gold: 1 } })
  const save = await settle(sim, room.save())
  pet.despawn()
  await settle(sim, room.load(save))
  await sim.advance(2000)
  expect(goldOf(room).sort()).toEqual([0, 1])
})

it('a load does not double a hero that was spawned before its forerunner ended', async () => {
  const { sim, play } = startFarm()
  const { room, hero } = await play('Ada')
  hero.setFields({ gold: 500 })
  const save = await settle(sim, room.save())
  const again = room.spawn(HERO)
  hero.despawn()
  await sim.advance(2000)
  await settle(sim, room.load(save))
  await sim.advance(2000)
  expect([goldOf(room), again.fields.gold]).toEqual([[500], 500])
})

it('a character is not taken for the grave that it left, though the two have one kind', async () => {
  const { play, endDay } = startFarm({ ...HERO, preset: 'character' })
  const firstDay = [await play('Ada'), await play('Bob')]
  const { room, hero } = firstDay[1]
  hero.despawn()
  room.spawn({ ...HERO, fields: { gold: 1 } })
  room.spawn({ ...HERO, preset: 'character', fields: { gold: 500 } })
  await endDay(...firstDay)
  const bob = await play('Bob')
  await play('Ada')
  expect([goldOf(bob.room).sort(), bob.hero.fields.gold]).toEqual([[1, 500], 500])
})
