import { element, refreshWhileVisible, swatch } from '../common/dom.js'
import { GOAL_COLOURS } from './layout.js'
import type { Yard } from './yard.js'

const CHEER_MS = 4000
const REFRESH_MS = 100

/** The score, and under it the last scorer or else where this tab is to shoot. */
export function createScoreboard(yard: Yard): HTMLElement {
  const { room, match } = yard
  const score = element('strong')
  const remark = element('span', { role: 'status' })

  function remarkNow(): string {
    const { last } = match.score.predicted
    if (!last || room.now() > last.timeMs + CHEER_MS)
      return yard.attacks > 0 ? 'You shoot right →' : '← You shoot left'
    const scorer = [...room.peers.values()].find(({ playerId }) => playerId === last.by)
    const isMine = last.by === room.playerId
    if (!isMine && !scorer) return 'Goal!'
    const name = scorer?.name ?? 'you'
    return yard.attacksOf(scorer?.id ?? room.id) === last.end ? `Goal by ${name}!` : `Own goal by ${name}`
  }

  function refresh(): void {
    // Each side's score is what is in the other's net.
    const { west, east } = match.score.predicted
    score.textContent = `${east} : ${west}`
    if (remark.textContent !== remarkNow()) remark.textContent = remarkNow()
  }
  room.on('predicted', refresh)
  refreshWhileVisible(refresh, REFRESH_MS)
  const line = element('div', {}, swatch(GOAL_COLOURS.west), score, swatch(GOAL_COLOURS.east))
  return element('div', { class: 'overlay scoreboard' }, line, remark)
}
