import { type Entity, joinRoom } from 'reckon-mesh'
import { canvas, context, drawFrames } from '../canvas.js'
import { rejoinAfterBack, showJoinFailure, showServerTrouble, showStatus } from '../status.js'

const ARROW = new Path2D('M0 0 V18 L5 13.5 H13 Z')
const hue = Math.floor(360 * Math.random())
const name = new URLSearchParams(location.search).get('name') ?? `Guest ${hue}`

// Every length is in pixels, and the library scales its defaults as if 100 of them made a metre.
const room = await joinRoom({ url: '/', room: 'cursors', unitsPerMetre: 100 }).catch(showJoinFailure)
rejoinAfterBack(room)
showServerTrouble(room)

// The cursor is spawned by the first event, because until then nobody knows where the pointer is.
let mine: Entity | undefined
function point(event: PointerEvent): void {
  if (!event.isPrimary) return
  const sample = { position: { x: event.clientX, y: event.clientY }, timeMs: event.timeStamp }
  if (!mine) mine = room.spawn({ ...sample, preset: 'pointer', fields: { name, hue } })
  // A finger comes down somewhere new without having crossed the screen.
  else if (event.type === 'pointerdown' && event.pointerType === 'touch') mine.teleport(sample)
  else mine.move(sample)
}
canvas.addEventListener('pointermove', point)
canvas.addEventListener('pointerdown', point)

function drawCursor({ position, fields }: Entity): void {
  const label = String(fields.name).slice(0, 24)
  context.save()
  context.translate(position.x, position.y)
  context.font = '600 13px system-ui, sans-serif'
  context.fillStyle = `oklch(0.8 0.14 ${Number(fields.hue)})`
  context.fill(ARROW)
  // Near the right or bottom edge, the label moves to the other side so that it stays readable.
  const width = context.measureText(label).width + 16
  const left = position.x + 12 + width > innerWidth ? -width - 4 : 12
  const top = position.y + 40 > innerHeight ? -24 : 18
  context.beginPath()
  context.roundRect(left, top, width, 22, 6)
  context.fill()
  context.fillStyle = '#10141c'
  context.fillText(label, left + 8, top + 15.5)
  context.restore()
}

drawFrames((timeMs) => {
  room.update(timeMs)
  for (const cursor of room.replicas.values()) drawCursor(cursor)
  if (mine) drawCursor(mine)
  showStatus(`You are ${name}. Cursors from other windows: ${room.replicas.size}`)
})
