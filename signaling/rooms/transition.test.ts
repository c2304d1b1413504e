import { describe, expect, it } from 'vitest'
import { ids, World } from '../testing/world.js'
import { nextDeadline, transition } from './transition.js'

describe('votes', () => {
  it('go to the founder, and to a joiner that has caught up with the current view', () => {
    const world = new World()
    const [a, b] = [world.join(), world.join()]
    const { incarnation, epoch } = b.view
    const c = world.join()
    b.send({ type: 'caught-up', incarnation, epoch })
    b.send({ type: 'caught-up', incarnation: incarnation - 1, epoch: b.view.epoch })
    expect(a.view).toEqual({
      incarnation: world.nowMs,
      epoch: 3,
      members: ids(a, b, c),
      voters: [a.id],
      arbiter: a.id,
    })
    c.vote()
    b.vote().vote()
    expect(a.view).toMatchObject({ epoch: 5, voters: ids(a, b, c) })
  })

  it('make a node that prefers it the arbiter, but not before it votes, and not over another like it', () => {
    const world = new World()
    const a = world.join()
    const host = world.join({ preferArbiter: true })
    expect(a.view.arbiter).toBe(a.id)
    host.vote()
    const spare = world.join({ preferArbiter: true }).vote()
    expect(a.view.arbiter).toBe(host.id)
    host.drop()
    expect(a.view.arbiter).toBe(spare.id)
  })
})

describe('an abdication', () => {
  const abdicate = (from, to, epoch = from.view.epoch) => from.send({ type: 'abdicate', epoch, to: to.id })

  it('passes the only vote to a member, if it comes from its holder in the current view', () => {
    const world = new World()
    const [a, b, c] = [world.join(), world.join(), world.join()]
    const { view } = a
    abdicate(b, c)
    abdicate(a, c, view.epoch - 1)
    expect(a.view).toEqual(view)
    abdicate(a, c)
    expect(a.view).toMatchObject({ members: ids(a, b, c), voters: [c.id], arbiter: c.id })
  })

  it('is refused with a new view if the member is gone, or others vote', () => {
    const world = new World()
    const [a, b, c] = [world.join(), world.join(), world.join()]
    const expectRefusal = (to) => {
      const { view } = a
      abdicate(a, to)
      expect(a.view).toEqual({ ...view, epoch: view.epoch + 1 })
    }
    c.drop()
    expectRefusal(c)
    b.vote()
    expectRefusal(world.join())
  })
})

describe('departures', () => {
  it('announce a goodbye before the view without the node', () => {
    const [a, b, c] = new World().voters(3)
    a.send({ type: 'leave' })
    expect(c.received.slice(-2)).toMatchObject([
      { type: 'left', node: a.id },
      { type: 'view', view: { members: ids(b, c), voters: ids(b, c), arbiter: b.id } },
    ])
    expect(a.connected).toBe(false)
  })

  it('pass each goodbye of this room to every arbiter, before the view that names it', () => {
    const world = new World()
    const [a, b] = world.voters(2)
    const [c, d] = [world.join(), world.join()]
    const leave = (node, text, { incarnation } = node.view) =>
      node.send({ type: 'leave', goodbye: { incarnation, roomMs: 5, text } })
    const textsTo = (node) => node.received.flatMap(({ type, text }) => (type === 'goodbye' ? text : []))
    leave(a, 'first')
    leave(b, 'second')
    expect([textsTo(c).length, c.received.at(-1).view.arbiter]).toEqual([2, c.id])
    expect(textsTo(d)).toEqual([])
    leave(c, 'of another room', { incarnation: 1 })
    expect([b, c, d].map(textsTo)).toEqual([['first'], ['first', 'second'], ['first', 'second']])
  })

  describe("hold the last voter's goodbye", () => {
    function leaveWhileAway() {
      const world = new World()
      const [a, b] = world.voters(2)
      b.drop()
      a.send({ type: 'leave', goodbye: { incarnation: a.view.incarnation, roomMs: 5, text: 'all' } })
      return { world, b }
    }

    it('for a member that returns, with the time that has passed, and again on its next socket', () => {
      const { world, b } = leaveWhileAway()
      world.advance(100_000)
      for (const _socket of [1, 2]) {
        expect(b.connect().received.slice(-2)).toMatchObject([
          { type: 'goodbye', text: 'all', roomMs: 100_005 },
          { type: 'welcome', view: { voters: [b.id] } },
        ])
      }
    })

    it('for two minutes', () => {
      const { world } = leaveWhileAway()
      world.advance(120_000)
      expect(world.server.poll()).toBe(Infinity)
    })

    it('without keeping the name from a newcomer', () => {
      const { world } = leaveWhileAway()
      expect(world.join({ password: 'new' }).received).toMatchObject([{ type: 'welcome' }])
    })
  })

  it('drop a closed socket at once, and let the node back in without its vote', () => {
    const [a, b] = new World().voters(2)
    a.drop()
    expect(b.view).toMatchObject({ members: [b.id], arbiter: b.id })
    a.connect()
    expect(b.view).toMatchObject({ members: ids(b, a), voters: [b.id] })
  })

  it("keep the last voter's place for 15 s, then promote the oldest member", () => {
    const world = new World()
    const [a, b, c] = [world.join(), world.join(), world.join()]
    a.drop()
    world.advance(14_000)
    a.connect().drop()
    world.advance(14_999)
    expect(c.view).toMatchObject({ epoch: 3, voters: [a.id] })
    world.advance(1)
    expect(c.view).toMatchObject({ members: ids(b, c), voters: [b.id], arbiter: b.id })
  })

  it('promote at once when the last voter says goodbye', () => {
    const world = new World()
    const [a, b] = [world.join(), world.join()]
    a.send({ type: 'leave' })
    expect(b.view).toMatchObject({ members: [b.id], arbiter: b.id })
  })

  it('do not keep a newcomer waiting in a room that has nobody left', () => {
    const world = new World()
    const a = world.join()
    a.drop()
    const b = world.join()
    expect(b.view).toMatchObject({ members: [b.id], arbiter: b.id })
    expect(b.view.incarnation).toBeGreaterThan(a.view.incarnation)
  })

  it("free a room's name with its last goodbye, or 15 s after its last socket", () => {
    const world = new World()
    world.join({ password: 'one' }).send({ type: 'leave' })
    world.join({ password: 'two' }).drop()
    expect(world.join({ password: 'three' }).refusal).toBe('wrong-password')
    world.advance(15_000)
    expect(world.server.poll()).toBe(Infinity)
    expect(world.join({ password: 'three' }).refusal).toBeUndefined()
  })
})

describe('a node reported silent', () => {
  it('keeps its vote if it answers the probe', () => {
    const world = new World()
    const [a, b] = world.voters(2)
    const before = b.view
    b.send({ type: 'silent', node: a.id })
    world.advance(60_000)
    expect(a.received.at(-1)).toEqual({ type: 'probe' })
    expect(b.view).toBe(before)
  })

  it('loses only its vote after 2 s, and does not unseat its successor when it returns', () => {
    const world = new World()
    const [a, b] = world.voters(2)
    a.deaf = true
    b.send({ type: 'silent', node: a.id })
    world.advance(1999)
    b.send({ type: 'silent', node: a.id })
    expect(b.view.arbiter).toBe(a.id)
    world.advance(1)
    expect(b.view).toMatchObject({ members: ids(a, b), voters: [b.id], arbiter: b.id })
    a.connect().vote()
    expect(b.view).toMatchObject({ voters: ids(a, b), arbiter: b.id })
  })

  it('is given the grace period if it is the last voter', () => {
    const world = new World()
    const [a, b] = [world.join(), world.join()]
    a.deaf = true
    b.send({ type: 'silent', node: a.id })
    world.advance(16_999)
    expect(b.view.arbiter).toBe(a.id)
    world.advance(1)
    expect(b.view).toMatchObject({ members: ids(a, b), voters: [b.id] })
  })

  it('ends the epoch once if it had no vote yet, so that the arbiter stops waiting for it', () => {
    const world = new World()
    const [a, b] = [world.join(), world.join()]
    b.deaf = true
    for (let report = 0; report < 3; report++) {
      a.send({ type: 'silent', node: b.id })
      world.advance(2000)
    }
    expect(a.view).toMatchObject({ epoch: 3, members: ids(a, b), voters: [a.id] })
  })
})

describe('a stall', () => {
  it('costs the stalled voters their votes, up to half of all voters', () => {
    const [a, b, c, d] = new World().voters(4)
    a.reportStalled(c, d)
    expect(a.view).toMatchObject({ members: ids(a, b, c, d), voters: ids(a, b), arbiter: a.id })
  })

  it('costs the arbiter its vote when most voters are stalled', () => {
    const [a, b, c] = new World().voters(3)
    a.reportStalled(b, c)
    expect(a.view).toMatchObject({ voters: ids(b, c), arbiter: b.id })
  })

  it('is only for the arbiter to report', () => {
    const [a, b, c] = new World().voters(3)
    b.reportStalled(a).reportStalled(c)
    expect(a.view.voters).toEqual(ids(a, b, c))
  })

  it('is void in another epoch, and only ends the epoch if it names a node with no vote', () => {
    const world = new World()
    const [a, b] = world.voters(2)
    const learner = world.join()
    a.send({ type: 'stalled', epoch: 3, nodes: [b.id] }).reportStalled(learner)
    expect(a.view).toMatchObject({ epoch: 5, voters: ids(a, b) })
  })
})

describe('admission', () => {
  it.each([
    ['sesame', 'other'],
    ['sesame', undefined],
    [undefined, 'sesame'],
  ])('to a room with the password %s is refused for %s', (password, offered) => {
    const world = new World()
    const a = world.join({ password })
    expect(world.join({ password: offered })).toMatchObject({ refusal: 'wrong-password', connected: false })
    expect(a.view.epoch).toBe(1)
  })

  it('to a full room is refused, except for a member on a new socket', () => {
    const world = new World(2)
    const [a] = world.voters(2)
    expect(world.join().refusal).toBe('room-full')
    expect(a.connect().refusal).toBeUndefined()
    expect(a.view).toMatchObject({ epoch: 3, arbiter: a.id })
  })
})

it('leaves its input alone, and works as well on state that has been through JSON', () => {
  const join = (id) => ({
    profile: { name: '', playerId: id, role: 'player' },
    type: 'join',
    connection: id,
    id,
    lock: '',
    maxRoomSize: 8,
    iceServers: [],
  })
  const events = [
    join('a'),
    join('b'),
    { type: 'silent', connection: 'b', node: 'a' },
    { type: 'tick' },
    { type: 'closed', connection: 'a' },
    { type: 'leave', connection: 'b' },
  ]
  let rooms = []
  for (const [step, event] of events.entries()) {
    const stored = JSON.stringify(rooms)
    const result = transition(rooms, event, step * 3000)
    expect(JSON.stringify(rooms)).toBe(stored)
    expect(transition(JSON.parse(stored), event, step * 3000)).toEqual(result)
    expect(nextDeadline(result.rooms)).toBeGreaterThan(step * 3000)
    rooms = result.rooms
  }
  expect(rooms).toHaveLength(1)
})
