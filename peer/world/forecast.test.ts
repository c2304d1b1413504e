import { describe, expect, it } from 'vitest'
import { collect, ORIGIN, settle, startRoom, until } from '../ledger/testing/rooms.js'

const link = { delayMs: 65, jitterMs: 0, loss: 0 }
const append = (list, { data }) => [...list, data]
const on = (room, { id }) => room.owned.get(id) ?? room.replicas.get(id)

async function start(count = 4) {
  const { sim, rooms } = await startRoom(count, { link })
  const lists = rooms.map((room) => room.share('list', [], append))
  await settle(sim, rooms[0].addObject('note', { data: { text: '', colour: 'white' } }))
  await sim.advance(2000)
  return { sim, rooms, lists }
}

describe('an act shows', () => {
  it('on its own screen at once, on the others after one trip, and is final after three', async () => {
    const { sim, rooms, lists } = await start(8)
    const shown = (index) => [
      lists[index].predicted,
      rooms[index].objects.get('note').data.text,
      rooms[index].isTaken('key'),
    ]
    const events = collect(rooms[6], 'predicted')
    rooms[7].transact('add', 'a')
    rooms[7].patchObject('note', { text: 'hello' })
    const claim = rooms[7].claim('key')
    expect([shown(7), lists[7].value, shown(6)]).toEqual([[['a'], 'hello', true], [], [[], '', false]])
    await sim.advance(70)
    expect([shown(6), lists[6].value, rooms[6].holderOf('key')]).toEqual([
      [['a'], 'hello', true],
      [],
      undefined,
    ])
    expect(await settle(sim, claim, 140)).toBe(true)
    await sim.advance(500)
    expect(lists.map(({ value }) => value)).toEqual(Array(8).fill(['a']))
    // It did not flicker on its way to being final.
    expect(events).toEqual([{ name: 'list', value: ['a'] }])
  })

  it('in the order of the log at last, whatever order was predicted', async () => {
    const { sim, rooms, lists } = await start()
    sim.setLink(rooms[0], rooms[1], { delayMs: 150 })
    rooms[1].transact('add', 'first asked')
    await sim.advance(20)
    rooms[2].transact('add', 'first ordered')
    await sim.advance(70)
    expect(lists[3].predicted).toEqual(['first asked', 'first ordered'])
    await sim.advance(2000)
    for (const { value, predicted } of lists)
      expect([value, predicted]).toEqual(Array(2).fill(['first ordered', 'first asked']))
  })

  it('and is taken back if its node crashes before the arbiter has heard of it', async () => {
    const { sim, rooms, lists } = await start()
    sim.setLink(rooms[0], rooms[1], { loss: 1 })
    rooms[1].transact('add', 'lost')
    rooms[1].removeObject('note')
    await sim.advance(100)
    expect([lists[2].predicted, rooms[2].objects.size]).toEqual([['lost'], 0])
    sim.crash(rooms[1])
    await sim.advance(30_000)
    expect([lists[2].predicted, rooms[2].objects.size]).toEqual([[], 1])
  })
})

describe('a claim with a transaction', () => {
  it('runs it for the winner alone, and the loser takes its prediction back', async () => {
    const { sim, rooms, lists } = await start()
    const claims = [1, 2].map((index) =>
      rooms[index].claim('sword', { transact: { type: 'loot', data: index } }),
    )
    expect([lists[1].predicted, lists[2].predicted]).toEqual([[1], [2]])
    const winner = 1 + (await settle(sim, Promise.all(claims))).indexOf(true)
    await sim.advance(1000)
    for (const { value, predicted } of lists) expect([value, predicted]).toEqual([[winner], [winner]])
  })

  it.each([0, 50, 120, 200])('is whole or absent if its node crashes %i ms later', async (afterMs) => {
    const { sim, rooms, lists } = await start()
    rooms[1].claim('sword', { transact: { type: 'loot', data: 'sword' } })
    await sim.advance(afterMs)
    sim.crash(rooms[1])
    await sim.advance(30_000)
    expect(lists[2].value).toEqual(rooms[2].isTaken('sword') ? ['sword'] : [])
  })
})

it('patches of different keys both stand, and so do two quick edits by one node', async () => {
  const { sim, rooms } = await start()
  const [, a, b] = rooms
  await settle(
    sim,
    Promise.all([a.patchObject('note', { text: 'hi' }), b.patchObject('note', { colour: 'red' })]),
  )
  for (const edit of [{ size: 2 }, { isBold: true }])
    a.updateObject('note', { ...a.objects.get('note').data, ...edit })
  await sim.advance(1000)
  for (const room of rooms)
    expect(room.objects.get('note').data).toEqual({ text: 'hi', colour: 'red', size: 2, isBold: true })
})

describe('a confirmed hit', () => {
  async function startFight(hp) {
    const { sim, rooms } = await startRoom(4)
    const enemy = rooms[1].spawn({ position: ORIGIN, persistent: true, fields: { hp } })
    for (const room of rooms)
      room.on('hit', ({ target }) => {
        if (!target?.isMine) return
        target.setFields({ hp: target.fields.hp - 1 })
        if (target.fields.hp === 0) target.despawn()
      })
    await until(sim, () => rooms.every((room) => on(room, enemy)))
    return { sim, rooms, enemy }
  }

  it.each(['gives it away', 'leaves', 'crashes'])(
    'does its damage once, though the owner %s',
    async (mishap) => {
      const { sim, rooms, enemy } = await startFight(1000)
      const [, owner, heir, shooter] = rooms
      const verdicts = []
      for (let shot = 0; shot < 60; shot++) {
        verdicts.push(shooter.hit(on(shooter, enemy)))
        await sim.advance(40)
        if (shot !== 20) continue
        if (mishap === 'crashes') sim.crash(owner)
        else if (mishap === 'leaves') owner.leave()
        else owner.giveOwnership(enemy, heir.id)
      }
      const confirmed = (await settle(sim, Promise.all(verdicts))).filter(({ confirmed }) => confirmed).length
      await sim.advance(1000)
      expect([confirmed, on(shooter, enemy).fields.hp]).toEqual([60, 940])
    },
  )

  it('is the only one, if it kills', async () => {
    const { sim, rooms, enemy } = await startFight(1)
    const verdicts = await settle(
      sim,
      Promise.all([0, 2, 3].map((index) => rooms[index].hit(on(rooms[index], enemy)))),
    )
    expect(verdicts.filter(({ confirmed }) => confirmed)).toHaveLength(1)
  })

  it.each([3600, 10_000])(
    'may be on a target that froze on the move, %i ms after its owner crashed',
    async (afterMs) => {
      const { sim, rooms, enemy } = await startFight(9)
      const startMs = sim.now
      rooms[1].onStep(() => enemy.move({ position: { ...ORIGIN, x: (sim.now - startMs) / 150 } }))
      await sim.advance(2000)
      sim.crash(rooms[1])
      await sim.advance(afterMs)
      rooms[3].update()
      expect(await settle(sim, rooms[3].hit(on(rooms[3], enemy)))).toMatchObject({ confirmed: true })
    },
  )
})

it('a burst costs a few calls of the reducer for each transaction, and one may change its draft and return nothing', async () => {
  const { sim, rooms } = await startRoom(3, { link })
  let calls = 0
  const tally = rooms[2].share('tally', { count: 0 }, (state) => {
    calls++
    state.count++
  })
  for (const name of ['predicted', 'state']) rooms[2].on(name, () => tally.predicted)
  await sim.advance(1000)
  await settle(sim, Promise.all(Array.from({ length: 500 }, (_, index) => rooms[1].transact('add', index))))
  await sim.advance(500)
  expect([tally.value, tally.predicted]).toEqual(Array(2).fill({ count: 500 }))
  expect(calls).toBeLessThan(3 * 500)
})

it.each(['typical', 'bad'])('a contested act never flickers on a %s link', async (link) => {
  const { sim, rooms } = await startRoom(4, { link })
  const lists = rooms.map((room) => room.share('list', [], append))
  await settle(sim, rooms[0].addObject('note', { data: {} }))
  await sim.advance(2000)
  for (let round = 0; round < 24; round++) {
    const key = `key-${round}`
    const rivals = [round % 4, (round + 1 + (round % 3)) % 4]
    /** Who has the coin and whose object stands, on every screen; and on the rivals' own, whose edit. */
    const views = rooms.flatMap((room, index) => [
      () => lists[index].predicted[round],
      () => room.objects.get(key)?.data,
      ...(rivals.includes(index) ? [() => room.objects.get('note').data[key]] : []),
    ])
    const seen = views.map(() => [])
    for (let frame = 0; frame < 200; frame++) {
      for (const [turn, index] of rivals.entries()) {
        if (frame !== turn * (round % 2)) continue
        rooms[index].claim(key, { transact: { type: 'coin', data: index } })
        rooms[index].addObject(key, { data: index })
        rooms[index].patchObject('note', { [key]: index })
      }
      for (const [at, view] of views.entries()) if (seen[at].at(-1) !== view()) seen[at].push(view())
      await sim.advance(16)
    }
    expect(seen.filter((values) => values.length > 2 || values.includes(undefined))).toEqual([])
  }
})

it.each([0, 250, 500, 750])(
  "a leaver's last transaction stays predicted until it is final, %i ms on",
  async (afterMs) => {
    const { sim, rooms } = await start(7)
    const leaver = rooms.findLast(({ ledger }) => !ledger.voting)
    const others = rooms.filter((room) => room !== leaver).map((room) => collect(room, 'predicted'))
    await sim.advance(afterMs)
    leaver.transact('add', 'a').catch(() => {})
    await sim.advance(20)
    leaver.leave()
    await sim.advance(3000)
    for (const events of others) expect(events.map(({ value }) => value)).toEqual([['a']])
  },
)
