/** A pointer that moves less than this is clicking. */
const DRAG_PX = 4
const KEY_STEP_PX = 40
const KEY_STEPS: Record<string, [left: number, down: number]> = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
}

/** Lets a floating panel be dragged by its handle, or moved with the arrow keys. Its style sheet keeps it on the screen. */
export function makeMovable(panel: HTMLElement, handle: HTMLElement): void {
  /** By the top right corner, which stays where it is when the panel folds. */
  function grab(): (leftPx: number, downPx: number) => void {
    const { top, right } = panel.getBoundingClientRect()
    const fromRight = document.documentElement.clientWidth - right
    return (leftPx, downPx) => {
      panel.style.setProperty('--right', `${fromRight + leftPx}px`)
      panel.style.setProperty('--top', `${top + downPx}px`)
    }
  }

  let hasDragged = false
  handle.title = 'Drag to move, click to fold'
  handle.onpointerdown = (start) => {
    const move = grab()
    hasDragged = false
    handle.setPointerCapture(start.pointerId)
    handle.onpointermove = ({ clientX, clientY }) => {
      const [leftPx, downPx] = [start.clientX - clientX, clientY - start.clientY]
      hasDragged ||= Math.hypot(leftPx, downPx) > DRAG_PX
      if (hasDragged) move(leftPx, downPx)
    }
  }
  handle.onlostpointercapture = () => {
    handle.onpointermove = null
  }
  handle.onclick = (event) => {
    if (hasDragged && event.detail > 0) event.preventDefault()
  }
  // On the way up, by when the panel has handed the key to the game if the handle was only clicked.
  panel.getRootNode().addEventListener('keydown', (event) => {
    const [left, down] = KEY_STEPS[(event as KeyboardEvent).key] ?? []
    if (event.target !== handle || event.defaultPrevented || left === undefined || down === undefined) return
    event.preventDefault()
    grab()(left * KEY_STEP_PX, down * KEY_STEP_PX)
  })
}
