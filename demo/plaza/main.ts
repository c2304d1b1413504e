import { joinVoice, type Voice } from 'reckon-mesh/voice'
import { roomName } from '../common/address.js'
import { byId, element } from '../common/dom.js'
import { anotherNodeLink, mountHeader } from '../common/header.js'
import { joinDemoRoom } from '../common/join.js'
import { loadSceneWhenSeen } from '../common/load.js'
import { visitor, whereabouts } from '../common/visitor.js'
import { listenToKeyboard } from '../flight/keyboard.js'
import { touchControls } from '../flight/touch.js'
import { lobbyMenu } from '../hud/lobby.js'
import { Plaza } from './game/plaza.js'
import { actionPrompt, keyHelp, statusLine } from './hud.js'
import { microphoneButton, voiceTrouble } from './microphone.js'
import { mountSidebar } from './sidebar.js'

declare global {
  interface Window {
    /** The plaza page's game, for the console and for tests. */
    plaza?: Plaza
    voice?: Voice
  }
}

/** The preset's own threshold, named for the room so that the slider starts there. */
const THRESHOLD_M = 0.04

function walkWithShift(plaza: Plaza): void {
  for (const type of ['keydown', 'keyup'] as const) {
    addEventListener(type, ({ shiftKey }) => {
      plaza.walks = shiftKey
    })
  }
}

async function main(): Promise<void> {
  const stage = byId('stage')
  const player = visitor()
  const { name } = player
  mountHeader('plaza', whereabouts(name), ...lobbyMenu('plaza', name), anotherNodeLink('plaza'))

  const room = await joinDemoRoom('plaza', stage, {
    room: `${roomName}/plaza`,
    ...player,
    threshold: THRESHOLD_M,
    listed: true,
    listData: 'plaza',
  })
  await room.reclaimed()
  const plaza = new Plaza(room)
  plaza.character.entity.setFields({ name })
  const voice = joinVoice(room, { muted: true })
  listenToKeyboard(() => plaza.hands)
  walkWithShift(plaza)
  mountSidebar(byId('sidebar'), plaza)
  const top = element(
    'div',
    { class: 'top' },
    statusLine(plaza),
    microphoneButton(voice, stage),
    voiceTrouble(voice),
  )
  stage.append(top, actionPrompt(plaza), keyHelp(), touchControls(plaza.hands, 'Use'))
  Object.assign(window, { room, plaza, voice })

  const { showPlaza } = await loadSceneWhenSeen(stage, () => import('./scene/plaza-scene.js'))
  showPlaza(stage, plaza, voice)
}

void main()
