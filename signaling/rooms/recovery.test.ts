import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { MAX_VOTERS, type View, viewSchema } from '../../protocol/signaling.js'
import { relayTo } from '../testing/frames.js'
import { ids, World } from '../testing/world.js'

describe('after a restart', () => {
  it('nodes that all return get the very view they had', () => {
    const world = new World()
    const nodes = world.voters(3)
    const before = nodes[0].view
    world.restart()
    for (const node of nodes.toReversed()) node.connect()
    world.advance(60_000)
    expect(nodes.map((node) => node.view)).toEqual([before, before, before])
  })

  it('nobody is removed for 15 s, whatever is reported', () => {
    const world = new World()
    const [a, b, c] = world.voters(3)
    world.restart()
    b.connect()
    c.connect().drop()
    a.connect().reportStalled(b).deaf = true
    b.send({ type: 'silent', node: a.id })
    world.advance(14_999)
    expect(b.view).toMatchObject({ members: ids(a, b, c), voters: ids(a, b, c), arbiter: a.id })
    world.advance(1)
    expect(b.view).toMatchObject({ members: ids(a, b), voters: [b.id], arbiter: b.id })
  })

  it('the highest epoch wins with its voters, though it comes last and a newcomer came between', () => {
    const world = new World()
    const [a, b, c] = world.voters(3)
    a.drop()
    world.restart()
    a.connect()
    const newcomer = world.join()
    const interim = a.view
    b.connect()
    expect(a.view).toMatchObject({ members: ids(b, c, a, newcomer), voters: ids(b, c), arbiter: b.id })
    expect(a.view.epoch).toBeGreaterThan(interim.epoch)
  })

  it('a view built on a stale one does not outrank the true one after a second restart', () => {
    const world = new World()
    const [a, b] = world.voters(2)
    a.drop()
    world.restart()
    a.connect()
    world.join()
    expect(a.view.epoch).toBeGreaterThan(b.view.epoch)
    world.restart()
    a.connect()
    b.connect()
    expect(a.view).toMatchObject({ voters: [b.id], arbiter: b.id })
  })

  it("the older incarnation takes over a newcomer's room", () => {
    const world = new World()
    const [a, b] = world.voters(2)
    const { incarnation } = a.view
    world.restart()
    const newcomer = world.join()
    world.advance(14_000)
    b.connect()
    world.advance(14_000)
    expect(newcomer.view).toMatchObject({ incarnation, members: ids(a, b, newcomer), voters: ids(a, b) })
  })

  it('seats are kept for the members that are awaited', () => {
    const world = new World(2)
    const [a, b] = world.voters(2)
    world.restart()
    a.connect()
    expect(world.join().refusal).toBe('room-full')
    expect(b.connect().refusal).toBeUndefined()
  })
})

describe('a stale or made-up view', () => {
  it('from an earlier incarnation does not reset a room that has settled', () => {
    const world = new World()
    const sleeper = world.join()
    world.restart()
    const a = world.join()
    const { incarnation } = a.view
    world.advance(15_000)
    expect(sleeper.connect().view).toMatchObject({ incarnation, members: ids(a, sleeper), voters: [a.id] })
  })

  it('with a higher epoch wins no vote once the wait is over', () => {
    const world = new World()
    const [a, b] = world.voters(2)
    a.drop()
    world.restart()
    a.connect()
    world.advance(15_000)
    expect(b.connect().view).toMatchObject({ members: ids(a, b), voters: [a.id] })
  })

  it.each([
    ['has an epoch that cannot be passed', () => ({ epoch: Number.MAX_SAFE_INTEGER })],
    ['has no voters', () => ({ voters: [] })],
    ['has a voter that is no member', (id) => ({ voters: [id, 'ghost'] })],
    ['lists a member twice', (id) => ({ members: [id, id] })],
    ['was not given to its presenter', () => ({ members: ['x'], voters: ['x'], arbiter: 'x' })],
  ])('is ignored if it %s', (_, damage) => {
    const world = new World()
    const [a, b] = [world.join(), world.join()]
    const before = a.view
    b.connect({ incarnation: 5, epoch: 9, members: [b.id], voters: [b.id], arbiter: b.id, ...damage(b.id) })
    expect(b.view).toBe(before)
  })
})

describe("a room's password, across a restart,", () => {
  it('turns out a stranger who founded the room with none', () => {
    const world = new World()
    const [a, b] = world.voters(2, { password: 'sesame' })
    world.restart()
    const stranger = world.join()
    expect(a.connect().view.members).toEqual(ids(a, b))
    expect(stranger).toMatchObject({ refusal: 'wrong-password', connected: false })
    expect(world.join().refusal).toBe('wrong-password')
  })

  it.each([
    ['another password', 'mine', 0],
    ['none, long before', undefined, 60_000],
  ])('keeps the members apart from a stranger who founded it with %s', (_, password, headStartMs) => {
    const world = new World()
    const [a, b] = world.voters(2, { password: 'sesame' })
    world.restart()
    const stranger = world.join({ password })
    world.advance(headStartMs)
    a.connect()
    b.connect()
    const friend = world.join({ password: 'sesame' })
    stranger.send({ type: 'signal', to: a.id, attempt: 0, data: 'offer' })
    expect(a.received.at(-1)).toMatchObject({ view: { members: ids(a, b, friend) } })
    expect(stranger.view.members).toEqual([stranger.id])
  })

  it('cannot be got around with an older view', () => {
    const world = new World()
    const forger = world.join({ password: 'guess' })
    forger.send({ type: 'leave' })
    world.advance(10)
    const a = world.join({ password: 'sesame' })
    forger.connect({ ...forger.view, members: ids(forger, a) })
    forger.send(relayTo(a.id, Uint8Array.of(1)))
    expect(a.received).toHaveLength(1)
    expect(a.connected).toBe(true)
  })
})

describe('under any schedule of joins, losses and restarts', () => {
  const actions = {
    join: (world) => world.join({ preferArbiter: world.nodes.length % 5 === 4 }),
    restart: (world) => world.restart(),
    blink: (world) => world.advance(2500),
    wait: (world) => world.advance(15_000),
    connect: (_, node) => node.connect(),
    vote: (_, node) => node.vote(),
    drop: (_, node) => node.drop(),
    leave: (_, node) => node.send({ type: 'leave' }),
    deafen: (_, node) => Object.assign(node, { deaf: true }),
    silent: (_, node, other) => node.send({ type: 'silent', node: other.id }),
    stalled: (_, node, other) => node.reportStalled(other),
  }
  const name = fc.constantFrom(...Object.keys(actions), 'connect', 'connect', 'vote', 'vote')
  const schedule = fc.array(fc.tuple(name, fc.nat(), fc.nat()), { minLength: 20, maxLength: 80 })

  it('an epoch names one view, epochs rise on every node, and the room heals', () => {
    const property = fc.property(schedule, (steps) => {
      const world = new World()
      world.voters(3)
      const pick = (index) => world.nodes[index % world.nodes.length]
      for (const [action, first, second] of steps) {
        world.advance(1)
        actions[action](world, pick(first), pick(second))
      }
      for (const node of world.nodes) node.connect()
      world.advance(30_000)
      for (const node of world.nodes) node.vote()

      expect(world.nodes.flatMap(faultsOf(new Map()))).toEqual([])
      expect(new Set(world.nodes.map((node) => node.view)).size).toBe(1)
      expect(world.nodes[0].view.voters).toHaveLength(Math.min(world.nodes.length, MAX_VOTERS))
      expect(world.server.poll()).toBe(Infinity)
    })
    fc.assert(property, { seed: 1, numRuns: 500 })
  })

  function faultsOf(issued) {
    return (node) => {
      const faults = []
      let previous: View | undefined
      for (const { view } of node.received.filter((message) => 'view' in message)) {
        const number = `${view.incarnation}/${view.epoch}`
        const text = JSON.stringify(viewSchema.parse(view))
        if ((issued.get(number) ?? text) !== text) faults.push(`two views are ${number}`)
        issued.set(number, text)
        if (previous?.incarnation === view.incarnation && view.epoch < previous.epoch)
          faults.push(`back to ${number}`)
        if (!view.members.includes(node.id)) faults.push(`${number} omits its recipient`)
        if (!view.voters.includes(view.arbiter)) faults.push(`${number} has an arbiter with no vote`)
        if (!view.voters.every((id) => view.members.includes(id))) faults.push(`${number} has a stray voter`)
        previous = view
      }
      return faults
    }
  }
})
