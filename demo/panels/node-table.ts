import type { LinkState, NodeId, Peer } from 'reckon-mesh'
import { element, refreshWhileVisible, setText, swatch } from '../common/dom.js'
import { formatByteRate, formatLength, formatMs } from '../common/format.js'
import type { History } from '../node/history.js'
import type { DemoNode } from '../node/node.js'

const COLUMNS = ['Node', 'Threshold', 'Sends', 'PDU/s', 'Error']
const LINK_WORDS: Record<LinkState, string> = {
  connecting: 'connecting',
  direct: 'direct',
  turn: 'through TURN',
  relayed: 'relayed',
  failed: 'failed',
}

/** Every node's figures, and the state of the link to it. */
export function nodeTable(node: DemoNode, history: History): HTMLElement {
  const body = element('tbody')
  const footnote = element('p', { class: 'hint' })
  const head = element(
    'thead',
    {},
    element('tr', {}, ...COLUMNS.map((name) => element('th', { scope: 'col' }, name))),
  )

  refreshWhileVisible(() => {
    body.replaceChildren(...node.roster.nodeIds.flatMap((nodeId) => rowsOf(node, history, nodeId)))
    const telemetry = formatByteRate(history.recent(node.room.id)?.telemetryBytesPerS ?? 0)
    const estimated = [...node.room.peers.values()].some((peer) => !peer.stats().wireBytesMeasured)
    const source = estimated ? 'Estimated wire bytes' : 'Wire bytes'
    setText(footnote, `${source}, over 3 s. Telemetry adds ${telemetry}.`)
  }, 1000)

  const table = element('table', { class: 'nodes', 'aria-label': 'Nodes' }, head, body)
  return element('div', { class: 'stack' }, table, footnote)
}

function rowsOf({ room, roster }: DemoNode, history: History, nodeId: NodeId): HTMLElement[] {
  const peer = room.peers.get(nodeId)
  const rates = history.recent(nodeId)
  const figures = rates
    ? [
        formatLength(rates.threshold),
        formatByteRate(rates.bytesPerS),
        rates.pdusPerS.toFixed(1),
        formatLength(rates.errorM),
      ]
    : ['–', '–', '–', '–']
  const healthy = !peer || (peer.link === 'direct' && !peer.silent)
  const name = element(
    'th',
    { scope: 'row', title: roster.nameOf(nodeId) },
    element('div', {}, swatch(roster.colourOf(nodeId)), roster.nameOf(nodeId)),
    element('small', { class: healthy ? 'hint' : 'warning' }, peer ? describeLink(peer) : 'this node'),
  )
  const row = element('tr', {}, name, ...figures.map((figure) => element('td', {}, figure)))
  if (!peer?.linkReason) return [row]
  return [
    row,
    element('tr', { class: 'reason' }, element('td', { colspan: COLUMNS.length }, peer.linkReason)),
  ]
}

function describeLink({ link, silent, rttMs }: Peer): string {
  if (silent) return `${LINK_WORDS[link]}, silent`
  return rttMs === undefined ? LINK_WORDS[link] : `${LINK_WORDS[link]}, ${formatMs(rttMs)}`
}
