import { expect, test } from 'vitest'
import { measureAudience } from './audience.js'

test.each([1, 10])(
  'a spectator of 500 entities, reported in %i batches a second, sends under 400 B/s',
  (batchesPerS) => {
    const cost = measureAudience({
      spectators: 3,
      entities: 500,
      batchesPerS,
      measuredS: 5,
      wireBytes: 'estimate',
    })
    expect(cost.packetsBetweenSpectators).toBe(0)
    expect(cost.worstUpload).toBeLessThan(400)
    expect(cost.worstErrorM).toBeLessThan(0.1)
  },
)
