import { expect, test } from 'vitest'
import { launchChromium, openTab, startPageServer, startServer, untilLinked } from './testing/index.js'

const POSITION = { x: 1, y: 2, z: 3 }

async function start() {
  const [browser, site, { url }] = await Promise.all([launchChromium(), startPageServer(), startServer()])
  const join = (tab, options = {}) =>
    tab.evaluate(
      async (joinOptions) => {
        window.room = await reckon.joinRoom({ playerKey: reckon.playerKeyOfTab(), ...joinOptions })
        window.scores = room.share('scores', {}, (all, { playerId }) => ({
          ...all,
          [playerId]: (all[playerId] ?? 0) + 1,
        }))
        room.on('error', () => {})
        room.on('close', (error) => Object.assign(window, { ending: [error?.detail, error?.message] }))
        return room.playerId
      },
      { url, ...options },
    )
  return { browser, url, join, open: () => openTab(browser, site.url) }
}

test('a reload keeps the player and its entity, a tab opened from it is another, and the host kicks', async () => {
  const { browser, url, join, open } = await start()
  const [host, tab] = [await open(), await open()]
  await join(host, { listed: true })
  const playerId = await join(tab)
  await untilLinked([host, tab])
  const id = await tab.evaluate(
    (position) => room.spawn({ position, keepForMs: 60_000, fields: { hp: 2 } }).id,
    POSITION,
  )
  await expect.poll(() => host.evaluate(() => room.replicas.size)).toBe(1)

  await tab.reload()
  await expect.poll(() => host.evaluate((id) => room.replicas.get(id).frozen, id)).toBe(true)
  expect(await join(tab)).toBe(playerId)
  const reclaimed = await tab.evaluate(async () => (await room.reclaimed()).map((entity) => entity.toJSON()))
  expect(reclaimed).toMatchObject([{ id, isMine: true, position: POSITION, fields: { hp: 2 } }])
  await expect.poll(() => host.evaluate((id) => room.replicas.get(id).frozen, id)).toBe(false)

  await tab.evaluate(() => void window.open(location.href))
  const copy = await (await browser.waitForTarget((target) => target.opener() === tab.target())).page()
  await copy.waitForFunction(() => 'reckon' in window, { polling: 50 })
  expect(await join(copy)).not.toBe(playerId)
  expect(await copy.evaluate((url) => reckon.listRooms({ url }), url)).toMatchObject({
    rooms: [{ players: 3 }],
  })

  await host.evaluate((playerId) => room.kick(playerId, 'camping'), playerId)
  await expect
    .poll(() => tab.evaluate(() => window.ending))
    .toEqual(['kicked', expect.stringMatching(/camping/)])
  await expect.poll(() => copy.evaluate(() => [room.peers.size, room.replicas.size])).toEqual([1, 0])
  await tab.reload()
  await expect(join(tab)).rejects.toThrow(/kicked/)
})

test('a room is saved, emptied and restored', async () => {
  const { join, open } = await start()
  const first = await open()
  const playerId = await join(first)
  const restore = await first.evaluate(async (position) => {
    room.spawn({ kind: 'crate', position, persistent: true })
    await Promise.all([room.transact('point'), room.claim('flag'), room.addObject('door')])
    return JSON.stringify(await room.save())
  }, POSITION)
  await first.evaluate(() => room.leave())

  const [founder, joiner] = [await open(), await open()]
  await join(founder, { restore })
  await join(joiner)
  expect(await founder.evaluate(() => room.restored)).toBe(true)
  const seen = () => ({
    scores: scores.value,
    holder: room.playerOf('flag'),
    objects: [...room.objects.keys()],
    crates: [...room.replicas.values()].map(({ position }) => ({ ...position })),
  })
  await expect
    .poll(() => joiner.evaluate(seen))
    .toEqual({ scores: { [playerId]: 1 }, holder: playerId, objects: ['door'], crates: [POSITION] })
  expect(await joiner.evaluate(() => room.now())).toBeGreaterThan(JSON.parse(restore).timeMs)
})

test('a stored world outlasts a lone reload, a second tab and two reloads at once', async () => {
  const { url, open } = await start()
  const play = (tab, playerKey) =>
    tab.evaluate(
      async (options) => {
        window.room = await reckon.joinRoom({ ...options, storage: localStorage })
        window.coins = room.share('coins', 0, (sum, { data }) => sum + data)
        room.on('error', () => {})
        const [kept] = await room.reclaimed()
        kept ?? room.spawn({ kind: 'avatar', position: { x: 0, y: 0, z: 0 }, keepForMs: 60_000 })
      },
      { url, playerKey: `the secret key of ${playerKey}` },
    )
  const expectWorld = (tab, ...world) =>
    expect
      .poll(() =>
        tab.evaluate(() => [
          coins.value,
          ...[...room.owned.values(), ...room.replicas.values()].map(({ kind }) => kind).sort(),
        ]),
      )
      .toEqual(world)
  const reload = (tab, playerKey) => tab.reload().then(() => play(tab, playerKey))

  const first = await open()
  await play(first, 'ann')
  // Not awaited: the page goes with the transaction still on its way.
  await first.evaluate((position) => {
    room.spawn({ kind: 'cow', position, persistent: true })
    room.transact('earn', 50)
  }, POSITION)
  await reload(first, 'ann')
  await expectWorld(first, 50, 'avatar', 'cow')

  const [second, friend] = [await open(), await open()]
  await play(second, 'ann')
  await expectWorld(second, 50, 'avatar', 'cow')

  await play(friend, 'bob')
  await friend.evaluate(() => room.transact('earn', 7))
  await Promise.all([reload(second, 'ann'), reload(friend, 'bob')])
  for (const tab of [second, friend]) await expectWorld(tab, 57, 'avatar', 'avatar', 'cow')
})
