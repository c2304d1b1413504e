import { record } from 'reckon-mesh'
import { createSimulation, readTrace, replay } from 'reckon-mesh/sim'
import { expect, test } from 'vitest'

const SEAT = { x: 0, y: 1, z: 0 }
const circle = (t, radius = 40) => ({ x: radius * Math.sin(t / 2), y: 0, z: radius * (Math.cos(t / 2) - 1) })

/** Records node b for 30 s, and replays that. `start` returns what is done in each frame, after `update`. */
function session(start, isMutual = false) {
  const sim = createSimulation({ link: 'typical', wireBytes: 'chromium' })
  const [a, b] = [sim.join(), sim.join()]
  const car = a.spawn({ position: circle(0) })
  sim.run(4000)
  const recorder = record(b, { motion: true })
  const before = b.stats()
  // In a replay both nodes send, and so both acknowledge.
  const frames = (isMutual ? [a, b] : [b]).map((room) => start(room, car))
  for (let index = 1; index <= 1800; index++) {
    sim.run(1000 / 60)
    b.update()
    for (const frame of frames) frame(index / 60, index)
  }
  recorder.stop()
  const { sentWireBytes, sentPdus } = b.stats()
  const json = JSON.stringify(recorder)
  const replayed = replay(readTrace(json, 'session.json'))
  return { json, replayed, sentPdus, bytesPerS: (sentWireBytes - before.sentWireBytes) / 30 }
}

test('a rider is recorded in the world, and replayed for what it sent', () => {
  const places = new Map()
  const { json, replayed, sentPdus } = session((b, car) => {
    const rider = b.spawn({ position: SEAT })
    return (t, index) => {
      car.move({ position: circle(t) })
      if (index === 1) rider.attach(b.replicas.get(car.id))
      if (index === 1700) rider.detach()
      places.set(Math.round(b.now()), { ...rider.position })
    }
  })
  const [{ timesMs, positions, rides }] = JSON.parse(json).motion
  expect(rides).toMatchObject([{ start: 1 }])
  expect(timesMs.length).toBeGreaterThan(1650)
  for (let index = 1; index < timesMs.length; index++) {
    const { x, z } = places.get(Math.floor(timesMs[index])) ?? places.get(Math.ceil(timesMs[index]))
    expect(Math.hypot(positions[3 * index] - x, positions[3 * index + 2] - z)).toBeLessThan(0.001)
  }
  const total = (pdus) => Object.values<number>(pdus).reduce((sum, count) => sum + count)
  expect(total(sentPdus)).toBeLessThan(12)
  expect(Math.abs(30 * total(replayed.pdusPerS) - total(sentPdus))).toBeLessThan(5)
})

test('a hand on an own avatar, with channels and a scale, is replayed for its real bytes', () => {
  const { json, replayed, bytesPerS } = session((b) => {
    const avatar = b.spawn({ position: circle(0), channelThresholds: { pitch: 0.05, scale: 0.03 } })
    const hand = b.spawn({ parent: avatar, position: SEAT })
    return (t) => {
      if (t < 10) hand.move({ position: { ...SEAT, x: 0.3 * Math.sin(3 * t) } })
      avatar.move({ position: circle(t, 5), scale: 1 + 0.2 * Math.sin(t) })
      avatar.setChannels({ pitch: 0.6 * Math.sin(4 * t), clip: t % 4 < 2 ? 'walk' : 'run' })
    }
  }, true)
  const recording = JSON.parse(json)
  const [avatar, hand] = recording.motion
  expect(hand.positions.at(-1)).toBeCloseTo(circle(30, 5).z, 4)
  expect(replayed.chromiumBytesPerS / bytesPerS).toBeGreaterThan(0.85)
  expect(replayed.chromiumBytesPerS / bytesPerS).toBeLessThan(1.15)

  const refusal = (change) => {
    const broken = JSON.parse(json)
    change(...broken.motion)
    return () => readTrace(JSON.stringify(broken), 'broken.json')
  }
  expect(avatar.channels.map(({ name }) => name)).toContain('pitch')
  expect(refusal(({ channels }) => channels[0].values.pop())).toThrow('motion[0].channels[0] has')
  expect(refusal(({ channels }) => channels[3].values.splice(5, 1, 'up'))).toThrow(
    'channels.pitch must be a number',
  )
  expect(refusal((_, { rides }) => rides[0].positions.pop())).toThrow('motion[1].rides[0] needs')
  expect(refusal((_, { rides }) => rides[0].start++)).toThrow('which does not exist')
})
