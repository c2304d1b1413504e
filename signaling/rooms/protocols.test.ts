import { describe, expect, test } from 'vitest'
import { ids, World } from '../testing/world.js'
import { RECOVERY_MS } from './state.js'

const reasonOf = (node) => node.received.at(-1).message

describe('a joiner of another protocol', () => {
  test.each([
    [4, /protocol 4 and the room's nodes speak 5: reload the page/],
    [6, /protocol 6 and the room's nodes speak 5: have the others/],
  ])('(%i) is told both numbers, and the room hears nothing of it', (protocol, reason) => {
    const world = new World()
    const member = world.join({ protocol: 5 })
    const heard = member.received.length
    const odd = world.join({ protocol })
    expect(odd).toMatchObject({ refusal: 'version-mismatch', connected: false })
    expect(reasonOf(odd)).toMatch(reason)
    expect(member.received).toHaveLength(heard)
  })

  test('learns nothing of the numbers without the password', () => {
    const world = new World()
    world.join({ protocol: 5, password: 'sesame' })
    expect(world.join({ protocol: 4 }).refusal).toBe('wrong-password')
  })

  test('has the name once the room is empty', () => {
    const world = new World()
    world.join({ protocol: 5 }).drop()
    expect(world.join({ protocol: 4 }).connected).toBe(true)
  })

  test('cannot turn the others out by taking its own seat again', () => {
    const world = new World()
    const [a, b] = world.voters(2, { protocol: 5 })
    const changed = world.join({ protocol: 6, secret: 'secret of node 0', lastView: a.view })
    expect(changed.refusal).toBe('version-mismatch')
    expect([a.connected, b.connected]).toEqual([true, true])
  })
})

describe('after a restart', () => {
  test('members get their room back from an odd node that came first', () => {
    const world = new World()
    const [a, b] = world.voters(2, { protocol: 5 })
    const { incarnation } = a.view
    world.restart()
    const odd = world.join({ protocol: 4 })
    a.connect()
    b.connect()
    expect(odd).toMatchObject({ refusal: 'version-mismatch', connected: false })
    expect(a.view).toMatchObject({ incarnation, members: ids(a, b), voters: ids(a, b) })
  })

  test('a member that returns too late is the odd one', () => {
    const world = new World()
    const late = world.join({ protocol: 5 })
    world.restart()
    const founder = world.join({ protocol: 4 })
    world.advance(RECOVERY_MS)
    expect(late.connect().refusal).toBe('version-mismatch')
    expect(founder.connected).toBe(true)
  })
})
