import type { Entity } from '../../api/entity.js'
import type { PduCause } from '../../api/motion.js'
import { formatCount } from '../format.js'
import { element, fitCanvas, type Part, setText } from './dom.js'
import { THRESHOLD_COLOUR, type View } from './view.js'

const DRAW_INTERVAL_MS = 80
/** Another entity is followed once this one has not been moved for this long, or has sent nothing in the whole span. */
const IDLE_MS = 1000
const MAX_SAMPLES = 2000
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
export function errorTrace({ probe: { room, core, settings }, colourOf, signal }: View): Part {
  let samples: Sample[] = []
  let followed: Pick<Entity, 'id' | 'kind'> | undefined
  const canvas = element('canvas', { role: 'img', 'aria-label': 'Your entity’s error against the threshold' })
  const [subject, count] = [element('span'), element('span')]

  const isWanted = (kind?: string): boolean => (settings.kind ?? kind) === kind
  const stopMoves = room.on('move', ({ entity }) => {
    const atMs = room.localTime()
    const isIdle = atMs - (samples.at(-1)?.atMs ?? -Infinity) > IDLE_MS || !isWanted(followed?.kind)
    const rule =
      entity === followed || (isIdle && isWanted(entity.kind))
        ? core.entities.all.get(entity.id)?.owned?.rule
        : undefined
    if (!rule) return
    if (entity !== followed) samples = []
    followed = entity
    samples.push({ atMs, share: rule.toldErrorM / entity.settings.threshold })
    while (samples.length > MAX_SAMPLES || atMs - (samples[0]?.atMs ?? atMs) > SPAN_MS) samples.shift()
  })
  const stopPdus = room.on('pdu', ({ entity, cause }) => {
    const last = samples.at(-1)
    if (last && entity === followed) last.cause = cause
    else if (cause === 'position' && isWanted(entity.kind) && samples.every((sample) => !sample.cause)) {
      followed = entity
      samples = [{ atMs: room.localTime(), share: 1, cause }]
    }
  })
  const timer = setInterval(() => {
    if (document.hidden || canvas.clientWidth === 0) return
    const endMs = room.localTime()
    const pdus = samples.filter(({ cause, atMs }) => cause && endMs - atMs < SPAN_MS)
    setText(subject, followed ? `The error of your ${followed.kind}` : 'Nothing of yours is moving')
    setText(count, `${formatCount(pdus.length, 'PDU')} in ${SPAN_MS / 1000} s`)
    draw(canvas, samples, pdus, colourOf(room.id), endMs)
  }, DRAW_INTERVAL_MS)
  signal.addEventListener('abort', () => {
    clearInterval(timer)
    stopMoves()
    stopPdus()
  })

  const caption = element('figcaption', { class: 'hint' }, subject, count)
  return { element: element('figure', { class: 'error-trace' }, caption, canvas) }
}

function draw(
  canvas: HTMLCanvasElement,
  samples: Sample[],
  pdus: Sample[],
  colour: string,
  endMs: number,
): void {
  const context = fitCanvas(canvas)
  if (!context) return
  const { clientWidth: width, clientHeight: height } = canvas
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
  line.lineTo(x(samples.at(-1)?.atMs ?? 0), y(0))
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
