export interface Surface {
  context: CanvasRenderingContext2D
  width: number
  height: number
}

/** Clears a canvas and matches it to its size on the page, for drawing in CSS pixels. */
export function fitCanvas(canvas: HTMLCanvasElement): Surface {
  const { clientWidth: width, clientHeight: height } = canvas
  const context = canvas.getContext('2d')
  if (!context) throw new Error('this browser cannot draw on a canvas')
  const pixelWidth = Math.round(width * devicePixelRatio)
  const pixelHeight = Math.round(height * devicePixelRatio)
  if (canvas.width !== pixelWidth) canvas.width = pixelWidth
  if (canvas.height !== pixelHeight) canvas.height = pixelHeight
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0)
  context.clearRect(0, 0, width, height)
  return { context, width, height }
}
