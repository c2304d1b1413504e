import { joinRoom } from 'reckon-mesh'
import { bindObject, bindReplicas } from 'reckon-mesh/three'
import type { Mesh, PerspectiveCamera, Scene, WebGLRenderer } from 'three'
declare const ship: Mesh, scene: Scene, camera: PerspectiveCamera, renderer: WebGLRenderer // yours

const room = await joinRoom({ url: 'http://localhost:8080', room: 'yard', threshold: 0.1 })
bindObject(ship, room.spawn({ position: ship.position })) // others now see it move
bindReplicas(room, scene, () => ship.clone()) // and you see theirs
room.onStep((dtS) => ship.rotateY(dtS).translateZ(5 * dtS)) // runs in hidden tabs too
renderer.setAnimationLoop((timeMs) => {
  room.update(timeMs)
  renderer.render(scene, camera)
})
