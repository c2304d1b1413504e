import type { NodeId } from '../../../protocol/signaling.js'
import type { LinkState, Peer } from '../../api/peer.js'
import { BY_DESIGN } from '../../mesh/transport/path-selector.js'
import { formatByteRate, formatMs } from '../format.js'
import { element, type Part, setText } from './dom.js'
import type { View } from './view.js'

const COLUMNS = ['Node', 'Threshold', 'Sends', 'PDU/s', 'Error', 'Seen']
const MEANINGS = 'Error is a node’s own. Seen is how far off its entities are drawn, with delay and loss.'
const MAX_ROWS = 40
const LINK_WORDS: Record<LinkState, string> = {
  connecting: 'connecting',
  direct: 'direct',
  turn: 'through TURN',
  relayed: 'relayed',
  failed: 'failed',
}

/** Every node's figures, and the state of the link to it. */
export function nodeTable(view: View): Part {
  const { room } = view.probe
  const body = element('tbody')
  const farCount = element('p', { class: 'hint far' })
  const footnote = element('p', { class: 'hint' })
  const head = element(
    'thead',
    {},
    element('tr', {}, ...COLUMNS.map((name) => element('th', { scope: 'col' }, name))),
  )
  const table = element('table', { class: 'nodes', 'aria-label': 'Nodes' }, head, body)
  return {
    element: element('div', { class: 'stack' }, table, farCount, footnote),
    refresh() {
      // In a large room, only the nodes that are direct or in trouble have a row.
      const isFar = (peer: Peer | undefined): boolean => peer?.linkReason === BY_DESIGN && !peer.silent
      const listed = view.probe.nodeIds.filter((nodeId) => !isFar(room.peers.get(nodeId)))
      const far = view.probe.nodeIds.length - listed.length
      body.replaceChildren(...listed.slice(0, MAX_ROWS).flatMap((nodeId) => rowsOf(view, nodeId)))
      const unlisted = listed.length > MAX_ROWS ? `${listed.length - MAX_ROWS} more are not listed. ` : ''
      setText(farCount, unlisted + (far > 0 ? `${far} more are further off, and relayed by design.` : ''))
      farCount.hidden = !farCount.textContent
      const isEstimated = [...room.peers.values()].some((peer) => !peer.stats().wireBytesMeasured)
      setText(
        footnote,
        `${isEstimated ? 'Estimated wire' : 'Wire'} bytes, without the inspector’s own. ${MEANINGS}`,
      )
    },
  }
}

function rowsOf({ probe, colourOf, formatLength }: View, nodeId: NodeId): HTMLElement[] {
  const peer = probe.room.peers.get(nodeId)
  const rates = probe.history.recent(nodeId)
  const seenM = probe.seenErrorOf(nodeId)
  const figures = [
    rates && formatLength(rates.threshold),
    rates && formatByteRate(rates.bytesPerS),
    rates?.pdusPerS.toFixed(1),
    rates && formatLength(rates.errorM),
    seenM === undefined ? undefined : formatLength(seenM),
  ].map((figure) => figure?.replace(' units', '') ?? '–')
  const swatch = element('span', { class: 'swatch' })
  swatch.style.background = colourOf(nodeId)
  const healthy = !peer || (peer.link === 'direct' && !peer.silent)
  const name = element(
    'th',
    { scope: 'row', title: probe.nameOf(nodeId) },
    element('div', {}, swatch, probe.nameOf(nodeId)),
    element(
      'small',
      { class: healthy ? 'hint' : 'warning', title: peer && describeLink(peer) },
      peer ? describeLink(peer) : 'this node',
    ),
  )
  const row = element('tr', {}, name, ...figures.map((figure) => element('td', {}, figure)))
  const reason = peer && (describeLimit(peer) ?? peer.linkReason)
  if (!reason) return [row]
  return [row, element('tr', { class: 'reason' }, element('td', { colspan: COLUMNS.length }, reason))]
}

function describeLimit(peer: Peer): string | undefined {
  const { limit } = peer.stats()
  if (!limit) return undefined
  const effect =
    limit.looseness > 1 ? `, so its thresholds are ${limit.looseness.toFixed(1)} times looser` : ''
  return `the link is full at about ${formatByteRate(limit.bytesPerS)}${effect}`
}

function describeLink({ link, silent, rttMs }: Peer): string {
  if (silent) return `${LINK_WORDS[link]}, silent`
  return rttMs === undefined ? LINK_WORDS[link] : `${LINK_WORDS[link]}, ${formatMs(rttMs)}`
}
