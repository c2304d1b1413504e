import type { Recording } from '../../api/recording.js'
import type { Tuner } from '../tuner/tuner.js'
import { button, element, folded, type Part } from './dom.js'
import type { View } from './view.js'

export interface TunerCard extends Part {
  /** Opens the card, and replays a recording or a file. */
  analyse(source: Recording | File): Promise<void>
}

/** The tuner brings the simulator with it, so it is loaded only when it is opened. A file can be dropped on `host`. */
export function tunerCard(view: View, host: HTMLElement): TunerCard {
  const body = element('div', { class: 'stack tuning' })
  let tuner: Tuner | undefined
  let waiting: Recording | File | undefined
  const card = folded('Tune from a recording', { element: body, refresh: () => tuner?.refresh?.() })

  async function load(): Promise<void> {
    try {
      const { createTuner } = await import('../tuner/tuner.js')
      if (view.signal.aborted) return
      tuner ??= createTuner(view, body)
      if (waiting) tuner.analyse(waiting)
      waiting = undefined
      tuner.refresh?.()
    } catch {
      const advice =
        'The tuner could not be loaded. If trying again does not help, save your recording and reload.'
      body.replaceChildren(
        element('p', { class: 'warning', role: 'alert' }, advice),
        element('div', {}, button('Try again', load)),
      )
    }
  }

  async function analyse(source: Recording | File): Promise<void> {
    waiting = source
    card.element.open = true
    await load()
    card.element.scrollIntoView({ block: 'nearest' })
  }

  card.element.ontoggle = () => card.element.open && load()
  host.addEventListener(
    'dragover',
    (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault(),
  )
  host.ondrop = (event) => {
    const file = event.dataTransfer?.files[0]
    if (!file) return
    event.preventDefault()
    void analyse(file)
  }
  return { ...card, analyse }
}
