// Plain three.js, shared by two examples: nothing here knows about the network.
import * as THREE from 'three'

export const scene = new THREE.Scene()
scene.add(new THREE.GridHelper(20, 20, 0x3a4560, 0x252d40), new THREE.HemisphereLight(0xffffff, 0x202840, 3))

const camera = new THREE.PerspectiveCamera(50)
camera.position.set(0, 9, 13)
camera.lookAt(0, 0, 0)

const renderer = new THREE.WebGLRenderer({ alpha: true, antialias: true })
document.body.append(renderer.domElement)

function fitWindow(): void {
  renderer.setSize(innerWidth, innerHeight)
  camera.aspect = innerWidth / innerHeight
  camera.updateProjectionMatrix()
}
fitWindow()
addEventListener('resize', fitWindow)

export function createCube(color: string): THREE.Mesh {
  return new THREE.Mesh(new THREE.BoxGeometry(), new THREE.MeshLambertMaterial({ color }))
}

export function drawFrames(beforeFrame: (timeMs: number) => void): void {
  renderer.setAnimationLoop((timeMs) => {
    beforeFrame(timeMs)
    renderer.render(scene, camera)
  })
}
