import { MUTED_COLOUR } from '../common/colours.js'
import { element, refreshWhileVisible, setText } from '../common/dom.js'
import { formatByteRate } from '../common/format.js'
import { anotherNodeLink } from '../common/header.js'
import { createMeter } from '../common/meter.js'
import { FIXED_RATE_HZ, type History, type Rates } from '../node/history.js'
import type { DemoNode } from '../node/node.js'

/** What this node sends, beside what a fixed rate would. */
export function bandwidthCard({ room, roster }: DemoNode, history: History): HTMLElement {
  const verdict = element('span', { class: 'verdict' })
  const actual = createMeter('This node sends')
  const fixed = createMeter(`A fixed ${FIXED_RATE_HZ} Hz would send`)
  const meters = element('div', { class: 'stack' }, actual.element, fixed.element)
  const invitation = element(
    'div',
    { class: 'invitation' },
    element('p', {}, 'Nobody to send to yet. Every tab that opens this page becomes a node.'),
    anotherNodeLink(),
  )

  refreshWhileVisible(() => {
    const alone = room.peers.size === 0
    const rates = alone ? undefined : history.recent(room.id)
    invitation.hidden = !alone
    meters.hidden = alone
    setText(verdict, rates ? compare(rates) : '')
    if (!rates) return
    const { bytesPerS, fixedRateBytesPerS } = rates
    const most = Math.max(bytesPerS, fixedRateBytesPerS)
    verdict.classList.toggle('good', bytesPerS < fixedRateBytesPerS)
    actual.show(formatByteRate(bytesPerS), bytesPerS / most, roster.colourOf(room.id))
    fixed.show(formatByteRate(fixedRateBytesPerS), fixedRateBytesPerS / most, MUTED_COLOUR)
  }, 500)

  const heading = element('div', { class: 'field' }, element('h2', {}, 'Bandwidth'), verdict)
  return element('section', { class: 'card bandwidth' }, heading, meters, invitation)
}

function compare({ bytesPerS, fixedRateBytesPerS }: Rates): string {
  if (bytesPerS === 0 || fixedRateBytesPerS === 0) return ''
  const percent = Math.round((1 - bytesPerS / fixedRateBytesPerS) * 100)
  return `${Math.abs(percent)}% ${percent >= 0 ? 'less' : 'more'}`
}
