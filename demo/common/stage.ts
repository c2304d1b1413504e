import { Color, DirectionalLight, HemisphereLight, PerspectiveCamera, Scene, WebGLRenderer } from 'three'
import { element } from './dom.js'
import { FramePacer } from './frame-pacer.js'
import { showNotice } from './notice.js'

export const BACKDROP = '#0b111b'

/** A lit three.js scene that fills its container. */
export interface Stage {
  readonly scene: Scene
  readonly camera: PerspectiveCamera
  readonly canvas: HTMLCanvasElement
  readonly renderer: WebGLRenderer
  /** Calls `update` before each frame is drawn, which is never while the tab is hidden. */
  onFrame(update: (timeMs: number) => void): void
}

/** Where there is no WebGL, says so in the container and returns undefined. */
export function createStage(container: HTMLElement, description: string): Stage | undefined {
  const canvas = element('canvas', { class: 'scene', role: 'img', 'aria-label': description })
  // Asked for here because three.js writes errors to the console when it finds none.
  const context = canvas.getContext('webgl2', { antialias: true })
  if (!context) {
    showNotice(container, 'This browser has no WebGL,', 'so the scene cannot be drawn. This node still runs.')
    return undefined
  }
  container.prepend(canvas)

  const renderer = new WebGLRenderer({ canvas, context })
  const pacer = drawsInSoftware(context) ? new FramePacer(context) : undefined
  const scene = litScene()
  const camera = new PerspectiveCamera(50, 1, 0.5, 2000)

  let resized = true
  new ResizeObserver(() => {
    resized = true
  }).observe(container)

  function fitContainer(): void {
    const width = Math.max(container.clientWidth, 1)
    const height = Math.max(container.clientHeight, 1)
    renderer.setPixelRatio(Math.min(devicePixelRatio, 2))
    renderer.setSize(width, height, false)
    camera.aspect = width / height
    camera.updateProjectionMatrix()
    resized = false
  }

  let compiled = false
  const updates: ((timeMs: number) => void)[] = []
  renderer.setAnimationLoop((timeMs) => {
    if (pacer && !pacer.isReady(timeMs)) return
    if (resized) fitContainer()
    for (const update of updates) update(timeMs)
    // In software, shaders take long enough to compile that a render which waited would stall the node.
    if (pacer && !compiled) renderer.compile(scene, camera)
    else renderer.render(scene, camera)
    compiled = true
    pacer?.drawn(timeMs)
  })
  return { scene, camera, canvas, renderer, onFrame: (update) => updates.push(update) }
}

function litScene(): Scene {
  const scene = new Scene()
  scene.background = new Color(BACKDROP)
  const sun = new DirectionalLight('#ffffff', 2)
  sun.position.set(-3, 6, 2)
  return scene.add(new HemisphereLight('#dbe8ff', '#1a2334', 1.4), sun)
}

function drawsInSoftware(gl: WebGL2RenderingContext): boolean {
  // Firefox names the renderer openly, and warns about the extension that the others need.
  let name = String(gl.getParameter(gl.RENDERER))
  if (name === 'WebKit WebGL') {
    const extension = gl.getExtension('WEBGL_debug_renderer_info')
    if (extension) name = String(gl.getParameter(extension.UNMASKED_RENDERER_WEBGL))
  }
  return /swiftshader|llvmpipe|software|basic render/i.test(name)
}
