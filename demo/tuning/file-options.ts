import type { ReadOptions } from 'reckon-mesh/sim'
import { element } from '../common/dom.js'
import { selectField } from '../common/fields.js'

/** The flags of `reckon tune` that a dropped file most often needs. */
export function fileOptions(options: ReadOptions, onChange: () => void): HTMLElement {
  function field<Name extends keyof ReadOptions>(
    name: Name,
    label: string,
    values: ReadOptions[Name][],
  ): Node {
    const choices = values.map((value) => [value, String(value)] as const)
    const select = selectField(label, [[undefined, 'From the file'], ...choices], (value) => {
      options[name] = value
      onChange()
    })
    return select.element
  }

  return element(
    'details',
    { class: 'file-options' },
    element('summary', {}, 'Units and axes'),
    field('units', 'Units', ['m', 'cm', 'mm', 'km', 'in', 'ft', 'yd']),
    field('timeUnit', 'Time unit', ['s', 'ms', 'us', 'ns']),
    field('up', 'Up axis', ['y', 'z', '-y', '-z']),
    field('rate', 'Rate in Hz, without times', [10, 20, 25, 30, 50, 60, 100, 120]),
  )
}
