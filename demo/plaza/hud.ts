import { element, refreshWhileVisible, setText } from '../common/dom.js'
import type { ActionName } from './game/actions.js'
import type { ErrandName } from './game/autopilot.js'
import type { Plaza } from './game/plaza.js'

const REFRESH_MS = 100

const ERRAND_WORDS: Record<ErrandName, string> = {
  throwCrate: 'is throwing a crate',
  climb: 'is climbing the ledges',
  rideLift: 'is taking the lift',
  visitGarden: 'is visiting the garden',
  drive: 'is taking the cart out',
  ride: 'is riding along',
}

const ACTION_WORDS: Record<ActionName, string> = {
  'pick up': 'Pick up the crate',
  throw: 'Throw the crate',
  open: 'Open the door',
  drive: 'Drive the cart',
  ride: 'Ride along',
  'get out': 'Get out',
  wave: 'Wave',
}

/** Who is steering, and what there is to do. */
export function statusLine(plaza: Plaza): HTMLElement {
  const [who, advice] = [element('strong'), element('span')]
  refreshWhileVisible(() => {
    const { errand } = plaza.autopilot
    if (!plaza.isOnAutopilot)
      setText(who, plaza.character.seat ? 'You are in the cart.' : 'You are steering.')
    else if (errand) setText(who, `Autopilot ${ERRAND_WORDS[errand]}.`)
    setText(advice, adviceFor(plaza))
  }, REFRESH_MS)
  return element('p', { class: 'overlay status' }, who, ' ', advice)
}

function adviceFor({ isOnAutopilot, character, world }: Plaza): string {
  if (isOnAutopilot) return 'Move to take over.'
  if (character.isDriving) return world.others.length > 0 ? 'Stop, and others can get in.' : 'Steer to drive.'
  if (character.seat) return world.cart.hasDriver ? 'Another node drives.' : 'Nobody is driving.'
  const { cart } = world
  if (cart.hasDriver && cart.speed < 0.5 && cart.freeSeat !== undefined)
    return 'The cart is waiting for riders.'
  return 'Try a crate, the cart or the lift.'
}

/** What the action key would do here. Waving is always possible, and would keep the prompt up for ever. */
export function actionPrompt(plaza: Plaza): HTMLElement {
  const words = element('span')
  const prompt = element('p', { class: 'prompt', role: 'status' }, element('kbd', {}, 'F'), words)
  refreshWhileVisible(() => {
    const name = plaza.actions[0]?.name ?? 'wave'
    prompt.hidden = name === 'wave' || plaza.isOnAutopilot
    setText(words, ACTION_WORDS[name])
  }, REFRESH_MS)
  return prompt
}

export function keyHelp(): HTMLElement {
  const help = (key: string, words: string): HTMLElement =>
    element('span', {}, element('kbd', {}, key), ` ${words}`)
  return element(
    'p',
    { class: 'overlay keys' },
    help('WASD', 'run'),
    help('Shift', 'walk'),
    help('Space', 'jump'),
    help('F', 'use, or wave'),
  )
}
