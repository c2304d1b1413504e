import { element, setText } from './dom.js'

/** A labelled control. `show` displays a value that was set elsewhere. */
export interface Field<Value> {
  readonly element: HTMLElement
  show(value: Value): void
}

/** The values that a slider stops at, rising, and how to say one. */
export interface Scale {
  readonly stops: readonly number[]
  format(value: number): string
}

export function sliderField(label: string, scale: Scale, onChange: (value: number) => void): Field<number> {
  const input = element('input', { type: 'range', min: 0, max: scale.stops.length - 1, 'aria-label': label })
  // The input already announces its value.
  const output = element('output', { 'aria-hidden': 'true' })

  function show(value: number): void {
    input.valueAsNumber = nearestStop(scale.stops, value)
    input.setAttribute('aria-valuetext', scale.format(value))
    setText(output, scale.format(value))
  }

  input.addEventListener('input', () => {
    const value = scale.stops[input.valueAsNumber]
    if (value === undefined) return
    onChange(value)
    show(value)
  })
  return { element: element('div', { class: 'field' }, element('span', {}, label), output, input), show }
}

function nearestStop(stops: readonly number[], value: number): number {
  const distances = stops.map((stop) => Math.abs(stop - value))
  return distances.indexOf(Math.min(...distances))
}

export function selectField<Value>(
  label: string,
  choices: readonly (readonly [value: Value, text: string])[],
  onChange: (value: Value) => void,
): Field<Value> {
  const select = element('select', { 'aria-label': label }, ...choices.map(([, text]) => new Option(text)))
  select.addEventListener('change', () => {
    const choice = choices[select.selectedIndex]
    if (choice) onChange(choice[0])
  })

  let shown: Value | undefined
  return {
    element: element('label', { class: 'field' }, label, select),
    show(value) {
      // Setting it again would move the highlight in an open list.
      if (value !== shown) select.selectedIndex = choices.findIndex(([choice]) => choice === value)
      shown = value
    },
  }
}

export function checkboxField(label: string, onChange: (checked: boolean) => void): Field<boolean> {
  const input = element('input', { type: 'checkbox' })
  input.addEventListener('change', () => onChange(input.checked))
  return {
    element: element('label', { class: 'row' }, input, label),
    show(checked) {
      input.checked = checked
    },
  }
}
