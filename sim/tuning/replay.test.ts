import { record } from 'reckon-mesh'
import { createSimulation, playTrace, readTrace, replay, sweep, tune } from 'reckon-mesh/sim'
import { describe, expect, test } from 'vitest'
import { slalomCsv } from './testing/slalom.js'

const slalom = readTrace(slalomCsv(15), 'slalom.csv')
const line = readTrace('t,x,y,z\n0,0,0,0\n1,10,0,0\n2,20,0,0\n3,30,0,0\n4,40,0,0', 'line.csv')

/** The mean wire bytes a second of a node, counted straight from the packets of a whole room. */
function sentInRoom(nodes, seconds, start, link = 'typical') {
  const sim = createSimulation({ link })
  const rooms = Array.from({ length: nodes }, () => sim.join({ threshold: 0.05 }))
  sim.run(4000)
  const recorders = rooms.map((room) => record(room, { motion: true }))
  let bytes = 0
  sim.onPacket(({ payload }) => {
    bytes += 78 + 4 * Math.ceil(payload.length / 4) + 39
  })
  for (const room of rooms) start(room)
  sim.run(seconds * 1000)
  recorders[0].stop()
  return { bytesPerS: bytes / nodes / seconds, recording: JSON.stringify(recorders[0]) }
}

describe('replay', () => {
  test('gives the same figures again, and others for another seed', () => {
    const first = replay(slalom, { seconds: 5 })
    expect(replay(slalom, { seconds: 5 })).toEqual(first)
    expect(replay(slalom, { seconds: 5, seed: 2 }).meanErrorM).not.toBe(first.meanErrorM)
  })

  test('predicts what a node sends in a whole room of eight', () => {
    const { bytesPerS } = sentInRoom(8, 15, (room) => playTrace(room, slalom))
    const ratio = replay(slalom, { threshold: 0.05, nodes: 8 }).wireBytesPerS / bytesPerS
    expect(Math.abs(ratio - 1)).toBeLessThan(0.1)
  })

  test('of a recording costs what the recorded session did, pauses and projectiles included', () => {
    const { bytesPerS, recording } = sentInRoom(2, 20, (room) => {
      const kart = room.spawn({ position: { x: 0, y: 0, z: 0 } })
      let steps = 0
      let drivenS = 0
      room.onStep((dtS) => {
        const position = { x: 10 * drivenS, y: 0, z: 4 * Math.sin(2 * drivenS) }
        if (++steps % 300 === 0) room.spawn({ position, velocity: { x: 0, y: 0, z: 30 }, coast: true })
        if (steps > 400 && steps < 700) return
        drivenS += dtS
        kart.move({ position })
      })
    })
    const result = replay(readTrace(recording, 'session.json'), { threshold: 0.05 })
    expect(Math.abs(result.wireBytesPerS / bytesPerS - 1)).toBeLessThan(0.2)
    expect(result.meanErrorM).toBeLessThan(0.1)
  })

  test('draws steady motion exactly, with no PDU for its position', () => {
    const result = replay(line, { clocks: 'perfect', link: 'clean' })
    expect(result.pdusPerS.position).toBe(0)
    expect(result.meanErrorM).toBeLessThan(0.02)
  })

  test('shows what a slow measured link and a snapping smoother cost', () => {
    const over = (rttMs, smoother) =>
      replay(slalom, { seconds: 5, smoother, link: { trace: [{ timeMs: 0, rttMs }] } })
    expect(over(600, 'cubic').meanErrorM).toBeGreaterThan(3 * over(20, 'cubic').meanErrorM)
    expect(over(100, 'snap').p99VelocityJumpMPerS).toBeGreaterThan(
      2 * over(100, 'cubic').p99VelocityJumpMPerS,
    )
  })

  test('refuses what cannot be measured', () => {
    expect(() => replay(line, { seconds: 0.5 })).toThrow(/line.csv: no entity lasts over a second/)
    expect(() => replay(line, { link: { loss: 1 } })).toThrow(/did not connect/)
    expect(() => replay(line, { nodes: 1 })).toThrow('nodes must be a whole number, 2 or more, got 1')
    expect(() => replay(line, { threshold: -1 })).toThrow(/threshold must be/)
  })
})

describe('the fixed-rate baseline', () => {
  test('sends 133 bytes a snapshot, and is exact on a straight line', () => {
    const at20 = sweep(line, { thresholds: [], nodes: 3 }).fixedRate.find(
      (point) => point.snapshotsPerS === 20,
    )
    expect(at20.wireBytesPerS / (2 * 20 * 133)).toBeCloseTo(1, 1)
    expect(at20.maxErrorM).toBeLessThan(1e-9)
  })

  test('under steady acceleration trails by about half of it times the square of its age', () => {
    const rows = Array.from({ length: 101 }, (_, index) => `${index / 20},${5 * (index / 20) ** 2},0`)
    const falling = readTrace(`t,x,y\n${rows.join('\n')}`, 'falling.csv')
    const { fixedRate } = sweep(falling, { thresholds: [], link: { delayMs: 199 } })
    const { meanErrorM } = fixedRate.find((point) => point.snapshotsPerS === 20)
    // Snapshots are 200 to 233 ms old, and a blend keeps an old one on show for at most 100 ms more.
    expect(meanErrorM).toBeGreaterThan(5 * 0.2 ** 2)
    expect(meanErrorM).toBeLessThan(5 * 0.333 ** 2)
  })
})

describe('tune', () => {
  test.each([4000, 9000])('finds a threshold whose replay nearly uses up %d B/s', (budgetBytesPerS) => {
    const { verdict, options } = tune(slalom, { budgetBytesPerS, nodes: 8 })
    const { wireBytesPerS } = replay(slalom, { ...options, nodes: 8 })
    expect(verdict).toBe('met')
    expect(wireBytesPerS).toBeLessThanOrEqual(budgetBytesPerS)
    expect(wireBytesPerS).toBeGreaterThan(0.8 * budgetBytesPerS)
  })

  test('can hold the budget against what Chromium sends, which is more on a lossy link', () => {
    const target = { budgetBytesPerS: 900, link: 'bad', seconds: 8 }
    const plain = tune(slalom, target)
    const fitted = tune(slalom, { ...target, fitChromium: true })
    expect(plain.chromiumBytesPerS).toBeGreaterThan(900)
    expect(fitted.chromiumBytesPerS).toBeLessThanOrEqual(900)
    expect(fitted.chromiumBytesPerS).toBeGreaterThan(0.8 * 900)
    expect(fitted.threshold).toBeGreaterThan(plain.threshold)
  })

  test('meets an error target, and searching the other settings too costs no more bytes', () => {
    const plain = tune(slalom, { maxErrorM: 0.15, seconds: 8 })
    const wide = tune(slalom, { maxErrorM: 0.15, seconds: 8, searchAll: true })
    expect(replay(slalom, { ...wide.options, seconds: 8 }).meanErrorM).toBeLessThanOrEqual(0.15)
    expect(plain.meanErrorM).toBeGreaterThan(0.1)
    expect(wide.wireBytesPerS).toBeLessThanOrEqual(plain.wireBytesPerS)
  })

  test('needs exactly one target', () => {
    expect(() => tune(line, {})).toThrow('give one of')
    expect(() => tune(line, { budgetBytesPerS: 1, maxErrorM: 1 })).toThrow('give one of')
  })
})

test('playTrace plays a trace over and over in a room, until it is ended', () => {
  const sim = createSimulation()
  const [owner, watcher] = [sim.join(), sim.join()]
  sim.run(2000)
  const end = playTrace(owner, line, { kind: 'ghost' })
  const seenAfter = (ms) => {
    sim.run(ms)
    watcher.update()
    return [...watcher.replicas.values()].map(({ kind, position }) => [kind, Math.round(position.x)])
  }
  expect(seenAfter(2000)).toEqual([['ghost', 20]])
  expect(seenAfter(3000)).toEqual([['ghost', 10]])
  end()
  expect(seenAfter(500)).toEqual([])
})
