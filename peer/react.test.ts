import { Fragment, createElement as h, StrictMode, useEffect } from 'react'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { testServer } from '../signaling/testing/server.js'
import { type Entity, joinRoom } from './index.js'
import { useEntity, useRoom, useShared } from './react.js'

const position = { x: 0, y: 0, z: 0 }
const eventually = (read) => expect.poll(read, { timeout: 10_000, interval: 20 })
let createRoot: typeof import('react-dom/client').createRoot
/** Fast Refresh works through React's hook for developer tools. */
const tools = { supportsFiber: true, renderer: undefined, root: undefined }

beforeAll(async () => {
  vi.stubGlobal('__REACT_DEVTOOLS_GLOBAL_HOOK__', {
    ...tools,
    checkDCE() {},
    inject: (renderer) => Object.assign(tools, { renderer }),
    onCommitFiberRoot: (_id, root) => Object.assign(tools, { root }),
  })
  ;({ createRoot } = await import('react-dom/client'))
  vi.stubGlobal('window', { HTMLIFrameElement: class {} })
})
afterAll(() => vi.unstubAllGlobals())

/** The components here draw nothing, so next to no DOM will do. */
function page(Mode = StrictMode) {
  const errors = []
  const ownerDocument = { nodeType: 9, addEventListener() {} }
  const container = { nodeType: 1, tagName: 'DIV', addEventListener() {}, ownerDocument }
  const root = createRoot(container, { onUncaughtError: (error) => errors.push(error.message) })
  onTestFinished(() => root.unmount())
  return { errors, render: (Component, props) => root.render(h(Mode, {}, h(Component, props))) }
}

function saveFile(before, after) {
  const family = { current: after }
  tools.renderer.setRefreshHandler((type) => ([before, after].includes(type) ? family : undefined))
  tools.renderer.scheduleRefresh(tools.root, { updatedFamilies: new Set([family]), staleFamilies: new Set() })
}

test('Fast Refresh joins anew, and the effects that it runs meanwhile do not throw', async () => {
  const { url } = await testServer()
  let me: Entity
  const edition = () => () => {
    const { room } = useRoom({ url })
    me = useEntity(room, { position })
    useShared(room, 'count', 0, (count) => count)
    useEffect(() => {
      const prop = room?.spawn({ position })
      return () => prop?.despawn()
    }, [room])
    return null
  }
  // Under StrictMode, React runs no effect again at a refresh.
  const [{ errors, render }, first] = [page(Fragment), edition()]
  render(first)
  await eventually(() => me?.isMine).toBe(true)
  const firstRoom = me.room
  saveFile(first, edition())
  await eventually(() => [errors, me && me.room !== firstRoom]).toEqual([[], true])
  expect([errors, me.room.owned.size, firstRoom.server]).toEqual([[], 2, 'lost'])
})

test('a change of room never renders with the old one, and a spectator gets no entity', async () => {
  const { url } = await testServer({ limits: { spectators: 1 } })
  const rendered = new Map()
  const Player = ({ room, name }) => {
    expect(rendered.get(name)?.room ?? room).toBe(room)
    rendered.set(name, { room, me: useEntity(room, { position }) })
    return null
  }
  const App = ({ name, role }) => {
    const { room } = useRoom({ url, room: name, role })
    return room && h(Player, { key: name, name, room })
  }
  const { errors, render } = page()
  render(App, { name: 'stands', role: 'spectator' })
  await eventually(() => rendered.get('stands')?.room.role).toBe('spectator')
  render(App, { name: 'pitch' })
  await eventually(() => rendered.get('pitch')?.me?.isMine).toBe(true)
  expect([errors, rendered.get('stands').me]).toEqual([[], undefined])
})

test('a kept entity is taken back after a reload and a change of room, and despawns with its component', async () => {
  const { url } = await testServer()
  const watcher = await joinRoom({ url, room: 'farm' })
  onTestFinished(() => watcher.leave())
  const gold = () => {
    watcher.update()
    return [...watcher.replicas.values()].map(({ fields }) => fields.gold)
  }
  let me: Entity
  const Farmer = ({ room }) => {
    me = useEntity(room, { position, keepForMs: 60_000, fields: { gold: 0 } })
    return null
  }
  const App = ({ name = 'farm', plays = true }) => {
    const { room } = useRoom({ url, room: name, playerKey: 'the key of a farmer' })
    return plays && h(Farmer, { room })
  }
  page().render(App)
  await eventually(gold).toEqual([0])
  const { id, room } = me
  me.setFields({ gold: 5 })
  await eventually(gold).toEqual([5])
  room.leave()

  const { errors, render } = page()
  render(App)
  await eventually(() => me?.room !== room && me?.id).toBe(id)
  render(App, { name: 'town' })
  await eventually(() => me?.fields.gold).toBe(0)
  render(App)
  await eventually(() => me?.id).toBe(id)
  expect([errors, me.fields.gold, gold()]).toEqual([[], 5, [5]])
  render(App, { plays: false })
  await eventually(gold).toEqual([])
})

test('a token function is asked at each connection, and a new one joins nothing anew', async () => {
  const tokens = []
  const authorize = ({ token }) => tokens.push(token) > 0
  const first = await testServer({ authorize })
  const rooms = new Set()
  let shown = ''
  const App = ({ token }) => {
    const { room } = useRoom({ url: first.url, token: async () => token })
    if (room) rooms.add(room)
    shown = token
    return null
  }
  const { render } = page()
  render(App, { token: 'old' })
  await eventually(() => rooms.size).toBe(1)
  render(App, { token: 'new' })
  await eventually(() => shown).toBe('new')
  await first.close()
  await testServer({ authorize, port: Number(new URL(first.url).port) })
  await eventually(() => tokens).toEqual(['old', 'new'])
  expect(rooms.size).toBe(1)
})

test.each([
  [() => Promise.reject(new Error('signed out')), 'the token function threw: signed out'],
  [() => ({ secret: 'x' }), 'the token function must give a string of up to 4096 characters'],
])('a token function that fails is named (%#)', async (token, message) => {
  const { url } = await testServer()
  await expect(joinRoom({ url, token })).rejects.toMatchObject({ message })
})

test('a persistent entity outlasts a page that unmounts with its room', async () => {
  const { url } = await testServer()
  const heir = await joinRoom({ url })
  onTestFinished(() => heir.leave())
  const Farm = () => {
    useEntity(useRoom({ url }).room, { position, persistent: true })
    return null
  }
  const App = ({ plays = true }) => plays && h(Farm)
  const { render } = page()
  render(App)
  await eventually(() => heir.replicas.size).toBe(1)
  render(App, { plays: false })
  await eventually(() => heir.owned.size).toBe(1)
})
