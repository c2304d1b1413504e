import { element, refreshWhileVisible, setText, swatch } from '../common/dom.js'
import { formatMs } from '../common/format.js'
import type { DemoNode } from '../node/node.js'

/** The standings, which are the same on every node, and the state of the ledger that keeps them so. */
export function scoreboard({ room, roster, game }: DemoNode): HTMLElement {
  const list = element('ol', { 'aria-label': 'Scoreboard' })
  const arbiter = element('dd', { class: 'arbiter' })
  const delay = element('dd')
  const ledger = element(
    'dl',
    { class: 'hint' },
    element('dt', {}, 'Arbiter'),
    arbiter,
    element('dt', {}, 'Tick delay'),
    delay,
  )

  function refresh(): void {
    const rows = game.standings.map(({ playerId, points }) =>
      element(
        'li',
        { 'aria-current': playerId === room.playerId && 'true' },
        swatch(roster.colourOf(playerId)),
        element('span', { class: 'name' }, roster.nameOf(playerId)),
        element('span', {}, String(points)),
      ),
    )
    list.replaceChildren(...rows)
    setText(arbiter, roster.nameOf(roster.playerOf(room.arbiterId)))
    setText(delay, formatMs(room.ledger.delayMs))
  }
  room.on('predicted', refresh)
  refreshWhileVisible(refresh, 400)
  return element('div', { class: 'overlay scoreboard' }, list, ledger)
}
