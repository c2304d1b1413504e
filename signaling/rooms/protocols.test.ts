import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { ids, World } from '../testing/world.js'
import { RECOVERY_MS } from './state.js'
import { nextDeadline, transition } from './transition.js'

const speaking = (least, most = least) => ({ version: 2, protocols: { least, most } })
const FIRST_RELEASE = { version: 1 }
const lastWords = (node) => node.received.at(-1).message

describe('a joiner', () => {
  test('that is too old is told both versions, and the room hears nothing of it', () => {
    const world = new World()
    const member = world.join(speaking(2, 3))
    const heard = member.received.length
    const old = world.join(FIRST_RELEASE)
    expect(old).toMatchObject({ refusal: 'version-mismatch', connected: false })
    expect(lastWords(old)).toMatch(/protocol 1 and the room's nodes speak 2 to 3: reload the page/)
    expect(member.received).toHaveLength(heard)
  })

  test('that is too new is told that the others must update', () => {
    const world = new World()
    world.join(FIRST_RELEASE)
    expect(lastWords(world.join(speaking(7, 9)))).toMatch(
      /7 to 9 and the room's nodes speak 1: have the others/,
    )
  })

  test('without the password learns nothing of the versions', () => {
    const world = new World()
    world.join({ ...speaking(2), password: 'sesame' })
    expect(world.join(FIRST_RELEASE).refusal).toBe('wrong-password')
  })

  test('is admitted exactly if it shares a version with each node that is in the room now', () => {
    const step = fc.record({ least: fc.nat(4), width: fc.nat(2), oldestLeaves: fc.boolean() })
    fc.assert(
      fc.property(fc.array(step, { maxLength: 12 }), (steps) => {
        const world = new World()
        const present = []
        for (const { least, width, oldestLeaves } of steps) {
          if (oldestLeaves) present.shift()?.node.send({ type: 'leave' })
          const versions = Array.from({ length: width + 1 }, (_, index) => least + index)
          const fits = present.every((other) => other.versions.some((version) => versions.includes(version)))
          const node = world.join(speaking(least, least + width))
          expect(node.refusal).toBe(fits ? undefined : 'version-mismatch')
          if (fits) present.push({ node, versions })
          expect(present.filter((other) => !other.node.connected)).toEqual([])
        }
      }),
    )
  })

  test('cannot turn the others out by taking its own seat again with another range', () => {
    const world = new World()
    const [a, b] = world.voters(2, speaking(2))
    const changed = world.join({ ...speaking(3), secret: 'secret of node 0', lastView: a.view })
    expect(changed.refusal).toBe('version-mismatch')
    expect([a.connected, b.connected]).toEqual([true, true])
  })
})

describe('after a restart', () => {
  test('the first member back keeps an odd joiner out', () => {
    const world = new World()
    const [a, b] = world.voters(2, speaking(2))
    world.restart()
    a.connect()
    expect(world.join(FIRST_RELEASE).refusal).toBe('version-mismatch')
    expect(b.connect().view.voters).toEqual(ids(a, b))
  })

  test.each([
    [speaking(2), FIRST_RELEASE],
    [FIRST_RELEASE, speaking(2)],
  ])('members (%j) get their room back from an odd node that came first', (theirs, its) => {
    const world = new World()
    const [a, b] = world.voters(2, theirs)
    const { incarnation } = a.view
    world.restart()
    const odd = world.join(its)
    a.connect()
    b.connect()
    expect(odd.received.map(({ type }) => type)).toEqual(['welcome', 'refused'])
    expect(odd).toMatchObject({ refusal: 'version-mismatch', connected: false })
    expect(a.view).toMatchObject({ incarnation, members: ids(a, b), voters: ids(a, b) })
  })

  test('a newcomer that fits only the members that were back gives way to the rest', () => {
    const world = new World()
    const [wide, narrow] = [world.join(speaking(1, 2)), world.join(speaking(2)).vote()]
    world.restart()
    wide.connect()
    const newcomer = world.join(FIRST_RELEASE).vote()
    narrow.connect()
    expect(newcomer.refusal).toBe('version-mismatch')
    expect(wide.received).toContainEqual({ type: 'left', node: newcomer.id })
    expect(narrow.view).toMatchObject({ members: ids(wide, narrow), voters: ids(wide, narrow) })
  })

  test('a former member with a stale view gives way to those that came after it', () => {
    const world = new World()
    const [former, wide] = [world.join(FIRST_RELEASE), world.join(speaking(1, 2)).vote()]
    former.drop()
    const later = world.join(speaking(2)).vote()
    world.restart()
    for (const node of [former, later, wide]) node.connect()
    expect(former.refusal).toBe('version-mismatch')
    expect(wide.view.members).toEqual(ids(wide, later))
  })

  test('a member that returns too late is the odd one', () => {
    const world = new World()
    const late = world.join(speaking(2))
    world.restart()
    const founder = world.join(FIRST_RELEASE)
    world.advance(RECOVERY_MS)
    expect(late.connect().refusal).toBe('version-mismatch')
    expect(founder.connected).toBe(true)
  })
})

describe('a room that a 0.1.0 server has written to', () => {
  const stored = (seats) => {
    const view = { incarnation: 5, epoch: 2, members: ['a', 'b'], voters: ['a'], arbiter: 'a' }
    return [{ lock: '', view, seats, epochFloor: 0, contestableUntilMs: 0, restoring: false }]
  }
  const seat = (id) => ({ id, connection: id, preferArbiter: false })
  const answers = ({ effects }) => effects.map(({ connection, message }) => `${connection} ${message.type}`)

  test('speaks protocol 1', () => {
    const rooms = stored([seat('a'), seat('b')])
    const join = { ...seat('c'), type: 'join', lock: '', maxRoomSize: 8, iceServers: [], relay: true }
    expect(answers(transition(rooms, { ...join, ...speaking(2) }, 10))).toEqual(['c refused'])
    expect(answers(transition(rooms, { ...join, ...speaking(1, 2) }, 10))).toContain('c welcome')
  })

  test('is due at once if it seated an odd node, which is then turned out', () => {
    const rooms = stored([seat('b'), { ...seat('a'), ...speaking(2) }])
    expect(nextDeadline(rooms)).toBeLessThanOrEqual(10)
    const after = transition(rooms, { type: 'tick' }, 10)
    expect(answers(after)).toEqual(['b refused', 'a left', 'a view'])
    expect(after.rooms[0].view.members).toEqual(['a'])
    expect(nextDeadline(after.rooms)).toBe(Infinity)
  })
})
