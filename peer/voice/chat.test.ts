import { expect, test } from 'vitest'
import { createRandom } from '../../sim/random.js'
import { stage } from '../../sim/scenarios/testing/stage.js'
import { coreOf } from '../core-of.js'
import { Topic } from '../mesh/service.js'
import { Chat } from './chat.js'
import { chooseNearest, defaultEarshot, isWithinEarshot } from './earshot.js'

const SDP = 'v=0\r\nm=audio 9\r\nm=application 9\r\n'
const random = createRandom(1)

/** A chat whose calls are a bare offer and answer, and connect only while `hasRoute`. */
function joinChat(room, microphone = 'none') {
  const { mesh } = coreOf(room)
  const node = {
    hasRoute: true,
    distanceTo: () => 0,
    speaksTo: () => true,
    calls: [],
    openCalls: () => node.calls.filter(({ isOpen }) => isOpen),
  }
  const soon = []
  const chat = new Chat(mesh, {
    random,
    openCall(end, events) {
      const call = {
        isOpen: true,
        events,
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
    admits: ({ role }) => role === 'player',
    speaksTo: (peer) => node.speaksTo(peer),
    hearingDistance: (peer) => node.distanceTo(peer),
    crowded() {},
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
  const sentTo = () =>
    [...chat.members.values()].filter(({ isSentTo }) => isSentTo).map(({ peer }) => peer.id)
  return Object.assign(node, { chat, states, sentTo, remove: mesh.add(chat) })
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
  const hello = (visit) =>
    send({ type: 'hello', visit, microphone: 'live', isCalling: true, isListening: false })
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

test('sound is sent only while the speaker offers it and the listener wants it, and a short pause costs no call', () => {
  const { sim, rooms } = stage(3)
  const [speaker, far, rival] = [joinChat(rooms[0], 'live'), joinChat(rooms[1]), joinChat(rooms[2])]
  far.distanceTo = () => Infinity
  speaker.speaksTo = ({ id }) => id !== rooms[2].id
  sim.run(3000)
  expect([speaker.calls, rival.chat.members.get(rooms[0].id).theirs.microphone]).toEqual([[], 'none'])

  for (const distance of [5, Infinity, 5, Infinity]) {
    far.distanceTo = () => distance
    sim.run(2000)
    expect(speaker.sentTo()).toEqual(distance === 5 ? [rooms[1].id] : [])
  }
  expect([speaker.calls.length, far.openCalls().length]).toEqual([1, 1])
  sim.run(10_000)
  expect([speaker.openCalls(), far.openCalls()]).toEqual([[], []])
})

test('a spectator that the player does not admit hears nothing, and cannot force a call', () => {
  const { sim, rooms } = stage(1)
  const seat = sim.join({ role: 'spectator' })
  sim.run(2000)
  const [player, spectator] = [joinChat(rooms[0], 'live'), joinChat(seat, 'live')]
  sim.run(2000)
  const send = (message) => coreOf(seat).mesh.send(rooms[0].id, Topic.voice, message)
  send({ type: 'status', visit: 1, microphone: 'live', isCalling: true, isListening: true })
  send({ type: 'speaker', call: 1, signal: { type: 'offer', sdp: SDP } })
  sim.run(2000)
  expect([player.calls, spectator.calls]).toEqual([[], []])
})

test('a call that stays disconnected is redialled, and one that recovers is kept', () => {
  const { sim, rooms } = stage(2)
  const [speaker] = [joinChat(rooms[0], 'live'), joinChat(rooms[1])]
  sim.run(2000)
  const [{ events }] = speaker.calls
  events.disconnected()
  sim.run(1000)
  expect(speaker.states()).toEqual([['connecting', 'idle']])
  events.connected()
  sim.run(5000)
  expect(speaker.calls.length).toBe(1)
  events.disconnected()
  sim.run(4000)
  expect([speaker.calls.length, speaker.states()]).toEqual([2, [['connected', 'idle']]])
})

test('in a crowd the 32 nearest are chosen, and the edge does not flicker', () => {
  const crowd = Array.from({ length: 100 }, (_, index) => 100 - index)
  const choose = (before) => [
    ...chooseNearest(
      crowd,
      (metres) => metres,
      (each) => each === before,
    ),
  ]
  expect([choose().length, Math.max(...choose())]).toEqual([32, 32])
  expect([choose(34).includes(34), choose(40).includes(40)]).toEqual([true, false])
  expect([defaultEarshot(31, 3), defaultEarshot(127, 3)]).toEqual([Infinity, 30])
  expect([isWithinEarshot(32, 30, false), isWithinEarshot(32, 30, true)]).toEqual([false, true])
})
