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
    const worker = new Worker(trusted(url))
    worker.onerror = warn
    return worker
  } catch {
    warn()
    return undefined
  } finally {
    URL.revokeObjectURL(url)
  }
}

interface Policy {
  createScriptURL(url: string): string
}
let policy: Policy | undefined

/** Under Trusted Types a Worker takes no plain string. The policy stays in this module, so it vouches for no other URL. */
function trusted(url: string): string {
  const { trustedTypes } = globalThis as {
    trustedTypes?: { createPolicy(name: string, rules: Policy): Policy }
  }
  try {
    policy ??= trustedTypes?.createPolicy('reckon-mesh', { createScriptURL: (own) => own })
  } catch {
    // The page lists its policies, and not this one. Its default policy may still allow the URL.
  }
  return policy?.createScriptURL(url) ?? url
}

function warn(): void {
  console.warn(
    "reckon-mesh: a hidden tab will run one step a second; allow `worker-src blob:` and `trusted-types reckon-mesh` in the page's security policy",
  )
}
