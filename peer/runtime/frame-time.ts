/** How long frames stay watched after the last call, for callers that skip some. */
const WATCH_MS = 1000

/** `Platform.frameTime` where there are no frames: one reading of the clock for each run of code. */
export function createTaskClock(): () => number {
  let taskMs: number | undefined
  const forget = (): void => {
    taskMs = undefined
  }
  return () => {
    if (taskMs === undefined) {
      taskMs = performance.now()
      queueMicrotask(forget)
    }
    return taskMs
  }
}

/**
 * `Platform.frameTime` in a page: inside any `requestAnimationFrame` callback, the timestamp that the
 * callback was given; elsewhere, the task's time.
 *
 * No API says whether a frame's callbacks are running, and `document.timeline` is stale between frames. But
 * a browser sends animation events just before those callbacks, and a callback requested from such an event
 * runs last in the same frame. An empty animation therefore brackets everyone else's callbacks.
 */
export function createFrameClock(): () => number {
  const taskTime = createTaskClock()
  if (typeof Animation === 'undefined') return taskTime

  const marker = new Animation(new KeyframeEffect(null, null, 1))
  let frameMs: number | undefined
  let lastCallMs = 0
  let watching = false

  function watchNextFrame(): void {
    watching = true
    marker.play()
    marker.finish()
  }

  function leaveFrame(): void {
    frameMs = undefined
  }

  marker.onfinish = () => {
    frameMs = document.hidden ? undefined : Number(document.timeline.currentTime)
    // A throttled frame may send its events and put off its callbacks.
    setTimeout(leaveFrame)
    requestAnimationFrame((timeMs) => {
      leaveFrame()
      watching = false
      if (timeMs - lastCallMs < WATCH_MS) watchNextFrame()
    })
  }

  return () => {
    lastCallMs = frameMs ?? taskTime()
    if (!watching) watchNextFrame()
    return lastCallMs
  }
}
