import { joinRoom } from 'reckon-mesh'
import { bindObject, bindReplicas } from 'reckon-mesh/three'
import type { Camera, Mesh, Scene, WebGLRenderer } from 'three'

declare const scene: Scene, camera: Camera, renderer: WebGLRenderer, cube: Mesh

const room = await joinRoom()
bindObject(cube, room.spawn({ position: cube.position }))
bindReplicas(room, scene, () => cube.clone())
renderer.setAnimationLoop((timeMs) => {
  cube.position.x = Math.sin(timeMs / 1000)
  room.update(timeMs)
  renderer.render(scene, camera)
})
