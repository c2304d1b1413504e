import { type Recorder, type Room, record } from 'reckon-mesh'
import { button, element, refreshWhileVisible, setText } from '../shared/dom.js'
import { formatCount } from '../shared/format.js'

/** Record and stop, then download a row for each node and second. */
export function recordingControls(room: Room): HTMLElement {
  let recorder: Recorder | undefined
  let running = false

  const toggle = button('Record', () => {
    if (running) recorder?.stop()
    else recorder = record(room, { motion: true })
    running = !running
    refresh()
  })
  const downloads = [
    button('Download CSV', () => download('csv', 'text/csv', recorder?.toCsv() ?? '')),
    button('Download JSON', () => download('json', 'application/json', JSON.stringify(recorder))),
  ]
  const status = element('p', { class: 'hint' })

  function refresh(): void {
    setText(toggle, running ? 'Stop' : 'Record')
    toggle.className = running ? 'record running' : 'record'
    for (const control of downloads) control.disabled = !recorder
    status.hidden = !recorder
    if (recorder) setText(status, describe(recorder, running))
  }

  refreshWhileVisible(refresh, 1000)
  return element('div', { class: 'stack' }, element('div', { class: 'row' }, toggle, ...downloads), status)
}

function describe({ rows, full }: Recorder, running: boolean): string {
  const size = `${formatCount(rows.length, 'row')}, one for each node and second.`
  if (full) return `The recording is full: ${size}`
  return running ? `Recording: ${size}` : `Recorded ${size} Recording again replaces them.`
}

function download(extension: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }))
  const stamp = new Date().toISOString().slice(0, 19).replaceAll(':', '-')
  element('a', { href, download: `reckon-${stamp}.${extension}` }).click()
  // The browser may ask where to save before it reads the file.
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
