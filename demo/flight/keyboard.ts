import type { Action, Hands } from './hands.js'

const LEFT = ['KeyA', 'ArrowLeft']
const RIGHT = ['KeyD', 'ArrowRight']
const UP = ['KeyW', 'ArrowUp']
const DOWN = ['KeyS', 'ArrowDown']
const STEERING_KEYS = [...LEFT, ...RIGHT, ...UP, ...DOWN]
const ACTION_KEYS: Record<string, Action> = { Space: 'jump', KeyF: 'fire' }

/** Hands the keys to whichever node `currentHands` names at the time. */
export function listenToKeyboard(currentHands: () => Hands | undefined): void {
  const held = new Set<string>()
  const isHeld = (codes: string[]): number => Number(codes.some((code) => held.has(code)))

  function steer(): void {
    const hands = currentHands()
    if (hands) hands.direction = { x: isHeld(RIGHT) - isHeld(LEFT), z: isHeld(DOWN) - isHeld(UP) }
  }

  addEventListener('keydown', (event) => {
    const action = ACTION_KEYS[event.code]
    if (!action && !STEERING_KEYS.includes(event.code)) return
    if (event.ctrlKey || event.metaKey || event.altKey || belongsToFocusedControl(event)) return
    event.preventDefault()
    if (!action) held.add(event.code)
    else if (!event.repeat) currentHands()?.press(action)
    steer()
  })
  addEventListener('keyup', (event) => {
    if (held.delete(event.code)) steer()
  })
  // A control that kept the focus after a click would take the player's next Space or arrow.
  let isPointing = false
  const blurAfterPointer = ({ target, type }: Event): void => {
    if (
      isPointing &&
      target instanceof HTMLElement &&
      target.matches(type === 'click' ? 'button, summary, [type=checkbox], [type=range]' : 'select')
    )
      target.blur()
  }
  for (const name of ['pointerdown', 'keydown'])
    addEventListener(
      name,
      () => {
        isPointing = name === 'pointerdown'
      },
      { capture: true },
    )
  for (const name of ['click', 'change']) addEventListener(name, blurAfterPointer)
  // A key that is let go in another window sends nothing here.
  addEventListener('blur', () => {
    held.clear()
    steer()
  })
}

/** Controls keep the keys that work them: a slider its arrows, a button its space bar. */
function belongsToFocusedControl({ target, code }: KeyboardEvent): boolean {
  if (!(target instanceof Element)) return false
  if (target.matches('[type=range]')) return code.startsWith('Arrow')
  if (target.matches('select')) return !code.startsWith('Key')
  if (target.matches('button, summary, [type=checkbox]')) return code === 'Space'
  return target.matches('input, textarea')
}
