import { short, table, whole } from '../../page.js'
import { type ImpactOptions, measureImpacts, measureNoisyFeed, quantile } from '../scenes.js'
import { cm, type Table } from './layout.js'

const IMPACTS = 200
const ROWS: [string, Omit<ImpactOptions, 'surface'>][] = [
  ['`character`', { link: 'typical', settings: { preset: 'character' } }],
  ['`character`, `bad` link', { link: 'bad', settings: { preset: 'character' } }],
  ['`character`, `bad` link, key states', { link: 'bad', settings: { preset: 'character' }, keys: true }],
  [
    '`character`, `bad` link, `constrain`',
    { link: 'bad', settings: { preset: 'character' }, constrained: true },
  ],
  ['`vehicle`', { link: 'typical' }],
  ['`vehicle`, `bad` link', { link: 'bad' }],
]

export const impacts: Table = {
  caption: `How deep an avatar is drawn in what it hits at 5 m/s, over ${IMPACTS} impacts: median / p95 / worst, in cm.`,
  covers: () => true,
  render() {
    const rows = ROWS.map(([name, options]) => {
      const runs = (['floor', 'wall'] as const).map((surface) =>
        measureImpacts({ ...options, surface, impacts: IMPACTS }),
      )
      const depths = runs.map(({ depthsM }) =>
        [0.5, 0.95, 1].map((share) => cm(quantile(depthsM, share))).join(' / '),
      )
      return [name, ...depths, `${whole(Math.max(...runs.map((run) => run.meanDelayMs)))} ms`]
    })
    return table(['Drawn as', 'Floor', 'Wall', 'Mean delay'], rows)
  },
}

export const noise: Table = {
  caption:
    'A truck at 12 m/s that reports once a second, with 3 m of normal noise on each level axis, for 5 minutes.',
  covers: () => true,
  render() {
    const rows = (['feed', 'vehicle'] as const).map((preset) => {
      const { p99Speed, meanErrorM } = measureNoisyFeed({ preset })
      return [`\`${preset}\``, `${short(p99Speed)} m/s`, `${short(meanErrorM)} m`]
    })
    return table(['Drawn as', 'p99 drawn speed', 'Mean distance from the truth at its delay'], rows)
  },
}
