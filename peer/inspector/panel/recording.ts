import type { Recorder, Recording } from '../../api/recording.js'
import { record } from '../../record.js'
import { formatCount } from '../format.js'
import { button, element, type Part, setText } from './dom.js'
import type { View } from './view.js'

/** Record and stop, then download a row for each node and second, or hand the motion to `analyse`. */
export function recordingControls(
  { probe: { room }, signal }: View,
  analyse: (recording: Recording) => void,
): Part {
  let recorder: Recorder | undefined
  let isRunning = false
  /** How many rows there were at the last download of each sort. Only the JSON has the motion. */
  let saved = { csv: 0, json: 0 }
  let isAsking = false
  const rowCount = (): number => recorder?.rows.length ?? 0
  const isUnsaved = (): boolean => rowCount() > saved.json

  const toggle = button('Record', () => {
    isAsking = !isRunning && isUnsaved()
    if (isRunning) stop()
    else if (!isAsking) start()
  })
  const status = element('span', { class: 'hint' })
  const uses = element(
    'div',
    { class: 'row actions' },
    button('Download CSV', () => save('csv', 'text/csv', recorder?.toCsv() ?? '')),
    button('Download JSON', () => save('json', 'application/json', JSON.stringify(recorder))),
    button('Find a threshold', () => {
      stop()
      if (recorder) analyse(recorder.toJSON())
    }),
  )
  const question = element(
    'div',
    { class: 'row', role: 'alert' },
    element('span', { class: 'warning' }, 'This recording’s motion is not saved.'),
    button('Discard it and record', () => {
      start()
      toggle.focus()
    }),
  )

  function start(): void {
    recorder = record(room, { motion: true })
    saved = { csv: 0, json: 0 }
    isRunning = true
    isAsking = false
  }

  function stop(): void {
    recorder?.stop()
    isRunning = false
  }

  function save(extension: 'csv' | 'json', type: string, text: string): void {
    saved[extension] = rowCount()
    isAsking &&= isUnsaved()
    const href = URL.createObjectURL(new Blob([text], { type }))
    const stamp = new Date().toISOString().slice(0, 19).replaceAll(':', '-')
    element('a', { href, download: `reckon-${stamp}.${extension}` }).click()
    // The browser may ask where to save before it reads the file.
    setTimeout(() => URL.revokeObjectURL(href), 60_000)
  }

  function describe(): string {
    const rows = formatCount(rowCount(), 'row')
    if (!recorder) return 'A row for each node and second'
    if (isRunning) return recorder.full ? `Full at ${rows}` : `${rows} so far`
    if (!isUnsaved()) return `${rows}, saved`
    return saved.csv === rowCount() ? `${rows} saved; the motion needs JSON` : `${rows}, not saved yet`
  }

  addEventListener('beforeunload', (event) => isUnsaved() && event.preventDefault(), { signal })
  signal.addEventListener('abort', stop)
  return {
    element: element(
      'div',
      { class: 'stack' },
      element('div', { class: 'row' }, toggle, status),
      question,
      uses,
    ),
    refresh() {
      setText(toggle, isRunning ? 'Stop' : 'Record')
      toggle.className = isRunning ? 'record running' : 'record'
      uses.hidden = !recorder
      question.hidden = !isAsking
      setText(status, describe())
    },
  }
}
