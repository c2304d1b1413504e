import { element, refreshWhileVisible } from '../common/dom.js'
import { formatByteRate, formatLength } from '../common/format.js'
import { FIXED_RATE_HZ, type History } from '../node/history.js'
import type { DemoNode } from '../node/node.js'
import { Chart, type ChartSpec } from './chart.js'

const CHARTS: (ChartSpec & { title: string; note: string })[] = [
  {
    title: 'Bandwidth',
    note: `dashed: a fixed ${FIXED_RATE_HZ} Hz`,
    figure: 'bytesPerS',
    reference: 'fixedRateBytesPerS',
    leastTop: 1000,
    format: formatByteRate,
  },
  { title: 'PDUs a second', note: 'to each peer', figure: 'pdusPerS', leastTop: 4, format: String },
  {
    title: 'Mean error',
    note: 'craft to its shadow',
    figure: 'errorM',
    leastTop: 0.01,
    format: formatLength,
  },
]

export function mountCharts(container: HTMLElement, node: DemoNode, history: History): void {
  const charts = CHARTS.map((spec) => {
    const area = element('div', {
      role: 'img',
      'aria-label': `${spec.title} of each node over the last minute`,
    })
    const caption = element(
      'figcaption',
      {},
      element('h2', {}, spec.title),
      element('span', { class: 'hint' }, spec.note),
    )
    container.append(element('figure', {}, caption, area))
    return new Chart(area, spec, node, history)
  })
  refreshWhileVisible(() => {
    for (const chart of charts) chart.refresh()
  }, 1000)
}
