import { describe, expect, it } from 'vitest'
import { createSimulation } from '../../../sim/index.js'
import { collect, ORIGIN, settle } from '../../ledger/testing/rooms.js'

const playerKey = 'the-secret-key-of-the-farmer'
const ITEM = 'reckon-mesh:default'
const add = (sum, { data }) => sum + data
const herdOf = ({ owned, replicas }) => [...owned.values(), ...replicas.values()].length

function createStorage() {
  const items = new Map()
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, text) => void items.set(key, text),
  }
}

/** The manual's two ways to keep a room. */
const RECIPES = {
  storage: (sim, storage) => sim.join({ playerKey, storage }),
  autosave(sim, storage) {
    const room = sim.join({ playerKey, restore: storage.getItem(ITEM) ?? undefined })
    let seconds = 0
    const save = () =>
      room.save().then(
        (saved) => storage.setItem(ITEM, JSON.stringify(saved)),
        () => {},
      )
    room.onStep(() => ++seconds % 10 === 0 && save(), 1)
    return room
  },
}

/** A lone player with 70 coins and 3 sheep, all saved. */
async function startFarm(recipe = 'storage', storage = createStorage(), seed = 1) {
  const sim = createSimulation({ seed, link: 'typical' })
  const open = () => {
    const room = RECIPES[recipe](sim, storage)
    return { room, errors: collect(room, 'error'), coins: room.share('coins', 0, add) }
  }
  const farm = open()
  await settle(sim, farm.room.transact('sell', 70))
  for (let x = 0; x < 3; x++) farm.room.spawn({ position: { ...ORIGIN, x }, persistent: true })
  await sim.advance(12_000)
  return { sim, storage, open, farm }
}

async function contentOf(restore) {
  const sim = createSimulation()
  const room = sim.join({ restore })
  const coins = room.share('coins', 0, add)
  await sim.advance(100)
  return [coins.value, herdOf(room)]
}

describe.each(Object.keys(RECIPES))('with the recipe "%s", a farm outlasts', (recipe) => {
  it.each(
    Object.entries({
      'a reload': ({ farm }) => farm.room.leave(),
      'a second tab': () => {},
      'a crash': ({ sim, farm }) => sim.crash(farm.room),
      async 'a reload beside a spectator'({ sim, farm }) {
        sim.join({ role: 'spectator' })
        await sim.advance(2000)
        farm.room.leave()
      },
      async 'a friend who joins while the page is frozen'({ sim, farm }) {
        sim.sleep(farm.room, 50_000)
        await sim.advance(3000)
        sim.join().share('coins', 0, add)
        await sim.advance(70_000)
      },
      async 'a friend who came first'({ sim, farm }) {
        farm.room.leave()
        await sim.advance(300_000)
        sim.join().share('coins', 0, add)
      },
    }),
  )('%s', async (_, mishap) => {
    const scene = await startFarm(recipe)
    await mishap(scene)
    await scene.sim.advance(2000)
    const { room, coins, errors } = scene.open()
    await scene.sim.advance(50_000)
    expect([coins.value, herdOf(room), errors]).toEqual([70, 3, []])
    expect(await contentOf(scene.storage.getItem(ITEM))).toEqual([70, 3])
  })
})

describe('storage', () => {
  it('has what was asked for in the moment before leaving', async () => {
    const { storage, farm } = await startFarm()
    farm.room.transact('sell', 5)
    farm.room.spawn({ position: ORIGIN, persistent: true })
    farm.room.leave()
    expect(await contentOf(storage.getItem(ITEM))).toEqual([75, 4])
  })

  it('may answer later', async () => {
    const { items, getItem, setItem } = createStorage()
    const slow = { getItem: async (key) => getItem(key), setItem: async (key, text) => setItem(key, text) }
    const { sim, open, farm } = await startFarm('storage', slow)
    farm.room.leave()
    await sim.advance(300_000)
    const { room, coins } = open()
    await sim.advance(8000)
    expect([room.restored, coins.value, await contentOf(items.get(ITEM))]).toEqual([true, 70, [70, 3]])
  })

  it('that is full says so once, keeps what it had, and is written when it has room again', async () => {
    const { sim, storage, farm } = await startFarm()
    const { setItem } = storage
    storage.setItem = () => {
      throw new Error('the quota is exceeded')
    }
    farm.room.transact('sell', 1)
    await sim.advance(20_000)
    expect(farm.errors).toMatchObject([{ code: 'storage-failed', message: expect.stringMatching(/quota/) }])
    expect(await contentOf(storage.getItem(ITEM))).toEqual([70, 3])
    storage.setItem = setItem
    await sim.advance(6000)
    expect(await contentOf(storage.getItem(ITEM))).toEqual([71, 3])
  })

  it('that cannot be read is never written', async () => {
    const storage = { ...createStorage(), getItem: () => Promise.reject(new Error('access is denied')) }
    const { farm } = await startFarm('storage', storage)
    farm.room.leave()
    expect([farm.errors.map(({ code }) => code), storage.items.size]).toEqual([['storage-failed'], 0])
  })

  it.each([
    [(text) => text.slice(0, 200), /cut short/],
    [(text) => text.replace('"version":2', '"version":9'), /version 9/],
    [(text) => text.replace('"rows":[[', '"rows":[[7,'), /damaged at "world.rows/],
  ])('that holds a save which cannot open is refused by name, and left alone: %#', async (damage, reason) => {
    const { sim, storage, farm, open } = await startFarm()
    farm.room.leave()
    const damaged = damage(storage.getItem(ITEM))
    storage.setItem(ITEM, damaged)
    expect(open).toThrow(reason)
    await sim.advance(10_000)
    expect(storage.getItem(ITEM)).toBe(damaged)
  })
})

describe('a save of another world', () => {
  async function visit() {
    const { storage, farm: own } = await startFarm('storage', createStorage(), 2)
    own.room.transact('sell', 30)
    own.room.leave()
    const { sim, farm, open } = await startFarm()
    await sim.advance(700_000)
    const room = sim.join({ storage })
    const [errors, coins] = [collect(room, 'error'), room.share('coins', 0, add)]
    await sim.advance(15_000)
    return { sim, storage, farm, open, room, errors, coins }
  }

  it('is kept while the room plays on, until its player gives it up', async () => {
    const { sim, storage, room, errors, coins } = await visit()
    expect([coins.value, room.restored, errors.map(({ code }) => code)]).toEqual([70, false, ['other-world']])
    await expect(settle(sim, room.save())).rejects.toMatchObject({ code: 'other-world' })
    expect(await contentOf(storage.getItem(ITEM))).toEqual([100, 3])
    expect((await settle(sim, room.save({ force: true }))).worldId).toBe(room.worldId)
    expect(await contentOf(storage.getItem(ITEM))).toEqual([70, 3])
  })

  it("replaces the room's world if the host loads it, and no other player may", async () => {
    const { sim, storage, farm, room, coins } = await visit()
    const save = storage.getItem(ITEM)
    const resets = [farm.room, room].map((each) => collect(each, 'reset'))
    await expect(settle(sim, room.load(save))).rejects.toMatchObject({ code: 'unauthorized' })
    expect(() => farm.room.load(save.slice(1))).toThrow(/cannot load the save: it is not JSON/)
    await settle(sim, farm.room.load(save))
    await sim.advance(3000)
    expect([farm.coins.value, coins.value, herdOf(farm.room), herdOf(room)]).toEqual([100, 100, 3, 3])
    expect(resets.map(({ length }) => length)).toEqual([1, 1])
    expect((await settle(sim, room.save())).worldId).toBe(JSON.parse(save).worldId)
  })
})

it('an older save that the host loads stays, through a reload and a player who has the newer', async () => {
  const { sim, storage, farm, open } = await startFarm()
  const slot = storage.getItem(ITEM)
  await settle(sim, farm.room.transact('buy', -60))
  for (const sheep of [...farm.room.owned.values()]) sheep.despawn()
  const newer = await settle(sim, farm.room.save())
  await settle(sim, farm.room.load(slot))
  await sim.advance(2000)
  farm.room.leave()
  const { room, coins } = open()
  sim.join({ restore: newer })
  await sim.advance(10_000)
  expect([coins.value, herdOf(room)]).toEqual([70, 3])
})

describe('two players, each with a storage', () => {
  /** They have played together. Then each plays alone, and last of all the first joins the second. */
  async function meet(playFirst, playSecond) {
    const sim = createSimulation({ link: 'typical' })
    const storages = [createStorage(), createStorage()]
    const open = (index) => {
      const room = sim.join({ playerKey: playerKey + index, storage: storages[index] })
      return {
        room,
        coins: room.share('coins', 0, add),
        resets: collect(room, 'reset'),
        told: collect(room, 'transaction'),
      }
    }
    const together = [open(0), open(1)]
    await settle(sim, together[0].room.transact('sell', 10))
    await sim.advance(2000)
    for (const { room } of together) room.leave()
    await sim.advance(300_000)
    const alone = open(0)
    await settle(sim, playFirst(alone.room))
    alone.room.leave()
    await sim.advance(300_000)
    const second = open(1)
    await settle(sim, playSecond(second.room))
    await sim.advance(120_000)
    const first = open(0)
    await sim.advance(10_000)
    return { first, second, coins: [first.coins.value, second.coins.value] }
  }
  const sell = (room) => room.transact('sell', 1)

  it('lose nothing, though one has made more transactions than its save can replay', async () => {
    const { coins, first } = await meet(
      (room) => Promise.all(Array.from({ length: 1500 }, () => sell(room))),
      sell,
    )
    expect([coins, first.told.length < 2]).toEqual([[1511, 1511], true])
  })

  it('tell the one whose claim could not stand', async () => {
    const claim = (room) => room.claim('sword')
    const { first, second } = await meet(claim, claim)
    expect([first.resets, second.resets]).toMatchObject([[{ lost: [{ what: 'claim', key: 'sword' }] }], []])
  })

  it('go on from the save that one has loaded', async () => {
    const slot = (await startFarm()).storage.getItem(ITEM)
    const { coins, second } = await meet((room) => room.load(slot), sell)
    expect([coins, second.resets.length]).toEqual([[71, 71], 1])
  })
})

it('a setting of Infinity is saved, and a state that nobody shares any more does not fill the save', async () => {
  const { sim, storage, farm } = await startFarm()
  farm.room.leave()
  const room = sim.join({ playerKey, storage })
  room.spawn({ position: ORIGIN, persistent: true, angleThreshold: Infinity })
  await settle(sim, Promise.all(Array.from({ length: 40 }, () => room.transact('chat', 'x'.repeat(50_000)))))
  room.leave()
  expect(storage.getItem(ITEM).length).toBeLessThan(600_000)
  expect(createSimulation().join({ storage }).owned.size).toBe(4)
})

it('the save made at leaving is not overwritten by one that began before it', async () => {
  const { items, getItem, setItem } = createStorage()
  const reads = []
  let isSlow = false
  const slow = {
    setItem,
    getItem: (key) => (isSlow ? new Promise((done) => reads.push(() => done(getItem(key)))) : getItem(key)),
  }
  const { sim, farm } = await startFarm('storage', slow)
  isSlow = true
  await sim.advance(6000)
  farm.room.transact('sell', 1)
  farm.room.leave()
  for (const answer of reads) answer()
  await sim.advance(100)
  expect([reads.length, await contentOf(items.get(ITEM))]).toEqual([2, [71, 3]])
})

it('storage is refused with a quick match', () => {
  expect(() => createSimulation().join({ match: 'duel', storage: createStorage() })).toThrow(
    /storage cannot go with match/,
  )
})

it('a transaction that ran just before leaving is not told again after the restore', async () => {
  const { sim, farm, open } = await startFarm()
  await settle(sim, farm.room.transact('sell', 1))
  farm.room.leave()
  await sim.advance(300_000)
  const { room, coins } = open()
  const told = collect(room, 'transaction')
  await sim.advance(1000)
  expect([coins.value, told]).toEqual([71, []])
})
