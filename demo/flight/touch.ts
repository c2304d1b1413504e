import { element } from '../common/dom.js'
import type { Action, Hands } from './hands.js'

/** A thumb stick and two buttons, which the stylesheet shows on touch screens and narrow ones. */
export function touchControls(hands: Hands, fireLabel = 'Fire'): HTMLElement {
  return element(
    'div',
    { class: 'touch-controls' },
    thumbStick(hands),
    actionButton('Jump', 'jump', hands),
    actionButton(fireLabel, 'fire', hands),
  )
}

function thumbStick(hands: Hands): HTMLElement {
  const knob = element('div')
  const stick = element('div', { class: 'stick', role: 'img', 'aria-label': 'Drag to steer' }, knob)

  function drag(event: PointerEvent): void {
    if (!stick.hasPointerCapture(event.pointerId)) return
    const { left, top, width } = stick.getBoundingClientRect()
    const radius = width / 2
    const x = event.clientX - left - radius
    const z = event.clientY - top - radius
    const reach = Math.max(Math.hypot(x, z), radius * 0.6)
    hands.stick = { x: x / reach, z: z / reach }
    knob.style.translate = `${(x / reach) * 60}% ${(z / reach) * 60}%`
  }

  stick.addEventListener('pointerdown', (event) => {
    stick.setPointerCapture(event.pointerId)
    drag(event)
  })
  stick.addEventListener('pointermove', drag)
  stick.addEventListener('lostpointercapture', () => {
    hands.stick = undefined
    knob.style.translate = ''
  })
  return stick
}

function actionButton(label: string, action: Action, hands: Hands): HTMLElement {
  const created = element('button', { type: 'button' }, label)
  // A second finger makes no click while the first is on the stick.
  created.addEventListener('pointerdown', () => hands.press(action))
  created.addEventListener('click', (event) => {
    const byKeyboard = event.detail === 0
    if (byKeyboard) hands.press(action)
  })
  return created
}
