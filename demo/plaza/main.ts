import { query, roomName } from '../common/address.js'
import { byId } from '../common/dom.js'
import { anotherNodeLink, mountHeader } from '../common/header.js'
import { joinDemoRoom } from '../common/join.js'
import { listenToKeyboard } from '../flight/keyboard.js'
import { touchControls } from '../flight/touch.js'
import { randomName } from '../node/names.js'
import { Plaza } from './game/plaza.js'
import { actionPrompt, keyHelp, statusLine } from './hud.js'
import { mountSidebar } from './sidebar.js'

declare global {
  interface Window {
    /** The plaza page's game, for the console and for tests. */
    plaza?: Plaza
  }
}

const MAX_NAME_LENGTH = 64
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
  const name = query.get('name')?.slice(0, MAX_NAME_LENGTH) || randomName()
  mountHeader('plaza', anotherNodeLink('plaza'))

  const room = await joinDemoRoom('plaza', stage, { room: `${roomName}/plaza`, name, threshold: THRESHOLD_M })
  const plaza = new Plaza(room)
  listenToKeyboard(() => plaza.hands)
  walkWithShift(plaza)
  mountSidebar(byId('sidebar'), plaza)
  stage.append(statusLine(plaza), actionPrompt(plaza), keyHelp(), touchControls(plaza.hands, 'Use'))
  Object.assign(window, { room, plaza })

  // A tab that is never looked at gets no frame, and so never loads three.js.
  await new Promise(requestAnimationFrame)
  const { showPlaza } = await import('./scene/plaza-scene.js')
  showPlaza(stage, plaza)
}

void main()
