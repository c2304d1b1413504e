import { type Entity, joinRoom } from 'reckon-mesh'
import { canvas, context, drawFrames } from '../canvas.js'
import { rejoinAfterBack, showJoinFailure, showServerTrouble, showStatus } from '../status.js'

// Every window has the same square field, scaled to fit, so that ships wrap at the same place in all of them.
const SIZE_PX = 600
const MARGIN_PX = 12
const THRUST_PX_PER_S2 = 400
const TURN_RAD_PER_S = 3.5
const DRAG_PER_S = 1
const HULL = new Path2D('M18 0 L-12 12 L-6 0 L-12 -12 Z')

const keys = new Set<string>()
addEventListener('keydown', (event) => keys.add(event.code))
addEventListener('keyup', (event) => keys.delete(event.code))
addEventListener('blur', () => keys.clear())
const held = (...codes: string[]): number => Number(codes.some((code) => keys.has(code)))

let toField = new DOMMatrix()
let target: DOMPoint | undefined
for (const type of ['pointerdown', 'pointermove', 'pointerup', 'pointercancel', 'pointerleave'] as const) {
  canvas.addEventListener(type, ({ buttons, x, y }) => {
    target = buttons && type !== 'pointerleave' ? toField.transformPoint({ x, y }) : undefined
  })
}

// With 50 units to the metre, every length is in pixels and the default threshold is 5 of them.
const room = await joinRoom({ url: '/', room: 'ship', unitsPerMetre: 50 }).catch(showJoinFailure)
rejoinAfterBack(room)
showServerTrouble(room)

const position = { x: SIZE_PX * (0.2 + 0.6 * Math.random()), y: SIZE_PX * (0.2 + 0.6 * Math.random()) }
const velocity = { x: 0, y: 0 }
let angle = -Math.PI / 2
const mine = room.spawn({ position, angle })

// Unlike frames, steps go on while the tab is hidden.
room.onStep((dtS) => {
  let turn = held('ArrowRight', 'KeyD') - held('ArrowLeft', 'KeyA')
  if (target) {
    const offset = Math.atan2(target.y - position.y, target.x - position.x) - angle
    turn = Math.cos(offset) > 0 ? Math.sin(offset) : Math.sign(Math.sin(offset))
  }
  const thrust = THRUST_PX_PER_S2 * (target ? 1 : held('ArrowUp', 'KeyW'))
  angle += turn * TURN_RAD_PER_S * dtS
  velocity.x += (thrust * Math.cos(angle) - DRAG_PER_S * velocity.x) * dtS
  velocity.y += (thrust * Math.sin(angle) - DRAG_PER_S * velocity.y) * dtS

  const x = position.x + velocity.x * dtS
  const y = position.y + velocity.y * dtS
  position.x = x - SIZE_PX * Math.floor(x / SIZE_PX)
  position.y = y - SIZE_PX * Math.floor(y / SIZE_PX)
  // A teleport tells the other windows not to draw the ship sliding back across the field.
  if (position.x !== x || position.y !== y) mine.teleport({ position, velocity, angle })
  else mine.move({ position, velocity, angle })
}, 60)

function drawShip(ship: Entity): void {
  context.save()
  context.translate(ship.position.x, ship.position.y)
  context.rotate(ship.angle)
  context.fillStyle = ship.isMine ? 'orange' : 'skyblue'
  context.fill(HULL)
  context.restore()
}

drawFrames((timeMs) => {
  room.update(timeMs)
  const top = document.querySelector('header')?.offsetHeight ?? 0
  const side = Math.max(1, Math.min(innerWidth, innerHeight - top) - 2 * MARGIN_PX)
  const toWindow = new DOMMatrix().translate((innerWidth - side) / 2, top).scale(side / SIZE_PX)
  toField = toWindow.inverse()
  context.transform(toWindow.a, 0, 0, toWindow.d, toWindow.e, toWindow.f)
  context.fillStyle = '#1a2130'
  context.rect(0, 0, SIZE_PX, SIZE_PX)
  context.fill()
  context.clip()
  for (const ship of [...room.replicas.values(), mine]) drawShip(ship)
  showStatus(`Your ship is orange. Ships from other windows: ${room.replicas.size}`)
})
