import { element, refreshWhileVisible, setText } from '../common/dom.js'
import type { Item } from '../game/boxes.js'
import type { DemoNode } from '../node/node.js'

const FIRE_WORDS: Record<Item | 'bolt', string> = {
  bolt: 'fire',
  shell: 'launch your shell',
  strike: 'strike the leader',
}

/** Who is flying, and the keys. */
export function keyHelp({ room, pilot, game }: DemoNode): HTMLElement {
  const who = element('strong')
  const fire = element('span')
  function refresh(): void {
    setText(who, pilot.hands.steering ? 'You are flying' : 'Autopilot is flying')
    setText(fire, FIRE_WORDS[game.item ?? 'bolt'])
  }
  room.on('predicted', refresh)
  refreshWhileVisible(refresh, 200)

  const key = (name: string): HTMLElement => element('kbd', {}, name)
  return element(
    'p',
    { class: 'overlay keys' },
    who,
    element('span', {}, key('WASD'), ' or ', key('arrows'), ' steer'),
    element('span', {}, key('Space'), ' jump'),
    element('span', {}, key('F'), ' ', fire),
  )
}

/** The game's latest event, in a line. */
export function newsLine({ happenings }: DemoNode): HTMLElement {
  const line = element('p', { class: 'overlay' })
  refreshWhileVisible(() => {
    line.hidden = happenings.news === ''
    setText(line, happenings.news)
  }, 200)
  return line
}
