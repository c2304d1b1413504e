import { readTrace, sweep } from 'reckon-mesh/sim'
import type { Answer, Job } from './messages.js'

/** Well over what `readTrace` takes, which it then refuses by name; more need not be loaded to find that out. */
const MAX_LOADED_BYTES = 300_000_000

function answer(message: Answer): void {
  postMessage(message)
}

async function run({ file, readOptions, thresholds, nodes, link }: Job): Promise<void> {
  if (file.size > MAX_LOADED_BYTES)
    throw new Error(`${file.name} is too large; a few minutes of motion are enough`)
  const trace = readTrace(new Uint8Array(await file.arrayBuffer()), file.name, readOptions)
  answer({ type: 'trace', trace })
  const onProgress = (replay: number, share: number): void =>
    answer({ type: 'progress', share: (replay - 1 + share) / thresholds.length })
  // The curve sets the demo's own threshold, which is in metres whatever the recording's room used.
  answer({ type: 'curve', curve: sweep(trace, { thresholds, unitsPerMetre: 1, nodes, link, onProgress }) })
}

addEventListener('message', ({ data }: MessageEvent<Job>) => {
  run(data).catch((error: Error) => answer({ type: 'failure', message: error.message }))
})
