import { describe, expect, test } from 'vitest'
import { readTrace } from '../sim/index.js'
import { readRows } from '../sim/traces/read-rows.js'
import { RELEASES, readFixture } from './testing/releases.js'

describe.each(RELEASES)('a recording by release %s', (release) => {
  const json = readFixture(release, 'recording.json')
  const { rows, motion } = JSON.parse(json)

  test.each(['recording.json', 'recording.csv'])('gives every row from %s', (name) => {
    // The CSV holds six decimals.
    const expected = rows.map((row) => ({ ...row, meanErrorM: expect.closeTo(row.meanErrorM, 5) }))
    expect(rows.length).toBeGreaterThan(0)
    expect(readRows(readFixture(release, name), name)).toMatchObject(expected)
  })

  test('gives every sample of every entity', () => {
    const { entities } = readTrace(json, 'recording.json')
    expect(motion.length).toBeGreaterThan(0)
    expect(entities.map(({ id }) => id)).toEqual(motion.map(({ id }) => id))
    // A trace counts time from its first sample, and has samples of its own while an entity rests or coasts.
    const startS = motion[0].timesMs[0] / 1000 - entities[0].timesS[0]
    for (const [index, recorded] of motion.entries()) {
      const entity = entities[index]
      const found = recorded.timesMs.map((timeMs) =>
        sampleOf(
          entity,
          entity.timesS.findIndex((timeS) => Math.abs(startS + timeS - timeMs / 1000) < 1e-4),
        ),
      )
      expect(found).toEqual(recorded.timesMs.map((_, sample) => sampleOf(recorded, sample)))
    }
  })
})

function sampleOf({ positions, velocities, orientations, teleports }, index) {
  const part = (values, width) => values?.slice(index * width, (index + 1) * width)
  return [part(positions, 3), part(velocities, 3), part(orientations, 4), teleports.includes(index)]
}
