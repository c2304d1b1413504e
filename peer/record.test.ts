import Papa from 'papaparse'
import { record } from 'reckon-mesh'
import { createSimulation } from 'reckon-mesh/sim'
import { expect, test } from 'vitest'

function meet(options = {}, names = ['Ada', 'Bo']) {
  const sim = createSimulation({ link: 'typical' })
  const rooms = names.map((name) => sim.join({ name, telemetry: true, ...options }))
  sim.run(2400)
  return { sim, rooms }
}

function circle(room) {
  const at = (timeMs) => ({ x: 5 * Math.cos(timeMs / 400), y: 0, z: 5 * Math.sin(timeMs / 300) })
  const entity = room.spawn({ kind: 'kart', position: at(room.localTime()) })
  room.onStep((_, timeMs) => entity.move({ position: at(timeMs) }))
  return entity
}

const sum = (rows, figure) => rows.reduce((total, row) => total + figure(row), 0)

test('gives one row for each node and second, the same on every node, and keeps those of one that left', () => {
  const { sim, rooms } = meet({}, ['Ada', 'Bo', 'Cy'])
  const [byAda, byBo] = rooms.map((room) => record(room))
  circle(rooms[2])
  sim.run(5000)
  rooms[2].leave()
  sim.run(3000)

  const rowsOf = (recorder, name) => recorder.rows.filter((row) => row.name === name)
  const steps = (rows) => rows.map((row) => (row.timeMs - rows[0].timeMs) / 1000)
  expect(steps(rowsOf(byAda, 'Ada'))).toEqual([0, 1, 2, 3, 4, 5, 6, 7])
  expect(steps(rowsOf(byAda, 'Cy'))).toEqual([0, 1, 2, 3, 4])
  expect(rowsOf(byAda, 'Cy')).toEqual(rowsOf(byBo, 'Cy'))
  expect(rowsOf(byAda, 'Cy')[2]).toMatchObject({ nodeId: rooms[2].id, entityCount: 1, peerCount: 2 })
  expect(rowsOf(byAda, 'Ada').at(-1).peerCount).toBe(1)
})

test('rows add up to the packets on the network, and show a change of threshold', () => {
  const { sim, rooms } = meet({ threshold: 1 })
  circle(rooms[1])
  const recorder = record(rooms[0])
  let payloadBytes = 0
  const payloadAtRows = []
  sim.onPacket(({ from, payload }) => {
    if (from === rooms[1].id) payloadBytes += payload.length
  })
  rooms[1].on('telemetry', (row) => row.name === 'Bo' && payloadAtRows.push(payloadBytes))
  sim.run(5000)
  rooms[1].threshold = 0.01
  sim.run(5500)

  const rows = recorder.rows.filter((row) => row.name === 'Bo').slice(0, 10)
  const counted = sum(rows.slice(1), (row) => row.sentPayloadBytes)
  expect(counted / (payloadAtRows[9] - payloadAtRows[0])).toBeCloseTo(1, 1)
  const [loose, tight] = [rows.slice(1, 5), rows.slice(6)]
  expect([loose[0].threshold, tight[0].threshold]).toEqual([1, 0.01])
  expect(sum(tight, (row) => row.sentPdus.position)).toBeGreaterThan(
    2 * sum(loose, (row) => row.sentPdus.position),
  )
  expect(tight[0].meanErrorM).toBeLessThan(0.01)
  expect(loose[0].meanErrorM).toBeGreaterThan(0.05)
  expect(rows[3].sentTelemetryBytes).toBeGreaterThan(0)
  expect(rows[3].sentTelemetryBytes).toBeLessThan(400)
})

test('by default no telemetry is sent, and a node still records itself', () => {
  const { sim, rooms } = meet({ telemetry: undefined })
  const [recorder] = rooms.map((room) => record(room))
  sim.run(3000)
  expect(recorder.rows.map((row) => row.name)).toEqual(['Ada', 'Ada', 'Ada'])
  expect(rooms[0].stats().sentTelemetryBytes).toBe(0)
})

test.each(['=1+1', '+1', '-1', '@SUM(A1)', ' =1', '\t=1'])(
  'a node named %j stays text in the CSV',
  (name) => {
    const { sim, rooms } = meet({}, [name, 'a "b",\nc'])
    const recorder = record(rooms[1])
    sim.run(1000)
    const { data } = Papa.parse(recorder.toCsv(), { header: true, skipEmptyLines: true })
    expect(data.map((row) => row.name).sort()).toEqual([`'${name}`, 'a "b",\nc'])
  },
)

test('keeps true motion as it was given, with its teleports and its end', () => {
  const { sim, rooms } = meet()
  const recorder = record(rooms[0], { motion: true })
  const startMs = rooms[0].now()
  const position = { x: 0, y: 0, z: 0 }
  const ball = rooms[0].spawn({ kind: 'ball', position })
  circle(rooms[1])
  sim.run(100)
  position.x = 1
  ball.move({ position, orientation: { x: 0, y: 1, z: 0, w: 0 } })
  sim.run(100)
  ball.teleport({ position: { x: 50, y: 0, z: 0 } })
  sim.run(2000)
  ball.despawn()
  sim.run(3000)
  recorder.stop()

  const [motion, ...others] = recorder.toJSON().motion
  expect(others).toEqual([])
  expect(motion).toMatchObject({ kind: 'ball', positions: [0, 0, 0, 1, 0, 0, 50, 0, 0], teleports: [2] })
  expect(motion.timesMs.map((timeMs) => Math.round((timeMs - startMs) / 10))).toEqual([0, 10, 20])
  expect(motion.velocities).toBeUndefined()
  expect(motion.orientations).toHaveLength(12)
  expect(motion.endMs - startMs).toBeGreaterThan(1200)
  expect(motion.endMs - startMs).toBeLessThan(2210)
})

test('reaching a limit keeps what was recorded, and says so', () => {
  const { sim, rooms } = meet()
  circle(rooms[0])
  const errors = []
  rooms[0].on('error', ({ code, message }) => errors.push(`${code}: ${message}`))
  const limited = record(rooms[0], { motion: true, maxRows: 3, maxSamples: 100 })
  const whole = record(rooms[0], { motion: true })
  sim.run(4000)
  const [kept, all] = [limited, whole].map((recorder) => JSON.parse(JSON.stringify(recorder)))
  expect([kept.full, all.full]).toEqual([true, false])
  expect(errors.sort()).toEqual([
    expect.stringMatching(/^limit-exceeded: .* 100 samples of motion/),
    expect.stringMatching(/^limit-exceeded: .* 3 rows/),
  ])
  expect(kept.rows).toEqual(all.rows.slice(0, 3))
  expect(kept.motion[0].positions).toEqual(all.motion[0].positions.slice(0, 300))
  expect(() => record(rooms[0], { maxRows: 0 })).toThrow(
    'maxRows must be a whole number from 1 to 100000, got 0',
  )
})

test('nothing is added after stop, and all can still be saved after leaving', () => {
  const { sim, rooms } = meet()
  circle(rooms[0])
  const [stopped, running] = [record(rooms[0], { motion: true }), record(rooms[0], { motion: true })]
  sim.run(2000)
  stopped.stop()
  const saved = JSON.stringify(stopped)
  sim.run(2000)
  rooms[0].leave()
  running.stop()
  expect(JSON.stringify(stopped)).toBe(saved)
  expect(running.toJSON().rows).toHaveLength(8)
})
