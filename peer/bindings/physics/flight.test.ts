import { transformWithOxc } from 'vite'
import { describe, expect, test } from 'vitest'
import { documentedCode } from '../../../scripts/documented-code.js'
import { at, FOOTBALL, HOCKEY, kick, lastMomentBlock, match, Pitch, rally } from '../testing/pitch.js'
import { gap, RAPIER, Yard } from '../testing/yard.js'

const STEADY = { delayMs: 100, jitterMs: 10 }
const APART = [
  [-8, 8],
  [8, 8],
  [0, -8],
]
const worstGap = ({ screens }) =>
  Math.max(...screens.map(({ ball }) => gap(ball.position, screens[0].ball.position)))
const touchers = ({ screens }) => screens.map(({ ball }) => ball.touchedBy)

describe.each([
  ['a puck', HOCKEY],
  ['a football', FOOTBALL],
])('%s', (_, game) => {
  test('that nobody touches stays between its walls, and never jumps', async () => {
    const seen = await rally(game, 'bad', 15)
    expect(seen).toMatchObject({ outsideM: 0, jumps: 0 })
    expect(seen.apartM).toBeLessThan(0.2)
    expect(seen.speed).toBeGreaterThan(3)
  })

  test('is in one place for four players who chase it', async () => {
    const seen = await match(game, 'typical', 20)
    expect(seen.apartM).toBeLessThan(1.5)
    expect(seen.worstJumpM).toBeLessThan(2.5)
    expect(seen.outsideM).toBe(0)
    expect(seen.speed).toBeGreaterThan(3)
  })

  test('stays within a few metres for them on a bad link', async () => {
    const seen = await match(game, 'bad', 30)
    expect(seen.apartM).toBeLessThan(4)
    expect(seen.speed).toBeGreaterThan(3)
  })

  test('is stopped by a block at the last moment', async () => {
    expect(await lastMomentBlock(game, { delayMs: 150, jitterMs: 50 }, 1)).toEqual({
      isShown: true,
      stands: true,
    })
  })
})

test('a lofted ball with spin goes on every node where it goes with no network, at any step rate', async () => {
  const pitch = await Pitch.open(FOOTBALL, STEADY, APART.slice(0, 2))
  const slow = pitch.join([0, -8], 25)
  await pitch.sim.advance(4000)
  const [, kicker] = pitch.screens
  const alone = RAPIER.World.restoreSnapshot(kicker.world.takeSnapshot())
  const truth = alone.getRigidBody(kicker.body.handle)
  const [velocity, spin] = [at(18, 6, 0), at(15, 0, 30)]
  truth.setGravityScale(1, true)
  truth.setLinvel(velocity, true)
  truth.setAngvel(spin, true)
  kick(kicker, velocity, spin)
  for (let step = 0; step < 120; step++) alone.step()
  await pitch.sim.advance(2000)
  // The spin has taken it sideways, and the wall has sent it back.
  expect(truth.translation().z).toBeGreaterThan(1)
  expect(truth.linvel().x).toBeLessThan(-2)
  for (const { ball } of pitch.screens) expect(gap(ball.position, truth.translation())).toBeLessThan(0.3)
  expect(gap(slow.body.angvel(), truth.angvel())).toBeLessThan(1)
})

test.each([
  [1, 2],
  [2, 1],
  [0, 1],
  [1, 0],
])(
  'of two touches within one trip, by nodes %d and %d, the later wins, and ownership follows',
  async (first, second) => {
    const pitch = await Pitch.open(HOCKEY, STEADY, APART)
    const [early, late] = [pitch.screens[first], pitch.screens[second]]
    kick(early, at(10))
    await pitch.sim.advance(50)
    expect(early.ball.position.x).toBeGreaterThan(0.3)
    kick(late, at(-10))
    await pitch.sim.advance(500)
    expect(worstGap(pitch)).toBeLessThan(0.25)
    expect(early.ball.position.x).toBeLessThan(-4)
    expect(touchers(pitch)).toEqual(Array(3).fill(late.room.playerId))
    await pitch.sim.advance(2500)
    expect(late.entity.isMine).toBe(true)
  },
)

test('a shot from closer than one trip does not pass through a player who stands in its way', async () => {
  const pitch = await Pitch.open(HOCKEY, { delayMs: 200 }, [
    [-8, 8],
    [2.5, 0.2],
  ])
  const [shooter, keeper] = pitch.screens
  kick(shooter, at(30))
  await pitch.watch(0.7)
  expect(touchers(pitch)).toEqual(Array(2).fill(keeper.room.playerId))
  for (const { ball } of pitch.screens) expect(ball.position.x).toBeLessThan(-5)
})

test('a player who has just dodged does not stop it, although the shooter saw them in its way', async () => {
  const pitch = await Pitch.open(HOCKEY, { delayMs: 200 }, [
    [-8, 8],
    [4, 0],
  ])
  const [shooter, dodger] = pitch.screens
  dodger.act = () => dodger.player.setLinvel(at(0, 0, dodger.player.translation().z < 3 ? 30 : 0), true)
  kick(shooter, at(15))
  let leastSpeed = Infinity
  await pitch.watch(1, () => (leastSpeed = Math.min(leastSpeed, shooter.body.linvel().x)))
  expect(leastSpeed).toBeLessThan(0)
  expect(touchers(pitch)).toEqual(Array(2).fill(shooter.room.playerId))
  for (const { ball } of pitch.screens) expect(ball.position.x).toBeCloseTo(50 * (1 - Math.exp(-0.3)), 0)
})

test('a flight goes on when its leader leaves, and a joiner falls in with it', async () => {
  const pitch = await Pitch.open({ ...HOCKEY, damping: 0, restitution: 1 }, STEADY, APART)
  const [leaver] = pitch.screens.splice(1, 1)
  kick(leaver, at(15))
  await pitch.sim.advance(2000)
  leaver.room.leave()
  const seen = await pitch.watch(5)
  expect(seen).toMatchObject({ jumps: 0, outsideM: 0, speed: expect.closeTo(15, 0) })
  pitch.join([-8, -8])
  await pitch.sim.advance(4000)
  expect((await pitch.watch(4)).apartM).toBeLessThan(0.3)
  expect(touchers(pitch)).toEqual(Array(3).fill(leaver.room.playerId))
})

test('it flies on while its leader sleeps, and the leader falls in when it wakes', async () => {
  const pitch = await Pitch.open({ ...HOCKEY, damping: 0, restitution: 1 }, STEADY, APART)
  const [, sleeper, other] = pitch.screens
  kick(sleeper, at(15))
  await pitch.sim.advance(2000)
  pitch.sim.sleep(sleeper.room, 3000)
  await pitch.sim.advance(500)
  kick(other, at(0, 0, 8))
  await pitch.sim.advance(6000)
  expect(touchers(pitch)).toEqual(Array(3).fill(other.room.playerId))
  expect((await pitch.watch(2)).apartM).toBeLessThan(0.5)
})

test('a touch goes round a lossy link that has gone quiet', async () => {
  const pitch = await Pitch.open({ ...HOCKEY, damping: 0, restitution: 1 }, { ...STEADY, loss: 0.1 }, APART)
  const [owner, kicker, cutOff] = pitch.screens
  kick(kicker, at(10))
  await pitch.sim.advance(20_000)
  for (const { room } of [kicker, cutOff]) pitch.sim.setLink(owner.room, room, { loss: 0 })
  pitch.sim.setLink(kicker.room, cutOff.room, { loss: 1 })
  await pitch.sim.advance(300)
  kick(kicker, at(0, 0, 10))
  await pitch.sim.advance(400)
  for (const { body } of [owner, cutOff]) expect(body.linvel().z).toBeCloseTo(10, 0)
})

test('a hitch on the leader does not pull it back', async () => {
  const pitch = await Pitch.open({ ...HOCKEY, damping: 0 }, STEADY, APART)
  kick(pitch.screens[0], at(8))
  await pitch.sim.advance(300)
  pitch.sim.sleep(pitch.screens[0].room, 600)
  await pitch.sim.advance(1700)
  for (const { ball } of pitch.screens) expect(ball.position.x).toBeCloseTo(16, 0)
})

test('a wall that is built later is bounced off on every node', async () => {
  const pitch = await Pitch.open({ ...HOCKEY, damping: 0, restitution: 1 }, STEADY, APART)
  kick(pitch.screens[0], at(-15))
  await pitch.sim.advance(200)
  for (const { world } of pitch.screens)
    world.createCollider(RAPIER.ColliderDesc.cuboid(1, 5, 3).setTranslation(6, 0, 0).setRestitution(1))
  let furthest = 0
  await pitch.watch(
    5,
    () => (furthest = Math.max(furthest, ...pitch.screens.map(({ ball }) => ball.position.x))),
  )
  expect(furthest).toBeCloseTo(4.4, 0)
})

test('it lands, and sleeps in one place', async () => {
  const pitch = await Pitch.open({ ...FOOTBALL, damping: 1.5 }, STEADY, APART)
  kick(pitch.screens[1], at(12, 4, 0))
  await pitch.sim.advance(12_000)
  expect(pitch.screens.map(({ body }) => body.isSleeping())).toEqual([true, true, true])
  expect(pitch.screens[0].ball.position.x).toBeGreaterThan(4)
  expect(worstGap(pitch)).toBeLessThan(0.02)
})

test('a grab ends a flight, and a held ball obeys no touch', async () => {
  const pitch = await Pitch.open(HOCKEY, STEADY, APART)
  const [kicker, holder] = pitch.screens
  kick(kicker, at(8))
  await pitch.sim.advance(300)
  void holder.ball.grab()
  holder.act = () => holder.body.setLinvel(at(), true)
  await pitch.sim.advance(1500)
  const held = { ...holder.ball.position }
  kick(kicker, at(0, 0, 8))
  kicker.ball.place(at(-5, 0.6))
  await pitch.sim.advance(3000)
  for (const { ball } of pitch.screens) expect(gap(ball.position, held)).toBeLessThan(0.05)
  expect(touchers(pitch)).toEqual(Array(3).fill(holder.room.playerId))
})

test.each(['place', 'teleport'])('%s is drawn as one jump on every node', async (how) => {
  const pitch = await Pitch.open(HOCKEY, STEADY, APART)
  const [owner, other] = pitch.screens
  kick(owner, at(8))
  await pitch.sim.advance(500)
  const spot = at(-15, 0.6)
  if (how === 'place') other.ball.place(spot)
  else {
    owner.body.setTranslation(spot, true)
    owner.body.setLinvel(at(), true)
    owner.entity.teleport({ position: spot })
  }
  await pitch.watch(3, () => {
    for (const { ball } of pitch.screens)
      expect(ball.position.x > 3 || gap(ball.position, spot) < 0.05).toBe(true)
  })
  for (const { entity } of pitch.screens) expect(gap(entity.poseAt().position, spot)).toBeLessThan(0.05)
  expect(touchers(pitch)).toEqual([undefined, undefined, undefined])
  expect(() => other.ball.place(at(Number.NaN))).toThrow(/position/)
})

test('a fast body that is steered in every step is left to its PDUs', async () => {
  const yard = await Yard.open()
  const { body } = yard.spawn(yard.a, 'drone', at(0, 5, 0))
  const steer = (t) =>
    body.setLinvel(at(10 * Math.cos((t * 2 * Math.PI) / 3), 0, 10 * Math.sin((t * 2 * Math.PI) / 3)), true)
  await yard.run(3, steer)
  const followed = yard.find(yard.b, 'drone')
  await yard.run(3, (t) => {
    expect(followed.body.gravityScale()).toBe(0)
    expect(gap(followed.shared.position, body.translation())).toBeLessThan(0.5)
    steer(t)
  })
})

test('a slow push names its player too, and sharing gives an entity the radius of its colliders', async () => {
  const yard = await Yard.open()
  const crate = yard.spawn(yard.a, 'crate', at(0, 0.5))
  const pusher = yard.spawn(yard.b, 'pusher', at(2, 0.5), { avatar: true, ball: true, massKg: 100 })
  await yard.run(3, () => pusher.body.setLinvel(at(-1), true))
  expect(crate.shared.touchedBy).toBe(yard.b.room.playerId)
  expect(crate.entity.settings.radius).toBeCloseTo(Math.sqrt(3) / 2, 2)
  expect(pusher.entity.settings.radius).toBeCloseTo(0.5, 2)
})

describe('the manual’s recipe for goals', async () => {
  const source = Object.values(documentedCode()).find((code) => code.includes('function keepScore'))
  const { code } = await transformWithOxc(source, 'recipe.ts')
  const keepScore = new Function(`${code.replace('export ', '')}\nreturn keepScore`)()

  async function open(homes) {
    const pitch = await Pitch.open(FOOTBALL, { delayMs: 150, jitterMs: 50 }, homes)
    const scores = pitch.screens.map(({ room, entity, ball }) => keepScore(room, entity, ball))
    await pitch.sim.advance(2000)
    return { pitch, goals: () => scores.map(({ value }) => value.map(({ end, by }) => [end, by])) }
  }

  test('counts each goal once, with its scorer, and kicks off again', async () => {
    const { pitch, goals } = await open(APART)
    const [, first, second] = pitch.screens
    kick(first, at(30, 2))
    await pitch.sim.advance(5000)
    for (const { ball } of pitch.screens) expect(ball.position.x).toBeCloseTo(0, 1)
    kick(second, at(-18, 2))
    await pitch.sim.advance(5000)
    expect(goals()).toEqual(
      Array(3).fill([
        [1, first.room.playerId],
        [-1, second.room.playerId],
      ]),
    )
  })

  test('counts none that the keeper stopped, although the shooter’s screen showed it in the net', async () => {
    const { pitch, goals } = await open(APART)
    const [shooter, keeper] = pitch.screens
    keeper.act = () => keeper.ball.position.x > 11 && keeper.body.linvel().x > 0 && kick(keeper, at(-4))
    kick(shooter, at(25, 2))
    let furthest = 0
    await pitch.watch(3, () => (furthest = Math.max(furthest, shooter.ball.position.x)))
    expect(furthest).toBeGreaterThan(13)
    expect(goals()).toEqual([[], [], []])
  })

  test('counts one that the keeper kicked out of the net, for the shooter', async () => {
    const { pitch, goals } = await open(APART)
    const [shooter, keeper] = pitch.screens
    keeper.act = () => keeper.ball.position.x > 13 && keeper.body.linvel().x > 0 && kick(keeper, at(-10))
    kick(shooter, at(25, 2))
    await pitch.sim.advance(4000)
    expect(goals()).toEqual(Array(3).fill([[1, shooter.room.playerId]]))
  })
})
