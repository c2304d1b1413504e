import type { RoomOptions } from 'reckon-mesh'
import { byId, element, refreshWhileVisible, setText, swatch } from '../common/dom.js'
import { mountHeader } from '../common/header.js'
import { joinDemoRoom } from '../common/join.js'
import { addInspector } from '../common/sidebar.js'
import { visitor } from '../common/visitor.js'
import { listenToKeyboard } from '../flight/keyboard.js'
import { touchControls } from '../flight/touch.js'
import { legend } from '../hud/legend.js'
import { randomName } from '../node/names.js'
import { type DemoNode, startNode } from '../node/node.js'
import { allLayers } from '../scene/layers.js'
import { showArenaWhenSeen } from '../scene/load.js'
import { Viewpoint } from '../scene/viewpoint.js'

const NODE_COUNT = 4

// Four real nodes with real links between them. They share the window and nothing else.
const grid = byId('stage')
const layers = allLayers()
const inspectors = new Map<DemoNode, HTMLElement>()
let steered: DemoNode | undefined
let touch: HTMLElement | undefined

function steer(node: DemoNode): void {
  steered?.pilot.hands.letGo()
  steered = node
  window.room = node.room
  for (const [each, inspector] of inspectors) inspector.hidden = each !== node
  touch?.remove()
  touch = grid.appendChild(touchControls(node.pilot.hands))
}

function paneTitle(node: DemoNode): HTMLElement {
  const { room, roster } = node
  const dot = swatch('')
  const role = element('span', { class: 'hint' })
  const title = element('button', { class: 'overlay pane-title' }, dot, roster.nameOf(room.playerId), role)
  refreshWhileVisible(() => {
    dot.style.setProperty('--swatch', roster.colourOf(room.playerId))
    title.setAttribute('aria-pressed', String(node === steered))
    setText(role, node === steered ? 'WASD steers this one' : '')
  }, 200)
  return title
}

/** The first is the tab's own player, and keeps the world. All four come back as themselves after a reload. */
function playerAt(index: number): RoomOptions & { name: string } {
  const own = visitor()
  const playerKey = `${own.playerKey}-${index}`
  return index === 0 ? own : { name: randomName(playerKey), playerKey }
}

async function addNode(pane: HTMLElement, index: number): Promise<DemoNode> {
  const player = playerAt(index)
  const room = await joinDemoRoom('four', grid, player)
  await room.reclaimed()
  const node = startNode(room, player.name)
  const colourOf = (nodeId: string): string => node.roster.colourOf(node.roster.playerOf(nodeId))
  inspectors.set(node, addInspector(node.room, { angleFollows: true, colourOf }))
  pane.append(paneTitle(node))
  pane.addEventListener('click', () => steer(node))
  // One framing for all, so that the four pictures can be compared.
  const viewpoint = new Viewpoint(node.pilot.craft)
  viewpoint.lookAt('everything')
  void showArenaWhenSeen(pane, node, viewpoint, layers)
  return node
}

async function main(): Promise<void> {
  mountHeader('four')
  listenToKeyboard(() => steered?.pilot.hands)
  const panes = Array.from({ length: NODE_COUNT }, () => element('div', { class: 'stage' }))
  grid.append(...panes, legend(layers, false))
  for (const [index, pane] of panes.entries()) {
    const node = await addNode(pane, index)
    steer(steered ?? node)
  }
}

void main()
