import { type Recorder, type Room, record } from 'reckon-mesh'
import { button, element, refreshWhileVisible, setText } from '../common/dom.js'
import { formatCount } from '../common/format.js'

/** Record and stop, then download a row for each node and second, or hand the motion to `analyse`. */
export function recordingControls(room: Room, analyse: (file: File) => void): HTMLElement {
  let recorder: Recorder | undefined
  let running = false

  const toggle = button('Record', () => (running ? stop() : start()))
  const status = element('span', { class: 'hint' })
  const uses = element(
    'div',
    { class: 'row uses' },
    button('Download CSV', () => download('csv', 'text/csv', recorder?.toCsv() ?? '')),
    button('Download JSON', () => download('json', 'application/json', JSON.stringify(recorder))),
    button('Find a threshold', () => {
      stop()
      analyse(new File([JSON.stringify(recorder)], 'Your recording'))
    }),
  )

  function start(): void {
    recorder = record(room, { motion: true })
    running = true
    refresh()
  }

  function stop(): void {
    recorder?.stop()
    running = false
    refresh()
  }

  function refresh(): void {
    setText(toggle, running ? 'Stop' : 'Record')
    toggle.className = running ? 'record running' : 'record'
    uses.hidden = !recorder
    setText(status, describe(recorder, running))
  }

  refreshWhileVisible(refresh, 1000)
  return element('div', { class: 'stack' }, element('div', { class: 'row' }, toggle, status), uses)
}

function describe(recorder: Recorder | undefined, running: boolean): string {
  if (!recorder) return 'A row for each node and second'
  const rows = formatCount(recorder.rows.length, 'row')
  if (recorder.full) return `Full at ${rows}`
  return running ? `${rows} so far` : `${rows}, until you record again`
}

function download(extension: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }))
  const stamp = new Date().toISOString().slice(0, 19).replaceAll(':', '-')
  element('a', { href, download: `reckon-${stamp}.${extension}` }).click()
  // The browser may ask where to save before it reads the file.
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}
