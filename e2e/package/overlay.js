// A page that gives the inspector a scene, seen from straight ahead at 10 pixels a metre.
import { joinRoom } from 'reckon-mesh'
import { inspect } from 'reckon-mesh/inspector'
import { PerspectiveCamera, Scene, WebGLRenderer } from 'three'

const scene = new Scene()
const camera = new PerspectiveCamera(90)
camera.position.z = 10
const renderer = new WebGLRenderer()
renderer.setSize(200, 200)
document.body.append(renderer.domElement)
renderer.setAnimationLoop(() => renderer.render(scene, camera))

const room = await joinRoom({ url: '/', room: 'overlay', threshold: 2 })
room.spawn({ position: { x: 3, y: 0, z: 0 } })
const close = inspect(room, { scene })
window.closeAndIsHooked = () => {
  close()
  return Object.hasOwn(scene, 'onAfterRender')
}
