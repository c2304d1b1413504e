import type { PduCause } from 'reckon-mesh'
import { fitCanvas } from '../common/canvas.js'
import { THRESHOLD_COLOUR } from '../common/colours.js'
import { element, refreshWhileVisible, setText } from '../common/dom.js'
import { formatCount } from '../common/format.js'
import { distance } from '../flight/geometry.js'
import type { DemoNode } from '../node/node.js'

const SPAN_MS = 5000
const TOP_PX = 12
const BOTTOM_PX = 10

interface Sample {
  atMs: number
  /** The error over the threshold: at 1, a PDU is due. */
  share: number
  /** Why a PDU was sent at this sample, if one was. */
  cause?: PduCause
}

/** The send rule as it happens: this node's error climbs to the threshold, a PDU goes out, and it falls. */
export function errorTrace({ room, pilot: { craft }, roster, afterStep }: DemoNode): HTMLElement {
  const samples: Sample[] = []
  const canvas = element('canvas', { role: 'img', 'aria-label': 'Your craft’s error against the threshold' })
  const count = element('span')

  room.on('pdu', ({ entity, cause }) => {
    const last = samples.at(-1)
    if (last && entity === craft) last.cause = cause
  })
  afterStep((timeMs) => {
    const errorM = distance(craft.position, craft.shadowAt(timeMs).position)
    samples.push({ atMs: timeMs, share: errorM / craft.settings.threshold })
    while (samples[0] && timeMs - samples[0].atMs > SPAN_MS) samples.shift()
  })
  refreshWhileVisible(() => {
    const pdus = samples.filter(({ cause }) => cause)
    setText(count, `${formatCount(pdus.length, 'PDU')} in ${SPAN_MS / 1000} s`)
    draw(canvas, samples, pdus, roster.colourOf(room.id))
  }, 80)

  const caption = element(
    'figcaption',
    { class: 'hint' },
    element('span', {}, 'Your error, against the threshold'),
    count,
  )
  return element('figure', { class: 'error-trace' }, caption, canvas)
}

function draw(canvas: HTMLCanvasElement, samples: Sample[], pdus: Sample[], colour: string): void {
  const { context, width, height } = fitCanvas(canvas)
  const endMs = samples.at(-1)?.atMs ?? 0
  const x = (atMs: number): number => width * (1 - (endMs - atMs) / SPAN_MS)
  const y = (share: number): number =>
    height - BOTTOM_PX - Math.min(share, 1.15) * (height - BOTTOM_PX - TOP_PX)

  const line = new Path2D()
  line.moveTo(x(samples[0]?.atMs ?? 0), y(0))
  for (const { atMs, share } of samples) line.lineTo(x(atMs), y(share))
  context.fillStyle = colour
  context.strokeStyle = colour
  context.lineWidth = 1.5
  context.lineJoin = 'round'
  context.stroke(line)
  line.lineTo(width, y(0))
  context.globalAlpha = 0.15
  context.fill(line)
  context.globalAlpha = 1

  for (const { atMs, cause } of pdus) {
    // Faint for those that the line does not explain: a turn, a landing, a free ride on another packet.
    context.globalAlpha = cause === 'position' ? 1 : 0.35
    context.beginPath()
    context.arc(x(atMs), height - 4, pdus.length > 35 ? 1.5 : 3, 0, 2 * Math.PI)
    context.fill()
  }
  context.globalAlpha = 1
  context.fillStyle = THRESHOLD_COLOUR
  context.fillRect(0, y(1) - 1, width, 1.5)
}
