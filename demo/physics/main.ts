import { roomName } from '../common/address.js'
import { byId, element } from '../common/dom.js'
import { anotherNodeLink, mountHeader } from '../common/header.js'
import { joinDemoRoom } from '../common/join.js'
import { showNotice } from '../common/notice.js'
import { createStage } from '../common/stage.js'
import { visitor } from '../common/visitor.js'
import { listenToKeyboard } from '../flight/keyboard.js'
import { createWorld } from './bodies.js'
import { mountPanel } from './panel.js'
import { Player } from './player.js'
import { showYard } from './scene.js'
import { createScoreboard } from './scoreboard.js'
import { Yard } from './yard.js'

declare global {
  interface Window {
    /** The physics page's bodies, for the console and for tests. */
    yard?: Yard
  }
}

/** A crate is small, and the default of 10 cm would show as overlap. */
const THRESHOLD_M = 0.03

function overlays(): HTMLElement[] {
  const item = (term: string, meaning: string): HTMLElement =>
    element('li', {}, element('strong', {}, term), ` ${meaning}`)
  const keys = ['W', 'A', 'S', 'D'].flatMap((key) => [element('kbd', {}, key), ' '])
  return [
    element(
      'ul',
      { class: 'overlay key' },
      item('Colour:', 'its owner; darker asleep'),
      item('Arrow:', 'the correcting force'),
      item('White dot:', 'your pusher'),
    ),
    element(
      'p',
      { class: 'overlay help' },
      'Hold the floor ',
      element('span', { class: 'keys' }, 'or ', ...keys),
      'to drive. ',
      element('span', { class: 'keys' }, element('kbd', {}, 'Space'), ' kicks. '),
      'Drag a crate to carry it.',
    ),
  ]
}

async function main(): Promise<void> {
  const container = byId('stage')
  const tab = visitor()
  mountHeader('physics', anotherNodeLink())
  const world = await createWorld().catch((error: Error) => {
    showNotice(container, 'The physics engine did not start.', `It needs WebAssembly: ${error.message}`)
  })
  if (!world) return

  const room = await joinDemoRoom('physics', container, {
    room: `${roomName}/physics`,
    ...tab,
    threshold: THRESHOLD_M,
  })
  const yard = new Yard(room, world)
  const player = new Player(yard)
  room.onStep((dtS, timeMs) => {
    player.step(dtS)
    yard.step(dtS, timeMs)
  })
  listenToKeyboard(() => player.hands)
  mountPanel(byId('sidebar'), yard, player, tab.name)
  Object.assign(window, { room, yard })

  const stage = createStage(container, 'A yard with two goals, a ball, crates and a pusher for each node')
  if (!stage) return
  container.append(createScoreboard(yard), ...overlays())
  showYard(stage, yard, player)
}

void main()
