import type { Room } from 'reckon-mesh'
import { element, refreshWhileVisible, setText } from '../common/dom.js'
import { sliderField, THRESHOLD_SCALE } from '../common/fields.js'
import { formatByteRate } from '../common/format.js'

const REFRESH_MS = 500
const READINGS = 7

/** The threshold slider, and what this node sends and receives as means of three seconds. */
export function trafficCard(room: Room): HTMLElement {
  const slider = sliderField('Error threshold', THRESHOLD_SCALE, (threshold) => room.configure({ threshold }))
  slider.element.classList.add('hero')
  const [sent, received] = [element('strong'), element('strong')]
  const readings: { timeMs: number; sentWireBytes: number; receivedWireBytes: number }[] = []

  refreshWhileVisible(() => {
    slider.show(room.threshold)
    const last = { ...room.stats(), timeMs: room.localTime() }
    if (readings.push(last) > READINGS) readings.shift()
    const first = readings[0] ?? last
    const perS = 1000 / Math.max(last.timeMs - first.timeMs, REFRESH_MS)
    setText(sent, formatByteRate((last.sentWireBytes - first.sentWireBytes) * perS))
    setText(received, formatByteRate((last.receivedWireBytes - first.receivedWireBytes) * perS))
  }, REFRESH_MS)

  return element(
    'section',
    { class: 'card' },
    slider.element,
    element('p', { class: 'field' }, 'This node sends', sent),
    element('p', { class: 'field' }, 'It receives', received),
  )
}
