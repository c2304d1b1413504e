// A plain canvas that fills the window, shared by two examples: nothing here knows about the network.
export const canvas: HTMLCanvasElement = document.body.appendChild(document.createElement('canvas'))
export const context = canvas.getContext('2d') as CanvasRenderingContext2D
canvas.className = 'plain'

/** Calls `draw` in every frame, on a cleared canvas that is measured in CSS pixels. */
export function drawFrames(draw: (timeMs: number) => void): void {
  requestAnimationFrame((timeMs) => {
    // Setting the size also clears the canvas and resets its context.
    canvas.width = innerWidth * devicePixelRatio
    canvas.height = innerHeight * devicePixelRatio
    context.scale(devicePixelRatio, devicePixelRatio)
    draw(timeMs)
    drawFrames(draw)
  })
}
