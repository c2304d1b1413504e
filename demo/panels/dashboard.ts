import { byId, element } from '../common/dom.js'
import { History } from '../node/history.js'
import type { DemoNode } from '../node/node.js'
import { bandwidthCard } from './bandwidth.js'
import { mountCharts } from './charts.js'
import { nodeTable } from './node-table.js'
import { recordingControls } from './recording.js'
import { conditionerCard, motionCard } from './settings.js'
import { thresholdCard } from './threshold.js'
import { tuningCard } from './tuning.js'

/** Fills the page's sidebar and its strip of charts, as seen from one node. */
export function mountDashboard(node: DemoNode): void {
  const history = new History(node.room)
  const tuning = tuningCard(node)
  byId('sidebar').append(
    thresholdCard(node),
    bandwidthCard(node, history),
    element(
      'section',
      { class: 'card' },
      recordingControls(node.room, tuning.analyse),
      nodeTable(node, history),
    ),
    motionCard(node.settings),
    conditionerCard(node.settings),
    tuning.element,
  )
  mountCharts(byId('charts'), node, history)
}
