import { describe, expect, test } from 'vitest'
import { stage } from '../../../sim/scenarios/testing/stage.js'
import { createScene, FRAME_MS, vec } from '../testing/scene.js'

const SPEED = 5

describe.each([{ preset: 'character' }, { drawDelayMs: 300 }])('with %o', (settings) => {
  test('each thing that happens to a replica happens where it is drawn', () => {
    const { owner, viewer, entity, play } = createScene(
      { position: vec(), velocity: vec(SPEED), fields: { hp: 1 } },
      settings,
    )
    const seen = []
    let drawnX = 0
    for (const name of ['spawn', 'fields', 'message', 'despawn'])
      viewer.on(name, () => seen.push([name, drawnX]))
    const run = () =>
      play(
        1,
        (t) => entity.move({ position: vec(SPEED * t) }),
        ({ position }) => (drawnX = position.x),
      )
    play(
      0.1,
      (t) => entity.move({ position: vec(SPEED * t) }),
      () => expect.unreachable('it was drawn before its time'),
    )
    run()
    entity.setFields({ hp: 0 })
    run()
    owner.send('bang', { with: entity })
    run()
    owner.send('puff', { with: entity, reliable: false })
    run()
    entity.despawn()
    run()
    const at = (seconds) => expect.toSatisfy((x) => Math.abs(x - SPEED * seconds) < 0.15)
    expect(seen).toEqual([
      ['spawn', 0],
      ['fields', at(1.1)],
      ['message', at(2.1)],
      ['message', at(3.1)],
      ['despawn', at(4.1)],
    ])
  })

  test('one that lives for less than the delay is still drawn for its whole life', () => {
    const { entity, play } = createScene({ position: vec(), velocity: vec(SPEED) }, settings)
    const xs = []
    play(0.1, (t) => entity.move({ position: vec(SPEED * t) }))
    entity.despawn()
    play(1, undefined, ({ position }) => xs.push(position.x))
    expect(xs.length).toBeCloseTo(6, -0.5)
    expect(xs.at(-1)).toBeGreaterThan(0.35)
  })

  test.each([1, 2, 3])('a change of owner shows no step back on any screen: seed %i', (seed) => {
    const { sim, rooms } = stage(3, { seed, link: { delayMs: 65, jitterMs: 15 } }, settings)
    const { id } = rooms[0].spawn({ position: vec(), transferable: true })
    const on = (room) => room.owned.get(id) ?? room.replicas.get(id)
    const lastX = rooms.map(() => 0)
    const ownerEvents = []
    rooms[2].on('owner', ({ ownerId, position }) => ownerEvents.push([ownerId, position.x]))
    let takenAtX = 0
    rooms[1].on('owner', ({ position }) => (takenAtX = position.x))
    for (let frame = 0; frame < 240; frame++) {
      sim.run(FRAME_MS)
      if (frame === 90) rooms[1].requestOwnership(on(rooms[1]))
      for (const [index, room] of rooms.entries()) {
        const entity = on(room)
        if (entity?.isMine) entity.move({ position: vec(entity.position.x + SPEED / 60) })
        room.update()
        expect(entity?.position.x ?? 0, `node ${index}, frame ${frame}`).toBeGreaterThan(lastX[index] - 0.01)
        lastX[index] = entity?.position.x ?? 0
      }
    }
    expect(lastX[1]).toBeCloseTo(20, 0)
    expect(ownerEvents).toEqual([[rooms[1].id, expect.toSatisfy((x) => Math.abs(x - takenAtX) < 0.6)]])
  })

  test('a hit on what is drawn is confirmed, and one on where it was not is refused', async () => {
    const { sim, rooms } = stage(3, {}, { ...settings, hitRadius: 0.3 })
    const at = () => vec(4 * Math.abs(((sim.now / 400) % 2) - 1))
    const runner = rooms[1].spawn({ position: at() })
    rooms[1].onStep(() => runner.move({ position: at() }))
    await sim.advance(2000)
    const verdicts = []
    for (let shot = 0; shot < 20; shot++) {
      await sim.advance(130)
      const target = rooms[2].replicas.get(runner.id)
      verdicts.push(rooms[2].hit(target, { point: { ...target.position, y: shot % 2 } }))
    }
    await sim.advance(2000)
    expect((await Promise.all(verdicts)).map(({ confirmed }) => confirmed)).toEqual(
      verdicts.map((_, shot) => shot % 2 === 0),
    )
  })

  test('a node that leaves is rid of its replicas at once', () => {
    const { viewer, play, replica } = createScene({ position: vec() }, settings)
    play(1)
    const gone = replica()
    viewer.leave()
    expect([gone.present, viewer.replicas.size]).toEqual([false, 0])
  })
})

describe.each([{ preset: 'character' }, { preset: 'feed' }, { drawDelayMs: 4000 }])(
  'with %o, a message',
  (settings) => {
    function listen() {
      const scene = createScene({ position: vec() }, settings, { link: 'typical' })
      const heard = []
      const hero = scene.owner.spawn({ position: vec(), fields: { hp: 1 } })
      scene.viewer.on('message', ({ data }) =>
        heard.push([data, scene.viewer.replicas.get(hero.id)?.fields.hp]),
      )
      scene.viewer.on('leave', () => heard.push('leave'))
      return { ...scene, hero, heard }
    }

    test('finds the spawn and the fields before it and none after it, within two seconds', () => {
      const { owner, hero, heard, play } = listen()
      for (const hp of [1, 2, 3]) {
        hero.setFields({ hp })
        owner.send(hp)
        owner.send(-hp)
        play(0.05)
      }
      play(1.8)
      expect(heard).toEqual([1, 2, 3].flatMap((hp) => [hp, -hp].map((data) => [data, hp])))
    })

    test('that is sent with another entity waits for them too', () => {
      const { owner, hero, heard, play, entity } = listen()
      play(6)
      play(1, () => entity.configure({ preset: 'vehicle' }))
      hero.setFields({ hp: 2 })
      owner.send('hit', { with: entity })
      play(5)
      expect(heard).toEqual([['hit', 2]])
    })

    test('waits for nothing when nothing has changed, or if it is unreliable', () => {
      const { sim, owner, viewer, hero, heard, play } = listen()
      sim.setLink(owner, viewer, { delayMs: 20, jitterMs: 0, loss: 0 })
      play(6)
      owner.send('sure')
      hero.setFields({ hp: 2 })
      owner.send('quick', { reliable: false })
      play(0.05)
      expect(heard.toSorted()).toEqual([
        ['quick', 1],
        ['sure', 1],
      ])
    })

    test('comes before the news that its sender has left', async () => {
      const { sim, owner, hero, heard, play } = listen()
      play(6)
      hero.setFields({ hp: 0 })
      owner.send('bye')
      owner.leave()
      await sim.advance(3000)
      expect(heard).toEqual([['bye', 0], 'leave'])
    })
  },
)

test('a message finds a delayed replica that was despawned just after it', () => {
  const { owner, viewer, entity, play } = createScene(
    { position: vec(), fields: { hp: 1 } },
    { preset: 'character' },
  )
  const found = []
  viewer.on('message', ({ data }) => found.push(viewer.replicas.get(data)?.fields))
  play(2, () => {})
  entity.setFields({ hp: 0 })
  owner.send(entity.id)
  entity.despawn()
  play(1, () => {})
  expect([found, viewer.replicas.size]).toEqual([[{ hp: 0 }], 0])
})
