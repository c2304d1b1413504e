import { element } from '../common/dom.js'
import type { DemoNode } from '../node/node.js'
import type { TuningPanel } from '../tuning/panel.js'

export interface TuningCard {
  readonly element: HTMLElement
  /** Opens the card and looks for the best threshold for a recording or trace. */
  analyse(file: File): Promise<void>
}

/** The tuning panel brings the simulator with it, so it is loaded only when it is opened. */
export function tuningCard({ room, settings }: DemoNode): TuningCard {
  const body = element('div', { class: 'card' })
  const details = element('details', {}, element('summary', {}, 'Tune from a recording'), body)
  let loading: Promise<TuningPanel | undefined> | undefined

  function load(): Promise<TuningPanel | undefined> {
    loading ??= import('../tuning/panel.js').then(
      (panel) => panel.mountTuningPanel(body, room, (threshold) => settings.change({ threshold })),
      () => void body.append('This panel could not be loaded. Reload the page once the server is back.'),
    )
    return loading
  }

  async function analyse(file: File): Promise<void> {
    details.open = true
    const panel = await load()
    panel?.analyse(file)
    details.scrollIntoView({ block: 'start' })
  }

  details.addEventListener('toggle', load)
  addEventListener('dragover', (event) => {
    if (event.dataTransfer?.types.includes('Files')) event.preventDefault()
  })
  addEventListener('drop', (event) => {
    const file = event.dataTransfer?.files[0]
    if (!file) return
    event.preventDefault()
    void analyse(file)
  })
  return { element: details, analyse }
}
