import { BLEND_SCALE, DELAY_SCALE, PREDICTORS, SMOOTHERS } from '../common/choices.js'
import { type Child, element, refreshWhileVisible } from '../common/dom.js'
import { checkboxField, linearScale, type Scale, selectField, sliderField } from '../common/fields.js'
import { formatByteRate, formatMs } from '../common/format.js'
import { angleThresholdDegOf, type Settings } from '../node/settings.js'
import type { SharedSettings } from '../node/shared-settings.js'

type NumberSetting = 'blendMs' | 'delayMs' | 'jitterMs' | 'lossPercent'

const REFRESH_MS = 300
const ANGLE_SCALE: Scale = {
  stops: [0.5, 1, 2, 3, 5, 7, 10, 15, 20, 25, 30, 45, 60, 90, 120],
  format: (degrees) => `${Number(degrees.toPrecision(2))}°`,
}
const BUDGETS: [number | null, string][] = [
  [null, 'None'],
  ...[1000, 2000, 5000, 10_000, 30_000].map((rate): [number, string] => [rate, formatByteRate(rate)]),
]

/** A part of the sidebar that starts closed. */
function foldedCard(title: string, ...children: Child[]): HTMLDetailsElement {
  return element('details', {}, element('summary', {}, title), element('div', { class: 'card' }, ...children))
}

export function motionCard(settings: SharedSettings): HTMLElement {
  return foldedCard(
    'Prediction and smoothing',
    ...angleControls(settings),
    select(settings, 'predictor', 'Predictor', PREDICTORS),
    select(settings, 'smoother', 'Smoother', SMOOTHERS),
    slider(settings, 'blendMs', 'Blend time', BLEND_SCALE),
    select(settings, 'budgetBytesPerS', 'Byte budget', BUDGETS),
    element('p', { class: 'hint' }, 'A budget loosens the threshold as far as it must to be kept.'),
  )
}

export function conditionerCard(settings: SharedSettings): HTMLElement {
  return foldedCard(
    'Link conditioner',
    element(
      'p',
      { class: 'hint' },
      'Worsens what a node sends. The threshold bounds its own error; peers also see what delay adds.',
    ),
    slider(settings, 'delayMs', 'Delay', DELAY_SCALE),
    slider(
      settings,
      'jitterMs',
      'Jitter',
      linearScale(100, 5, (jitterMs) => `± ${formatMs(jitterMs)}`),
    ),
    slider(
      settings,
      'lossPercent',
      'Loss',
      linearScale(30, 1, (percent) => `${percent}%`),
    ),
  )
}

function angleControls(settings: SharedSettings): HTMLElement[] {
  const angle = sliderField('Angle threshold', ANGLE_SCALE, (angleThresholdDeg) =>
    settings.change({ angleThresholdDeg }),
  )
  const follows = checkboxField('Angle follows the main slider', (checked) =>
    settings.change({ angleThresholdDeg: checked ? null : angleThresholdDegOf(settings.values) }),
  )
  refreshWhileVisible(() => {
    angle.show(angleThresholdDegOf(settings.values))
    follows.show(settings.values.angleThresholdDeg === null)
  }, REFRESH_MS)
  return [angle.element, follows.element]
}

function slider(settings: SharedSettings, name: NumberSetting, label: string, scale: Scale): HTMLElement {
  const field = sliderField(label, scale, (value) => settings.change({ [name]: value }))
  refreshWhileVisible(() => field.show(settings.values[name]), REFRESH_MS)
  return field.element
}

function select<Name extends keyof Settings>(
  settings: SharedSettings,
  name: Name,
  label: string,
  choices: readonly [Settings[Name], string][],
): HTMLElement {
  const field = selectField(label, choices, (value) => settings.change({ [name]: value }))
  refreshWhileVisible(() => field.show(settings.values[name]), REFRESH_MS)
  return field.element
}
