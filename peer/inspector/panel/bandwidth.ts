import { formatByteRate } from '../format.js'
import { FIXED_RATE_HZ, type Rates } from '../history.js'
import { kindOfUse } from '../traffic.js'
import { Chart, type ChartSpec } from './chart.js'
import { card, element, folded, group, line, type Part, setText } from './dom.js'
import { meter, segments } from './fields.js'
import { MUTED_COLOUR, type View } from './view.js'

const USES_SPAN_S = 5

/** What this node sends, beside what a fixed rate would, and every node's last minute. */
export function bandwidthCard(view: View): Part {
  const { room, history } = view.probe
  const verdict = element('span', { class: 'verdict' })
  const meters = element('div', { class: 'stack' })
  const figures: Part = {
    element: meters,
    refresh() {
      const rates = room.peers.size > 0 ? history.recent(room.id) : undefined
      setText(verdict, rates ? compare(rates) : '')
      meters.hidden = !rates
      if (!rates) return
      const { bytesPerS, fixedRateBytesPerS } = rates
      const most = Math.max(bytesPerS, fixedRateBytesPerS)
      verdict.classList.toggle('good', bytesPerS < fixedRateBytesPerS && room.budget.isMet)
      meters.replaceChildren(
        meter('This node sends', formatByteRate(bytesPerS), bytesPerS / most, view.colourOf(room.id)),
        meter(
          `A fixed ${FIXED_RATE_HZ} Hz would send`,
          formatByteRate(fixedRateBytesPerS),
          fixedRateBytesPerS / most,
          MUTED_COLOUR,
        ),
      )
    },
  }
  const alone = line(
    () => (room.peers.size === 0 ? 'Nobody to send to yet. Open this page in another tab.' : ''),
    {},
  )
  const heading = element('div', { class: 'field' }, element('h2', {}, 'Bandwidth'), verdict)
  return card('bandwidth', heading, alone, figures, charts(view))
}

function compare({ bytesPerS, fixedRateBytesPerS }: Rates): string {
  if (bytesPerS === 0 || fixedRateBytesPerS === 0) return ''
  const percent = Math.round((1 - bytesPerS / fixedRateBytesPerS) * 100)
  return `${Math.abs(percent)}% ${percent >= 0 ? 'less' : 'more'}`
}

function charts(view: View): Part {
  const specs = {
    bytes: { figure: 'bytesPerS', reference: 'fixedRateBytesPerS', leastTop: 1000, format: formatByteRate },
    pdus: { figure: 'pdusPerS', leastTop: 4, format: String },
    error: { figure: 'errorM', leastTop: 0.01, format: view.formatLength },
  } satisfies Record<string, ChartSpec>
  let shown: keyof typeof specs = 'bytes'
  const area = element('div', { class: 'chart', role: 'img', 'aria-label': 'Each node over the last minute' })
  const chart = new Chart(area, specs[shown], view)
  const choice = segments(
    'Chart',
    [
      ['bytes', 'Bytes'],
      ['pdus', 'PDUs a second'],
      ['error', 'Error'],
    ],
    {
      get: () => shown,
      set(name) {
        shown = name
        chart.spec = specs[name]
      },
    },
  )
  const all = group(
    element('div', { class: 'stack' }),
    { element: area, refresh: () => chart.refresh() },
    choice,
  )
  return {
    element: all.element,
    refresh() {
      all.element.hidden = view.probe.room.peers.size === 0 && view.probe.history.nodes.size < 2
      all.refresh?.()
    },
  }
}

export function usesCard({ probe, colourOf }: View): Part {
  const list = element('div', { class: 'stack uses' })
  const refresh = (): void => {
    const rates = probe.traffic.rates(USES_SPAN_S)
    const most = rates[0]?.[1] ?? 1
    const colour = (use: string): string =>
      kindOfUse(use) === undefined ? MUTED_COLOUR : colourOf(probe.room.id)
    list.replaceChildren(
      ...rates.map(([use, rate]) => meter(use, formatByteRate(rate), rate / most, colour(use))),
    )
  }
  const hint = `Wire bytes to all peers over ${USES_SPAN_S} s. What a packet carries shares its headers.`
  return folded('Where the bytes go', { element: list, refresh }, element('p', { class: 'hint' }, hint))
}
