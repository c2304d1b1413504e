import type { Predictor, Smoother } from '../../api/motion.js'
import type { LinkConditions } from '../../api/peer.js'
import { PRESET_NAMES } from '../../entities/settings.js'
import { formatByteRate, formatMs } from '../format.js'
import type { Probe } from '../probe.js'
import { button, card, element, folded, type Part, setText } from './dom.js'
import { type Choices, checkbox, property, select, slider } from './fields.js'
import { kindsIn } from './threshold.js'

const DIS_NAMES = ['static', 'FPW', 'RPW', 'RVW', 'FVW', 'FPB', 'RPB', 'RVB', 'FVB']
const PREDICTORS: Choices<Predictor> = [
  ['auto', 'Best for each PDU'],
  ['hold', 'Hold'],
  ['first-order', 'First order'],
  ['second-order', 'Second order'],
  ['constant-turn', 'Constant turn'],
  ['decaying-acceleration', 'Decaying acceleration'],
  ...DIS_NAMES.map((name, index) => [(index + 1) as Predictor, `DIS ${index + 1}, ${name}`] as const),
]
const SMOOTHERS: Choices<Smoother> = [
  ['snap', 'Snap'],
  ['linear', 'Linear'],
  ['quadratic', 'Quadratic'],
  ['cubic', 'Cubic'],
  ['shadow', 'Shadow following'],
]
const ANGLES = [0.5, 1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 45, 60, 90, 120].map(
  (degrees) => (degrees * Math.PI) / 180,
)
/** The leftmost stop of a slider whose setting the library can choose. */
const ADAPTIVE = -1
const BLENDS_MS = [ADAPTIVE, 20, 50, 75, 100, 150, 200, 250, 300, 400, 500, 750, 1000]
const BUDGETS = [1000, 2000, 5000, 10_000, 30_000, 100_000]

const upTo = (most: number, step: number): number[] =>
  Array.from({ length: most / step + 1 }, (_, stop) => stop * step)
const formatAdaptive = (ms: number): string => (ms === ADAPTIVE ? 'automatic' : formatMs(ms))

export function motionCard({ room, settings }: Probe): Part {
  const binding = <Name extends 'predictor' | 'smoother' | 'angleThreshold'>(name: Name) => ({
    get: () => settings.values[name],
    set: (value: (typeof settings.values)[Name]) => settings.change({ [name]: value }),
  })
  const adaptive = (name: 'blendMs' | 'drawDelayMs') => ({
    get: () => settings.given[name] ?? ADAPTIVE,
    set: (ms: number) => settings.change({ [name]: ms === ADAPTIVE ? undefined : ms }),
  })
  const budgets = (): Choices<number | undefined> => [
    [undefined, 'None'],
    ...[...new Set([...BUDGETS, room.settings.budgetBytesPerS ?? 1000])].map(
      (rate) => [rate, formatByteRate(rate)] as const,
    ),
  ]
  return folded(
    'Prediction and smoothing',
    select('Preset', [[undefined, 'As spawned'], ...PRESET_NAMES.map((name) => [name, name] as const)], {
      get: () => settings.given.preset,
      set: (preset) => settings.change({ preset }),
    }),
    slider(
      'Angle threshold',
      ANGLES,
      (angle) => `${Number(((angle * 180) / Math.PI).toPrecision(2))}°`,
      binding('angleThreshold'),
    ),
    checkbox('Angle follows the error threshold', property(settings, 'angleFollows')),
    select('Predictor', PREDICTORS, binding('predictor')),
    select('Smoother', SMOOTHERS, binding('smoother')),
    slider('Blend time', BLENDS_MS, formatAdaptive, {
      ...adaptive('blendMs'),
      isEnabled: () => !['snap', 'shadow'].includes(settings.values.smoother),
    }),
    slider('Draw delay', [ADAPTIVE, ...upTo(500, 25)], formatAdaptive, adaptive('drawDelayMs')),
    select('Byte budget', budgets, {
      get: () => room.settings.budgetBytesPerS,
      set: (budgetBytesPerS) => settings.change({ budgetBytesPerS }),
    }),
    element(
      'p',
      { class: 'hint' },
      'A budget loosens the thresholds as far as it must, or as far as that helps.',
    ),
  )
}

export function conditionerCard({ room, settings }: Probe): Part {
  const binding = (name: keyof LinkConditions) => ({
    get: () => room.settings.conditioner?.[name] ?? 0,
    set(value: number) {
      const conditioner = { ...room.settings.conditioner, [name]: value }
      settings.change({ conditioner: Object.values(conditioner).some(Boolean) ? conditioner : undefined })
    },
  })
  return folded(
    'Link conditioner',
    element(
      'p',
      { class: 'hint' },
      'Worsens what a node sends. Watch Seen in the table grow, while Error does not.',
    ),
    slider('Delay', upTo(500, 10), formatMs, binding('delayMs')),
    slider('Jitter', upTo(100, 5), (ms) => `± ${formatMs(ms)}`, binding('jitterMs')),
    slider(
      'Loss',
      upTo(30, 1).map((percent) => percent / 100),
      (loss) => `${Math.round(loss * 100)}%`,
      binding('loss'),
    ),
  )
}

/** The code is also shown, since a page on plain HTTP has no clipboard. */
export function copyCard(probe: Probe): Part {
  const code = element('pre', { hidden: true })
  const status = element('span', { class: 'hint', role: 'status' })
  let copied = ''
  async function copy(): Promise<void> {
    code.hidden = false
    copied = probe.settings.toCode(kindsIn(probe))
    setText(code, copied)
    try {
      await navigator.clipboard.writeText(copied)
      setText(status, 'Copied. Paste it after joinRoom.')
    } catch {
      setText(status, 'Copy this, and paste it after joinRoom.')
    }
  }
  function refresh(): void {
    if (code.hidden) return
    setText(code, probe.settings.toCode(kindsIn(probe)))
    if (code.textContent !== copied) setText(status, 'Changed since you copied it.')
  }
  return card('', element('div', { class: 'row' }, button('Copy settings', copy), status), {
    element: code,
    refresh,
  })
}
