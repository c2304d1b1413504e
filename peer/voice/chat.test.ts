import { expect, test } from 'vitest'
import { createRandom } from '../../sim/random.js'
import { stage } from '../../sim/scenarios/testing/stage.js'
import { coreOf } from '../core-of.js'
import { Topic } from '../mesh/service.js'
import { Chat } from './chat.js'

const SDP = 'v=0\r\nm=audio 9\r\nm=application 9\r\n'
const random = createRandom(1)

/** A chat whose calls are a bare offer and answer, and connect only while `hasRoute`. */
function joinChat(room, microphone = 'none') {
  const { mesh } = coreOf(room)
  const node = { hasRoute: true, calls: [], openCalls: () => node.calls.filter(({ isOpen }) => isOpen) }
  const soon = []
  const chat = new Chat(mesh, {
    random,
    openCall(end, events) {
      const call = {
        isOpen: true,
        atMs: mesh.localNow(),
        signals: 0,
        diagnose: () => 'no route',
        close: () => Object.assign(call, { isOpen: false }),
        signal({ type }) {
          call.signals += 1
          if (type === 'offer') soon.push(() => events.signal({ type: 'answer', sdp: SDP }))
          if (type !== 'candidate' && node.hasRoute) soon.push(() => call.isOpen && events.connected())
        },
      }
      if (end === 'speaker') soon.push(() => events.signal({ type: 'offer', sdp: SDP }))
      node.calls.push(call)
      return call
    },
    changed() {},
    left() {},
    roomLeft() {},
  })
  room.onStep(() => {
    for (const job of soon.splice(0)) job()
  }, 10)
  chat.setMicrophone(microphone)
  const states = () =>
    [...chat.members.values()].map(({ outgoing, incoming }) => [outgoing.state, incoming.state])
  return Object.assign(node, { chat, states, remove: mesh.add(chat) })
}

test('there is one call from each microphone to each other member, and none to a node without voice', () => {
  const { sim, rooms } = stage(4)
  const nodes = [joinChat(rooms[0], 'live'), joinChat(rooms[1])]
  sim.run(2000)
  nodes.push(joinChat(rooms[2], 'muted'))
  sim.run(2000)
  expect(nodes.map(({ calls }) => calls.length)).toEqual([3, 2, 3])
  expect(nodes[1].states()).toEqual(Array(2).fill(['idle', 'connected']))
  expect(rooms[3].stats().droppedMessages).toBe(0)

  nodes[0].chat.setMicrophone('none')
  rooms[2].leave()
  sim.run(2000)
  expect([nodes[0].openCalls(), nodes[1].openCalls()]).toEqual([[], []])
})

test('without a route both ends fail, redial ever more rarely, and recover when there is one', () => {
  const { sim, rooms } = stage(2)
  const nodes = [joinChat(rooms[0], 'live'), joinChat(rooms[1])]
  for (const node of nodes) node.hasRoute = false
  sim.run(300_000)
  expect(nodes.map((node) => node.states())).toEqual([[['failed', 'idle']], [['idle', 'failed']]])
  const [last, beforeLast] = nodes[0].calls.toReversed()
  expect(last.atMs - beforeLast.atMs).toBeGreaterThan(40_000)
  for (const node of nodes) node.hasRoute = true
  sim.run(70_000)
  expect(nodes.map((node) => node.states())).toEqual([[['connected', 'idle']], [['idle', 'connected']]])
})

test('a call outlives a new session on the link, but not a goodbye that the old one lost', () => {
  const { sim, rooms } = stage(2)
  const [a, b] = [joinChat(rooms[0], 'live'), joinChat(rooms[1])]
  const restartLink = () => coreOf(rooms[1]).mesh.links.byId.get(rooms[0].id).restart()
  sim.run(2000)
  restartLink()
  sim.run(30_000)
  expect([a.calls.length, a.states()]).toEqual([1, [['connected', 'idle']]])
  b.remove()
  b.chat.leave()
  restartLink()
  sim.run(30_000)
  expect([a.openCalls(), a.states()]).toEqual([[], []])
})

test('what a peer sends is checked, and can start only so many calls and signals', () => {
  const { sim, rooms } = stage(2)
  const node = joinChat(rooms[0])
  const send = (message) => coreOf(rooms[1]).mesh.send(rooms[0].id, Topic.voice, message)
  const hello = (visit) => send({ type: 'hello', visit, microphone: 'live' })
  const offer = (call, sdp = SDP) => send({ type: 'speaker', call, signal: { type: 'offer', sdp } })
  offer(1)
  hello(1)
  for (const junk of [null, 7, { type: 'hello' }, new Uint8Array(3)]) send(junk)
  for (const sdp of ['', `${SDP}m=video 9\r\n`, `${SDP}m=audio 9\r\n`, SDP + 'a'.repeat(20_000)])
    offer(2, sdp)
  sim.run(2000)
  expect([node.calls.length, rooms[0].stats().droppedMessages]).toEqual([0, 8])

  offer(3)
  for (let count = 0; count < 300; count++)
    send({ type: 'speaker', call: 3, signal: { type: 'candidate', candidate: { candidate: 'x' } } })
  for (let visit = 2; visit < 100; visit++) {
    hello(visit)
    offer(visit)
  }
  sim.run(5000)
  expect([node.calls[0].signals, node.calls.length]).toEqual([128, 20])
})
