import type { Room } from 'reckon-mesh'
import { Mesh, type Scene } from 'three'
declare const room: Room, scene: Scene

const meshes = new Map<string, Mesh>()
room.on('spawn', (replica) => {
  const mesh = new Mesh()
  meshes.set(replica.id, mesh)
  scene.add(mesh)
})
room.on('despawn', (replica) => meshes.get(replica.id)?.removeFromParent())

function frame(timeMs: number) {
  room.update(timeMs) // every replica's pose is now current
  for (const replica of room.replicas.values()) meshes.get(replica.id)?.position.copy(replica.position)
  requestAnimationFrame(frame)
}
