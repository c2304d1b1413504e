import { type Child, element } from '../common/dom.js'
import type { Layers } from '../scene/layers.js'

const ENTRIES: [layer: keyof Layers, name: string, meaning: string][] = [
  ['threshold', 'Threshold', 'cross it and you send'],
  ['pdus', 'PDU', 'an update was sent'],
  ['shadows', 'Shadow', 'a peer’s raw prediction'],
  ['blends', 'Blend', 'the path of a correction'],
]

/** Says what the marks in the scene mean, and switches each on and off. */
export function legend(layers: Layers, open: boolean, ...footer: Child[]): HTMLElement {
  const rows = ENTRIES.map(([layer, name, meaning]) => {
    const input = element('input', { type: 'checkbox', checked: layers[layer] })
    input.addEventListener('change', () => {
      layers[layer] = input.checked
    })
    const text = [element('span', {}, name), ' ', element('span', { class: 'hint' }, meaning)]
    return element('label', {}, input, element('i', { class: `symbol ${layer}` }), ...text)
  })
  return element(
    'details',
    { class: 'overlay legend', open },
    element('summary', {}, 'Legend'),
    ...rows,
    ...footer,
  )
}
