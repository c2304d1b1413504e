/// <reference types="vite/client" />
import type { Room } from 'reckon-mesh'
import type { Curve, Trace } from 'reckon-mesh/sim'
import { button, element, refreshWhileVisible, setText } from '../common/dom.js'
import { selectField } from '../common/fields.js'
import { formatCount } from '../common/format.js'
import { curveChart, describePoint } from './curve-chart.js'
import { fileOptions } from './file-options.js'
import type { Answer, Job } from './messages.js'
import { playback } from './playback.js'
import './tuning.css'

/** Each is a stop of the threshold slider. */
const THRESHOLDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5]
const INTRODUCTION =
  'Replays motion in the simulator to show what each threshold would cost. Record some here, or drop a file: a recording, a CSV of t, x, y, z, or TUM, EuRoC or KITTI poses. It stays on this device.'

export interface TuningPanel {
  /** Reads a file and draws its curve, in place of whatever came before. */
  analyse(file: File): void
}

/** From a recording to a curve of error against bytes, on which a click sets the threshold. */
export function mountTuningPanel(
  container: HTMLElement,
  room: Room,
  applyThreshold: (metres: number) => void,
): TuningPanel {
  const conditions: Pick<Job, 'readOptions' | 'nodes' | 'link'> = {
    readOptions: {},
    nodes: 8,
    link: 'typical',
  }
  let file: File | undefined
  let curve: Curve | undefined
  let worker: Worker | undefined

  const subject = element('p', { class: 'hint' }, INTRODUCTION)
  const failure = element('p', { class: 'failure', role: 'alert', hidden: true })
  const progress = element('progress', { 'aria-label': 'Replaying', hidden: true })
  const figure = element('figure', { hidden: true })
  const readout = element('p', { role: 'status' })
  const player = playback(room)

  function compute(): void {
    if (!file) return
    worker?.terminate()
    const started = new Worker(new URL('./worker.ts', import.meta.url), { type: 'module' })
    worker = started
    started.onmessage = ({ data }: MessageEvent<Answer>) => worker === started && receive(data)
    started.onerror = () => receive({ type: 'failure', message: 'The simulator could not be loaded.' })
    started.postMessage({ ...conditions, file, thresholds: THRESHOLDS } satisfies Job)
    failure.hidden = true
    figure.hidden = true
    progress.hidden = false
    progress.removeAttribute('value')
  }

  function receive(answer: Answer): void {
    if (answer.type === 'progress') progress.value = answer.share
    else if (answer.type === 'trace') {
      subject.textContent = describeTrace(answer.trace)
      player.load(answer.trace)
    } else {
      worker?.terminate()
      progress.hidden = true
      if (answer.type === 'curve') showCurve(answer.curve)
      else showFailure(answer.message)
    }
  }

  function showFailure(message: string): void {
    subject.textContent = INTRODUCTION
    player.load(undefined)
    failure.textContent = message
    failure.hidden = false
    failure.scrollIntoView({ block: 'nearest' })
  }

  function showCurve(computed: Curve): void {
    curve = computed
    const chart = curveChart(computed, ({ threshold }) => {
      applyThreshold(threshold)
      markThreshold()
    })
    const caption = 'Mean error against what one node sends. Grey: fixed-rate snapshots, with perfect clocks.'
    figure.replaceChildren(element('p', { class: 'hint' }, caption), chart, readout)
    figure.hidden = false
    markThreshold()
    figure.scrollIntoView({ block: 'nearest' })
  }

  /** The slider and other nodes change the threshold too. */
  function markThreshold(): void {
    const current = curve?.points.find((point) => point.threshold === room.threshold)
    setText(
      readout,
      current ? `${describePoint(current)}. Click another point to apply it.` : 'Click a point to apply it.',
    )
    for (const point of figure.querySelectorAll('button')) {
      point.ariaPressed = String(Number(point.dataset.threshold) === room.threshold)
    }
  }

  function analyse(chosen: File): void {
    file = chosen
    compute()
  }

  function conditionField<Name extends 'nodes' | 'link'>(
    name: Name,
    label: string,
    values: Job[Name][],
  ): Node {
    const choices = values.map((value) => [value, String(value)] as const)
    const field = selectField(label, choices, (value) => {
      Object.assign(conditions, { [name]: value })
      compute()
    })
    field.show(conditions[name] as Job[Name])
    return field.element
  }

  container.classList.add('tuning')
  container.append(
    subject,
    failure,
    progress,
    figure,
    element('div', { class: 'row' }, ...fileChooser(analyse), player.element),
    conditionField('nodes', 'Nodes in the room', [2, 4, 8, 16]),
    conditionField('link', 'Simulated link', ['clean', 'typical', 'bad']),
    fileOptions(conditions.readOptions, compute),
  )
  refreshWhileVisible(markThreshold, 500)
  return { analyse }
}

function fileChooser(choose: (file: File) => void): HTMLElement[] {
  const input = element('input', { type: 'file', hidden: true })
  input.addEventListener('change', () => {
    const [file] = input.files ?? []
    if (file) choose(file)
    // Otherwise choosing the same file again, after mending it, would do nothing.
    input.value = ''
  })
  return [button('Choose a file…', () => input.click()), input]
}

function describeTrace({ name, entities, durationS, assumptions }: Trace): string {
  const count = formatCount(new Set(entities.map((entity) => entity.id)).size, 'entity', 'entities')
  const assumed = assumptions.length > 0 ? ` Assumed: ${assumptions.join('; ')}.` : ''
  return `${name}: ${count}, ${durationS.toFixed(1)} s.${assumed}`
}
