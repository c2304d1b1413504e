import { element, setText } from '../common/dom.js'

/** A named figure with a bar beneath it. */
export interface Meter {
  readonly element: HTMLElement
  /** `share` is how much of the bar to fill, from 0 to 1. */
  show(text: string, share: number, colour: string): void
}

export function createMeter(label: string): Meter {
  const value = element('strong', {}, '–')
  const bar = element('div')
  return {
    element: element('div', { class: 'meter' }, element('span', {}, label), value, element('div', {}, bar)),
    show(text, share, colour) {
      setText(value, text)
      bar.style.width = `${Math.min(share || 0, 1) * 100}%`
      bar.style.background = colour
    },
  }
}
