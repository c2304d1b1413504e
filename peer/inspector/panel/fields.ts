// Labelled controls. Each reads its value at every refresh, so it shows changes that were made elsewhere.
import { element, type Part, setText } from './dom.js'

export interface Binding<Value> {
  get(): Value
  set(value: Value): void
  /** False greys out a control that would do nothing. */
  isEnabled?(): boolean
}

export type Choices<Value> = readonly (readonly [value: Value, text: string])[]

/** `stops` are the values that it stops at, rising. */
export function slider(
  label: string,
  stops: readonly number[],
  format: (value: number) => string,
  binding: Binding<number>,
): Part {
  const input = element('input', { type: 'range', min: 0, max: stops.length - 1, 'aria-label': label })
  // The input already announces its value.
  const output = element('output', { 'aria-hidden': 'true' })
  input.oninput = () => binding.set(stops[input.valueAsNumber] ?? binding.get())
  return {
    element: element('div', { class: 'field' }, element('span', {}, label), output, input),
    refresh() {
      const value = binding.get()
      const gaps = stops.map((stop) => Math.abs(stop - value))
      input.valueAsNumber = gaps.indexOf(Math.min(...gaps))
      input.ariaValueText = format(value)
      input.disabled = binding.isEnabled?.() === false
      setText(output, format(value))
    },
  }
}

export function select<Value>(
  label: string,
  choices: Choices<Value> | (() => Choices<Value>),
  binding: Binding<Value>,
): Part {
  const list = element('select', { 'aria-label': label })
  let shown: { choices: Choices<Value>; key: string } = { choices: [], key: '' }
  // `input`, since the refresh that follows it would undo the choice before `change`.
  list.oninput = () => binding.set(shown.choices[list.selectedIndex]?.[0] as Value)
  return {
    element: element('label', { class: 'field' }, label, list),
    refresh() {
      const value = binding.get()
      let all = typeof choices === 'function' ? choices() : choices
      if (!all.some(([choice]) => choice === value)) all = [...all, [value, String(value)]]
      const key = JSON.stringify([all, value])
      list.disabled = binding.isEnabled?.() === false
      // Building it again would move the highlight in an open list.
      if (key === shown.key) return
      shown = { choices: all, key }
      list.replaceChildren(
        ...all.map(([choice, text]) => new Option(text, undefined, false, choice === value)),
      )
    },
  }
}

export function checkbox(label: string, binding: Binding<boolean>): Part {
  const input = element('input', { type: 'checkbox' })
  input.oninput = () => binding.set(input.checked)
  return {
    element: element('label', { class: 'row' }, input, label),
    refresh() {
      input.checked = binding.get()
    },
  }
}

/** A few choices side by side. */
export function segments<Value extends string>(
  label: string,
  choices: Choices<Value>,
  binding: Binding<Value>,
): Part {
  const inputs = choices.map(([value]) =>
    Object.assign(element('input', { type: 'radio', name: label, value }), {
      oninput: () => binding.set(value),
    }),
  )
  const labels = choices.map(([, text], index) => element('label', {}, inputs[index] ?? '', text))
  return {
    element: element('div', { class: 'segments', role: 'radiogroup', 'aria-label': label }, ...labels),
    refresh() {
      for (const input of inputs) input.checked = input.value === binding.get()
    },
  }
}

/** Binds a control to a property. */
export function property<Holder, Name extends keyof Holder>(
  holder: Holder,
  name: Name,
): Binding<Holder[Name]> {
  return {
    get: () => holder[name],
    set(value) {
      holder[name] = value
    },
  }
}

/** A named figure with a bar beneath it, filled to `share`. */
export function meter(label: string, text: string, share: number, colour: string): HTMLElement {
  const bar = element('div', { style: `width:${Math.min(share || 0, 1) * 100}%` })
  bar.style.background = colour
  return element(
    'div',
    { class: 'meter' },
    element('span', {}, label),
    element('strong', {}, text),
    element('div', {}, bar),
  )
}
