import { byId, element, refreshWhileVisible, swatch } from '../common/dom.js'
import { type Scale, selectField, sliderField } from '../common/fields.js'
import { formatMs } from '../common/format.js'
import { mountHeader } from '../common/header.js'
import { addInspector } from '../common/sidebar.js'
import { Comparison, FRAME_MS } from './comparison.js'
import { DRAWN_COLOUR, Lane, PDU_COLOUR, TRUTH_COLOUR } from './lane.js'

const SPEEDS: [number, string][] = [
  [1, 'Real time'],
  [0.25, 'Quarter speed'],
  [0, 'Paused'],
]
/** Enough to fill the lanes, and to put the nodes' first moments out of the figures. */
const WARM_UP_FRAMES = 700
/** After a hidden spell the simulation goes on from where it was. */
const MAX_CATCH_UP_MS = 100

const BLEND_SCALE: Scale = {
  stops: [20, 50, 75, 100, 150, 200, 250, 300, 400, 500, 750, 1000],
  format: formatMs,
}

const comparison = new Comparison()
const lanes = comparison.receivers.map((receiver) => new Lane(comparison, receiver))
let speed = 1

function sidebarCards(): HTMLElement[] {
  const blend = sliderField('Blend time of the middle three', BLEND_SCALE, (blendMs) =>
    comparison.owner.configure({ blendMs }),
  )
  refreshWhileVisible(() => blend.show(comparison.owner.settings.blendMs), 500)
  const key = (colour: string, text: string): HTMLElement => element('span', {}, swatch(colour), text)
  return [
    element(
      'section',
      { class: 'card introduction' },
      element('h2', {}, 'The same PDUs, five smoothers'),
      element(
        'p',
        {},
        'Each PDU makes the prediction jump. A smoother decides how what you see gets there, and trades a little error for calm.',
      ),
      element(
        'p',
        { class: 'key' },
        key(TRUTH_COLOUR, 'True path'),
        key(DRAWN_COLOUR, 'As drawn'),
        key(PDU_COLOUR, 'PDU'),
      ),
    ),
    element(
      'section',
      { class: 'card' },
      blend.element,
      selectField('Playback', SPEEDS, (chosen) => {
        speed = chosen
      }).element,
    ),
    element(
      'section',
      { class: 'card hint' },
      element(
        'p',
        {},
        'Figures cover the last 10 s. Error is the distance from the true position. Smoothness is the true path’s acceleration over the drawn path’s: at 100% they are equally smooth.',
      ),
      element(
        'p',
        {},
        'Each lane is two real nodes on the library’s simulator, 50 ms apart. All have one seed, so under the conditioner they lose the same PDUs. The inspector’s Smoother list changes no lane.',
      ),
    ),
  ]
}

async function main(): Promise<void> {
  mountHeader('compare')
  const [introduction = '', controls = '', notes = ''] = sidebarCards()
  byId('sidebar').append(introduction, controls)
  addInspector(comparison.owner).after(notes)
  // Without one, the panel would say that its peer does not follow, which reads as if the lanes did not.
  addInspector(comparison.peer).hidden = true
  byId('lanes').append(...lanes.map((lane) => lane.element))
  for (let frame = 0; frame < WARM_UP_FRAMES; frame++) await comparison.advanceOneFrame()

  refreshWhileVisible(() => {
    const worstErrorM = Math.max(...lanes.map((lane) => lane.meanErrorM))
    for (const lane of lanes) lane.showFigures(worstErrorM)
  }, 500)

  let owedMs = 0
  let lastMs = performance.now()
  for (;;) {
    const timeMs = await new Promise(requestAnimationFrame)
    owedMs += Math.min(timeMs - lastMs, MAX_CATCH_UP_MS) * speed
    lastMs = timeMs
    for (; owedMs > FRAME_MS / 2; owedMs -= FRAME_MS) await comparison.advanceOneFrame()
    for (const lane of lanes) lane.draw()
  }
}

void main()
