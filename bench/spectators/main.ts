// One feeder, 500 entities at 1 Hz and 100 spectators. See "Spectators" in docs/performance.md.
import { measureAudience } from './audience.js'

const kB = (bytesPerS: number): string => `${(bytesPerS / 1000).toFixed(1)} kB/s`

console.log(
  '| Bytes counted as | A spectator sends: mean, worst | It receives | The feeder sends | Packets between spectators |',
)
console.log('|---|--:|--:|--:|--:|')
for (const wireBytes of ['estimate', 'chromium'] as const) {
  const cost = measureAudience({ spectators: 100, entities: 500, batchesPerS: 1, measuredS: 10, wireBytes })
  if (!(cost.worstErrorM < 0.1))
    throw new Error(`a spectator draws an entity ${cost.worstErrorM} m from its place`)
  const cells = [
    wireBytes,
    `${cost.meanUpload.toFixed(0)} B/s, ${cost.worstUpload.toFixed(0)} B/s`,
    kB(cost.meanDownload),
    kB(cost.feederUpload),
    cost.packetsBetweenSpectators,
  ]
  console.log(`| ${cells.join(' | ')} |`)
}
