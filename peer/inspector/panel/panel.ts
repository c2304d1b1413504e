/// <reference types="vite/client" />
import type { InspectOptions } from '../options.js'
import type { Probe } from '../probe.js'
import { bandwidthCard, usesCard } from './bandwidth.js'
import { card, element, group, type Part } from './dom.js'
import { separateKeys } from './keys.js'
import { makeMovable } from './moving.js'
import { nodeTable } from './node-table.js'
import { recordingControls } from './recording.js'
import { sceneOverlay } from './scene-overlay.js'
import { conditionerCard, copyCard, motionCard } from './settings.js'
import css from './style.css?inline'
import { thresholdCard } from './threshold.js'
import { tunerCard } from './tuner-card.js'
import { createView } from './view.js'

const REFRESH_MS = 500

/** Builds the panel in a shadow root, which keeps its styles and the page's apart. Returns a function that removes it. */
export function mountPanel(probe: Probe, options: InspectOptions): () => void {
  const closing = new AbortController()
  const view = createView(probe, options, closing.signal)
  const host = document.createElement('reckon-inspector')
  const root = host.attachShadow({ mode: 'open' })
  const sheet = new CSSStyleSheet()
  sheet.replaceSync(css)
  root.adoptedStyleSheets = [sheet]

  const tuner = tunerCard(view, host)
  const overlay = options.scene && sceneOverlay(view, options.scene, root)
  const body = group(
    element('div', { class: 'cards' }),
    thresholdCard(view),
    adviceCard(probe),
    bandwidthCard(view),
    card('', recordingControls(view, tuner.analyse), nodeTable(view), ...(overlay ? [overlay] : [])),
    usesCard(view),
    motionCard(probe),
    conditionerCard(probe),
    tuner,
    copyCard(probe),
  )
  const handle = element('summary', {}, 'reckon-mesh')
  const frame = options.container
    ? element('div', { class: 'panel' })
    : element('details', { class: 'panel floating', open: !options.collapsed }, handle)
  frame.append(body.element)
  root.append(frame)
  ;(options.container ?? document.body).append(host)

  const refresh = (): void => {
    if (!document.hidden && host.isConnected && frame.matches('div, [open]') && frame.clientWidth > 0)
      body.refresh?.()
  }
  // `toggle` does not bubble, so it is caught on its way down, after which the card is open.
  for (const name of ['input', 'click', 'toggle'])
    root.addEventListener(name, () => (name === 'click' ? setTimeout(refresh) : refresh()), name === 'toggle')
  document.addEventListener('visibilitychange', refresh, { signal: closing.signal })
  const timer = setInterval(refresh, REFRESH_MS)
  separateKeys(root, closing.signal)
  if (!options.container) makeMovable(frame, handle)
  body.refresh?.()

  return () => {
    closing.abort()
    clearInterval(timer)
    host.remove()
  }
}

function adviceCard({ advisor }: Probe): Part {
  const list = element('ul', { class: 'card advice', role: 'status', 'aria-label': 'Advice' })
  return {
    element: list,
    refresh() {
      const { advice } = advisor
      list.hidden = advice.length === 0
      if (list.textContent !== advice.join(''))
        list.replaceChildren(...advice.map((text) => element('li', {}, text)))
    },
  }
}
