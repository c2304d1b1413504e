import { element, refreshWhileVisible } from '../common/dom.js'
import { sliderField, THRESHOLD_SCALE } from '../common/fields.js'
import type { DemoNode } from '../node/node.js'
import type { Scope, SharedSettings } from '../node/shared-settings.js'
import { errorTrace } from './error-trace.js'

const EXPLANATION =
  'Peers predict where your craft is. You send an update (a PDU) when they are this far off.'

/** The demo's main control. */
export function thresholdCard(node: DemoNode): HTMLElement {
  const { settings } = node
  const slider = sliderField('Error threshold', THRESHOLD_SCALE, (threshold) =>
    settings.change({ threshold }),
  )
  slider.element.classList.add('hero')
  refreshWhileVisible(() => slider.show(settings.values.threshold), 200)

  const ends = element(
    'p',
    { class: 'ends hint' },
    element('span', {}, '1 cm: exact'),
    element('span', {}, '5 m: cheap'),
  )
  return element(
    'section',
    { class: 'card threshold', 'aria-label': 'Threshold' },
    element('div', {}, slider.element, ends),
    element('p', {}, EXPLANATION),
    errorTrace(node),
    scopeChoice(settings),
  )
}

function scopeChoice(settings: SharedSettings): HTMLElement {
  function option(scope: Scope, label: string): HTMLElement {
    const input = element('input', {
      type: 'radio',
      name: 'scope',
      value: scope,
      checked: settings.scope === scope,
    })
    input.addEventListener('change', () => {
      settings.scope = scope
    })
    return element('label', {}, input, label)
  }

  return element(
    'div',
    { class: 'field', role: 'radiogroup', 'aria-label': 'Changes apply to' },
    element('span', { class: 'hint' }, 'Changes apply to'),
    element('div', { class: 'segments' }, option('room', 'Whole room'), option('node', 'This node')),
  )
}
