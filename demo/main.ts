import { byId, element } from './common/dom.js'
import { anotherNodeLink, mountHeader } from './common/header.js'
import { joinDemoRoom } from './common/join.js'
import { addInspector } from './common/sidebar.js'
import { visitor, whereabouts } from './common/visitor.js'
import { listenToKeyboard } from './flight/keyboard.js'
import { touchControls } from './flight/touch.js'
import { cameraControls, farEntitiesPrompt, zoomWithWheel } from './hud/camera-controls.js'
import { legend } from './hud/legend.js'
import { lobbyMenu } from './hud/lobby.js'
import { keyHelp, newsLine } from './hud/pilot-status.js'
import { scoreboard } from './hud/scoreboard.js'
import { startNode } from './node/node.js'
import { allLayers } from './scene/layers.js'
import { showArenaWhenSeen } from './scene/load.js'
import { Viewpoint } from './scene/viewpoint.js'

async function main(): Promise<void> {
  const player = visitor()
  const { name } = player
  const stage = byId('stage')
  mountHeader('arena', whereabouts(name), ...lobbyMenu('arena', name), anotherNodeLink())

  const room = await joinDemoRoom('arena', stage, {
    ...player,
    listed: true,
    listData: 'arena',
  })
  await room.reclaimed()
  const node = startNode(room, name)
  addInspector(room, {
    angleFollows: true,
    colourOf: (nodeId) => node.roster.colourOf(node.roster.playerOf(nodeId)),
  })
  listenToKeyboard(() => node.pilot.hands)
  const messages = element('div', { class: 'messages' }, newsLine(node))
  stage.append(scoreboard(node), messages, keyHelp(node), touchControls(node.pilot.hands))
  window.room = room

  const viewpoint = new Viewpoint(node.pilot.craft)
  const layers = allLayers()
  if (!(await showArenaWhenSeen(stage, node, viewpoint, layers))) return
  stage.prepend(legend(layers, stage.clientWidth > 700, cameraControls(node, viewpoint)))
  messages.append(farEntitiesPrompt(node, viewpoint))
  zoomWithWheel(stage, viewpoint)
}

void main()
