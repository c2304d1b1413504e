import RAPIER from '@dimforge/rapier3d-compat'
import { type Entity, joinRoom, type Vec3 } from 'reckon-mesh'
import { followWithForces } from 'reckon-mesh/rapier'
import * as THREE from 'three'
import { createCube, drawFrames, scene } from '../stage.js'
import { rejoinAfterBack, showJoinFailure, showServerTrouble, showStatus } from '../status.js'

const STEPS_PER_S = 60
const REACH_M = 1.5
const GEM_RETURNS_MS = 6000

await RAPIER.init()
const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 })
world.timestep = 1 / STEPS_PER_S
world.createCollider(RAPIER.ColliderDesc.cuboid(100, 1, 100).setTranslation(0, -1, 0))

const gem = new THREE.Mesh(new THREE.OctahedronGeometry(0.6), new THREE.MeshNormalMaterial())
gem.position.y = 0.8
scene.add(gem)

interface Crate {
  body: RAPIER.RigidBody
  mesh: THREE.Mesh
  follower?: ReturnType<typeof followWithForces>
}
const crates = new Map<Entity, Crate>()

function createCrate({ x, y, z }: Vec3, color: string): Crate {
  const body = world.createRigidBody(RAPIER.RigidBodyDesc.dynamic().setTranslation(x, y, z))
  world.createCollider(RAPIER.ColliderDesc.cuboid(0.5, 0.5, 0.5), body)
  const mesh = createCube(color)
  scene.add(mesh)
  return { body, mesh }
}

const room = await joinRoom({ url: '/', room: 'rapier' }).catch(showJoinFailure)
rejoinAfterBack(room)
showServerTrouble(room)

// This node simulates three crates of its own.
const bearing = 2 * Math.PI * Math.random()
const starts = [bearing, bearing + 0.3, bearing + 0.6].map((angle) => {
  const position = { x: 6 * Math.cos(angle), y: 3, z: 6 * Math.sin(angle) }
  const [entity, crate] = [room.spawn({ kind: 'crate', position }), createCrate(position, 'orange')]
  crates.set(entity, crate)
  return { entity, body: crate.body, position }
})

// Other nodes' crates are real bodies too, pushed toward where their owners say they are.
function show(replica: Entity): void {
  const crate = createCrate(replica.position, 'skyblue')
  crates.set(replica, { ...crate, follower: followWithForces(crate.body, replica) })
}
function hide(replica: Entity): void {
  const crate = crates.get(replica)
  if (!crate) return
  crates.delete(replica)
  world.removeRigidBody(crate.body)
  crate.mesh.removeFromParent()
}
room.on('spawn', show)
room.on('enter', show)
room.on('exit', hide)
room.on('despawn', hide)

// `predicted` counts a gem from the frame of the touch, and takes it back if another window was first.
const gems = room.share<Record<string, number>>('gems', {}, (all, { playerId }) => ({
  ...all,
  [playerId]: (all[playerId] ?? 0) + 1,
}))
room.on('claim', ({ taken }) => {
  if (taken) return
  // A crate that still lay beside the gem would take it again the moment it returns.
  for (const { entity, body, position } of starts) {
    body.setTranslation(position, true)
    entity.teleport({ position })
  }
})
room.onStep((dtS) => {
  for (const { follower } of crates.values()) follower?.step(dtS)
  world.step()
  for (const [entity, { body }] of crates) {
    if (!entity.isMine) continue
    entity.move({
      position: body.translation(),
      velocity: body.linvel(),
      orientation: body.rotation(),
      angularVelocity: body.angvel(),
    })
    if (!room.isTaken('gem') && gem.position.distanceTo(entity.position) < REACH_M) {
      // However many nodes ask at once, one gets it. The claim rejects only if this node leaves.
      room.claim('gem', { releaseAfterMs: GEM_RETURNS_MS, transact: { type: 'gem' } }).catch(() => {})
    }
  }
}, STEPS_PER_S)

document.querySelector('button')?.addEventListener('click', () => {
  for (const [entity, { body }] of crates) {
    const { x, z } = body.translation()
    if (entity.isMine) body.setLinvel({ x: -x, y: 4, z: -z }, true)
  }
})

const score = document.querySelector('output') as HTMLOutputElement
drawFrames(() => {
  for (const { body, mesh } of crates.values()) {
    mesh.position.copy(body.translation())
    mesh.quaternion.copy(body.rotation())
  }
  const holder = room.holderOf('gem')
  // The gem vanishes at a touch, before the ledger has said whose it is.
  gem.visible = !room.isTaken('gem')
  score.value = `Your gems: ${gems.predicted[room.playerId] ?? 0}`
  if (gem.visible) showStatus(`${crates.size} crates, and the gem is free.`)
  else if (!holder) showStatus('A crate touched the gem…')
  else showStatus(holder === room.id ? 'You got the gem.' : 'Another window got the gem.')
})
