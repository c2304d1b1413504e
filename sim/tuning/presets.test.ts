import { record } from 'reckon-mesh'
import { createSimulation, playTrace, readTrace, replay, sweep, tune } from 'reckon-mesh/sim'
import { expect, test } from 'vitest'

/** In five seconds, one lost packet would be most of the mean error. */
const LOSSLESS = { delayMs: 65, jitterMs: 15 }

/** Records five seconds of a circle of 2 m at 4 m/s, with one entity for each preset. */
function recordCircles(presets, unitsPerMetre = 1) {
  const sim = createSimulation()
  const room = sim.join({ unitsPerMetre })
  sim.run(1000)
  const recorder = record(room, { motion: true })
  const radius = 2 * unitsPerMetre
  const at = (timeMs) => ({ x: radius * Math.cos(timeMs / 500), y: 0, z: radius * Math.sin(timeMs / 500) })
  const entities = presets.map((preset) => room.spawn({ position: at(room.localTime()), preset }))
  room.onStep((_, timeMs) => {
    for (const entity of entities) entity.move({ position: at(timeMs), timeMs })
  })
  sim.run(5000)
  recorder.stop()
  return recorder.toJSON()
}

const traceOf = (recording) => readTrace(JSON.stringify(recording), 'session.json')

function playInRoom(trace, options, roomOptions = {}) {
  const sim = createSimulation()
  const room = sim.join(roomOptions)
  sim.run(1000)
  const moves = []
  room.on('move', ({ sample }) => moves.push(structuredClone(sample)))
  playTrace(room, trace, options)
  sim.run(3500)
  return { owned: [...room.owned.values()], moves }
}

test('a recording keeps each preset and the units, and its motion stays in metres', () => {
  const recording = recordCircles(['character', 'vehicle'], 100)
  expect(recording).toMatchObject({
    version: 1,
    unitsPerMetre: 100,
    motion: [{ preset: 'character' }, { preset: 'vehicle' }],
  })
  expect(Math.hypot(...recording.motion[0].positions.slice(-3))).toBeCloseTo(2, 5)

  const { owned } = playInRoom(traceOf(recording), {}, { unitsPerMetre: 10 })
  expect(owned.map((entity) => entity.settings.preset)).toEqual(['character', 'vehicle'])
  expect(Math.hypot(owned[0].position.x, owned[0].position.z)).toBeCloseTo(20, 1)
})

test('a recording with an unknown preset or impossible units is refused by name', () => {
  const recording = recordCircles(['pointer'])
  expect(() => traceOf({ ...recording, unitsPerMetre: 0 })).toThrow('unitsPerMetre is 0')
  recording.motion[0].preset = 'boat'
  expect(() => traceOf(recording)).toThrow(/motion\[0\]\.preset is .boat./)
})

test('a replay uses the recorded preset unless given another, and judges it at its delay', () => {
  const trace = traceOf(recordCircles(['character']))
  const recorded = replay(trace, { threshold: 0.02, link: LOSSLESS })
  expect(recorded.settings.preset).toBe('character')
  // The link alone takes 65 ms, in which the entity moves 26 cm.
  expect(recorded.meanDelayMs).toBeGreaterThan(65)
  expect(recorded.meanErrorM).toBeLessThan(0.02)

  const asVehicle = replay(trace, { preset: 'vehicle', drawDelayMs: 200 })
  expect(asVehicle.meanDelayMs).toBe(0)
  expect(asVehicle.meanErrorM).toBeCloseTo(0.8, 1)
})

test('the threshold reaches every entity of a recording with several presets', () => {
  const trace = traceOf(recordCircles(['character', 'pointer']))
  const [tight, loose] = sweep(trace, { thresholds: [0.005, 0.5] }).points
  expect(tight.meanDelayMs).toBeGreaterThan(65)
  expect(tight.payloadBytesPerS).toBeGreaterThan(1.5 * loose.payloadBytesPerS)
})

test('tuning answers in the units of the recording, with errors in metres', () => {
  const inPixels = traceOf(recordCircles(['character'], 128))
  const tuned = tune(inPixels, { maxErrorM: 0.01, link: LOSSLESS })
  const threshold = tuned.thresholdM
  const inMetres = replay(traceOf(recordCircles(['character'])), {
    preset: 'character',
    threshold,
    link: LOSSLESS,
  })
  expect(tuned.options).toEqual({
    preset: 'character',
    unitsPerMetre: 128,
    threshold: expect.closeTo(128 * threshold, 6),
  })
  expect(tuned.meanErrorM).toBeLessThanOrEqual(0.01)
  // Positions are rounded to powers of two in the room's units, so with 128 they are rounded alike.
  expect(tuned.meanErrorM / inMetres.meanErrorM).toBeCloseTo(1, 0.5)
  expect(replay(inPixels, { ...tuned.options, link: LOSSLESS }).meanErrorM).toBe(tuned.meanErrorM)
})

test('a feed is moved at its fixes, and a pointer only while it moves', () => {
  const fixes = readTrace('t,x,y,z\n0,0,0,0\n1,10,0,0\n2,20,0,0\n3,30,0,0\n4,40,0,0\n', 'fixes.csv')
  const { moves } = playInRoom(fixes, { preset: 'feed' })
  expect(moves.map(({ position }) => position.x)).toEqual([0, 10, 20, 30])
  expect(moves.filter(({ velocity }) => velocity)).toEqual([])

  // The spline through these samples comes to rest at 1 s.
  const reach = readTrace('t,x,y,z\n0,0,0,0\n0.5,1,0,0\n1,1,0,0\n2,1,0,0\n3,1,0,0\n4,1,0,0\n', 'reach.csv')
  expect(playInRoom(reach, { preset: 'pointer' }).moves).toHaveLength(61)
})
