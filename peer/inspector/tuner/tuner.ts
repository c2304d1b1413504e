/// <reference types="vite/client" />

import type { Recording } from '../../api/recording.js'
import { button, element, group, line, type Part, setText } from '../panel/dom.js'
import type { View } from '../panel/view.js'
import { type Chosen, conditionFields, conditionsOf, signatureOf } from './conditions.js'
import { curveChart, pointTable } from './curve-chart.js'
import type { Answer, Curve, Job, Point, Target } from './messages.js'
import { playback } from './playback.js'
import { type Applied, describeAnchor, describeAnswer, describeApplied, describeTrace } from './wording.js'
// Inline, so that it needs no set-up of a bundler, and also starts from a CDN's copy of this file.
import TunerWorker from './worker.js?worker&inline'

const INTRODUCTION =
  'Replays motion in the simulator to show what each threshold would cost. Record some here, or drop a file: a recording, a CSV of t, x, y, z, or TUM, EuRoC or KITTI poses. It stays on this device.'
const CAPTION =
  'The mean error that peers see, against what this node sends, with the settings now in force. Grey: fixed-rate snapshots.'

const FLAGS_HINT =
  'Those flags are for reckon tune. Here, choose under “Units and axes”, or rename the file’s columns.'

export interface Tuner extends Part {
  /** Draws the curve of this node's recording or of a file, in place of whatever came before. */
  analyse(source: Recording | File): void
}

/** From motion to a curve of error against bytes, and from a budget or an error to the threshold for it. */
export function createTuner(view: View, container: HTMLElement): Tuner {
  const { probe } = view
  const { room, settings } = probe
  const chosen: Chosen = { nodes: undefined, link: undefined, readOptions: {} }
  let source: Recording | File | undefined
  let signature = ''
  let points: Point[] = []
  let worker: Worker | undefined
  /** Asked again whenever the curve is drawn anew, as when a peer joins. */
  let target: Target | undefined
  let quotedPeers = 1
  let applied: Applied | undefined

  const subject = element('p', { class: 'hint' }, INTRODUCTION)
  const failure = element('p', { class: 'warning failure', role: 'alert', hidden: true })
  const progress = element('progress', { 'aria-label': 'Replaying', hidden: true })
  const figure = element('figure', { class: 'stack' })
  const reply = element('div', { class: 'row answer', role: 'status' })
  const player = playback(room)
  const check = line(() => applied && describeApplied(view, applied), { class: 'check' })
  const lengthUnit =
    room.unitsPerMetre === 1
      ? { name: 'cm', metres: 0.01 }
      : { name: 'units', metres: 1 / room.unitsPerMetre }
  const results = element(
    'div',
    { class: 'stack', hidden: true },
    targetForm('Budget', 'kB/s', (kilobytes) => ask({ figure: 'wireBytesPerS', limit: kilobytes * 1000 })),
    targetForm('Mean error', lengthUnit.name, (length) =>
      ask({ figure: 'meanErrorM', limit: length * lengthUnit.metres }),
    ),
    reply,
    check.element,
    figure,
  )

  function apply({ threshold, wireBytesPerS }: Point): void {
    settings.setThreshold(threshold)
    applied = { threshold, bytesPerPeerS: wireBytesPerS / quotedPeers, ...fromNow() }
  }

  /** The second under way began before the change, and in the next the change is still on its way to the peers. */
  function fromNow(): Pick<Applied, 'afterS' | 'peers'> {
    return { afterS: probe.history.latestS + 2, peers: room.peers.size }
  }

  function compute(): void {
    if (!source) return
    signature = signatureOf(probe, chosen)
    worker?.terminate()
    const started = new TunerWorker()
    worker = started
    started.onmessage = ({ data }: MessageEvent<Answer>) => worker === started && receive(data)
    started.onerror = () =>
      fail('The simulator could not start. The page’s security policy must allow workers from blob:.')
    const governed = source instanceof File ? source : onlyKinds(source, (kind) => settings.governs(kind))
    const file = governed instanceof File ? governed : new File([JSON.stringify(governed)], 'Your recording')
    const conditions = conditionsOf(probe, chosen, governed instanceof File ? undefined : governed)
    started.postMessage({ type: 'curve', file, conditions } satisfies Job)
    quotedPeers = conditions.nodes - 1
    failure.hidden = true
    // The old figures stay in sight until the new ones come, and cannot be applied.
    figure.inert = reply.inert = true
    showWork()
  }

  function ask(asked: Target): void {
    target = asked
    if (figure.inert) return
    worker?.postMessage({ type: 'target', ...asked } satisfies Job)
    reply.inert = true
    showWork()
  }

  function showWork(): void {
    progress.hidden = false
    progress.removeAttribute('value')
  }

  function receive(answer: Answer): void {
    progress.hidden = answer.type !== 'progress' && answer.type !== 'trace'
    if (answer.type === 'progress') progress.value = answer.share
    if (answer.type === 'failure') fail(answer.message)
    if (answer.type === 'curve') showCurve(answer.curve)
    if (answer.type === 'point') {
      reply.replaceChildren(
        element('p', {}, describeAnswer(view, answer)),
        button('Apply', () => apply(answer.point)),
      )
      reply.inert = false
    }
    if (answer.type !== 'trace') return
    setText(subject, describeTrace(answer.trace))
    player.load(answer.trace)
  }

  function fail(message: string): void {
    setText(subject, INTRODUCTION)
    setText(failure, message)
    player.load(undefined)
    progress.hidden = results.hidden = true
    failure.hidden = false
  }

  function showCurve(curve: Curve): void {
    points = curve.points
    figure.replaceChildren(
      curveChart(view, curve, apply),
      element('p', { class: 'hint' }, `${CAPTION} ${describeAnchor(curve)}`),
      pointTable(view, curve, apply),
    )
    results.hidden = figure.inert = false
    if (target) ask(target)
  }

  function analyse(given: Recording | File): void {
    // Units that were chosen for one file say nothing of the next. They are kept for the same file, mended.
    if (!(given instanceof File && source instanceof File && given.name === source.name))
      chosen.readOptions = {}
    source = given
    target = applied = undefined
    points = []
    results.hidden = true
    reply.replaceChildren()
    compute()
  }

  container.replaceChildren()
  const parts = group(
    container,
    subject,
    failure,
    line(() => (!failure.hidden && failure.textContent?.includes(' --') ? FLAGS_HINT : '')),
    progress,
    results,
    line(() =>
      points.length > 0 && room.settings.budgetBytesPerS
        ? 'The byte budget may loosen the threshold that you apply.'
        : '',
    ),
    element('div', { class: 'row' }, ...fileChooser(analyse), player.element),
    conditionFields(chosen),
  )
  view.signal.addEventListener('abort', () => {
    worker?.terminate()
    player.load(undefined)
  })
  return {
    element: container,
    analyse,
    refresh() {
      if (signature !== signatureOf(probe, chosen)) compute()
      // The slider and other nodes change the threshold too.
      for (const point of figure.querySelectorAll('button'))
        point.ariaPressed = String(Number(point.dataset.threshold) === settings.values.threshold)
      if (applied?.threshold !== settings.values.threshold) applied = undefined
      if (applied && applied.peers !== room.peers.size) applied = { ...applied, ...fromNow() }
      check.refresh?.()
      parts.refresh?.()
    },
  }
}

/** Only the entities that the threshold is for. What the others sent is part of the anchor. */
function onlyKinds(recording: Recording, isWanted: (kind: string) => boolean): Recording {
  return { ...recording, motion: recording.motion.filter(({ kind }) => isWanted(kind)) }
}

function targetForm(label: string, unit: string, ask: (value: number) => void): HTMLElement {
  const input = element('input', {
    type: 'number',
    min: 0.001,
    step: 'any',
    required: true,
    'aria-label': `${label} in ${unit}`,
  })
  const find = element(
    'button',
    { 'aria-label': `Find the threshold for this ${label.toLowerCase()}` },
    'Find',
  )
  const form = element(
    'form',
    { class: 'target' },
    element('span', {}, label),
    input,
    element('span', { class: 'hint' }, unit),
    find,
  )
  form.onsubmit = (event) => {
    event.preventDefault()
    ask(input.valueAsNumber)
  }
  return form
}

function fileChooser(choose: (file: File) => void): HTMLElement[] {
  const input = element('input', { type: 'file', hidden: true })
  input.onchange = () => {
    const [file] = input.files ?? []
    if (file) choose(file)
    // Otherwise choosing the same file again, after mending it, would do nothing.
    input.value = ''
  }
  return [button('Choose a file…', () => input.click()), input]
}
