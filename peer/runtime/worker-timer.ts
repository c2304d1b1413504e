import type { Timer } from './alarm.js'

const WORKER_SOURCE = `let timeout
onmessage = ({ data: delayMs }) => {
  clearTimeout(timeout)
  timeout = setTimeout(() => postMessage(0), delayMs)
}`

/**
 * A timer that a hidden tab does not slow, because it runs in a Worker. Where a content security policy
 * forbids the Worker it never wakes anyone, so use it beside a plain timer.
 */
export function createWorkerTimer(): Timer {
  let worker: Worker | undefined
  let tried = false
  return {
    start(delayMs, wake) {
      if (!tried) worker = startWorker()
      tried = true
      if (!worker) return
      worker.onmessage = wake
      worker.postMessage(delayMs)
    },
    stop: () => worker?.terminate(),
  }
}

function startWorker(): Worker | undefined {
  if (typeof Worker === 'undefined') return undefined
  const url = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }))
  try {
    return new Worker(url)
  } catch {
    return undefined
  } finally {
    URL.revokeObjectURL(url)
  }
}
