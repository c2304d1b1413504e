// 16 nodes and 1,000 wandering entities on 500 m × 500 m, with and without a 60 m radius.
import type { Entity, Room, Visibility } from '../../peer/exports.js'
import { distance } from '../../peer/motion/vector.js'
import { createSimulation } from '../../sim/index.js'
import { createRandom } from '../../sim/random.js'
import { Wanderer } from './wanderer.js'

const NODES = 16
const ENTITIES = 1000
const SIDE_M = 500
const RADIUS_M = 60
const NEAR_M = 10
const FRAME_S = 1 / 30
const WARM_UP_S = 6
const MEASURED_S = 20

type Radii = Omit<Visibility, 'viewpoint'> | undefined

interface Player {
  room: Room
  /** The first entity that a node owns is its viewpoint. */
  avatar: Wanderer
}

function measure(
  threshold: number,
  radii: Radii,
): { bytesPerS: number; nearErrorM: number; replicas: number } {
  const sim = createSimulation({ seed: 1, link: 'typical', clocks: 'perfect' })
  const random = createRandom('wanderers')
  const wanderers = Array.from({ length: ENTITIES }, () => new Wanderer(SIDE_M, random))
  const players: Player[] = wanderers.slice(0, NODES).map((avatar) => ({
    avatar,
    room: sim.join({ threshold, visibility: radii && { ...radii, viewpoint: avatar.position } }),
  }))
  const entities = new Map<Wanderer, Entity>()
  wanderers.forEach((wanderer, index) => {
    const owner = players[index % NODES]
    if (owner)
      entities.set(wanderer, owner.room.spawn({ position: wanderer.position, velocity: wanderer.velocity }))
  })
  const sentBytes = (): number => players.reduce((sum, { room }) => sum + room.stats().sentWireBytes, 0)

  const step = (): void => {
    sim.run(FRAME_S * 1000)
    for (const [wanderer, entity] of entities) {
      wanderer.step(FRAME_S)
      entity.move({ position: wanderer.position, velocity: wanderer.velocity })
    }
  }
  for (let frame = 0; frame < WARM_UP_S / FRAME_S; frame++) step()

  const bytesBefore = sentBytes()
  const nearErrors: number[] = []
  for (let frame = 0; frame < MEASURED_S / FRAME_S; frame++) {
    step()
    for (const player of players) nearErrors.push(...errorsNear(player, entities))
  }
  return {
    bytesPerS: (sentBytes() - bytesBefore) / MEASURED_S / NODES,
    nearErrorM: nearErrors.reduce((sum, error) => sum + error, 0) / nearErrors.length,
    replicas: players.reduce((sum, { room }) => sum + room.replicas.size, 0) / NODES,
  }
}

function errorsNear({ room, avatar }: Player, entities: Map<Wanderer, Entity>): number[] {
  const errors: number[] = []
  for (const [wanderer, entity] of entities) {
    if (entity.ownerId === room.id || distance(wanderer.position, avatar.position) > NEAR_M) continue
    const replica = room.replicas.get(entity.id)
    if (!replica) throw new Error(`${entity.id} is within ${NEAR_M} m of a node that does not show it`)
    errors.push(distance(replica.poseAt().position, wanderer.position))
  }
  return errors
}

const cases: [number, Radii][] = [
  [0.1, undefined],
  [0.1, { radius: RADIUS_M }],
  [0.04, { radius: RADIUS_M, fullDetailRadius: 5 }],
]
console.log(
  `| Threshold | Radius | Full detail | Sent by a node | Fewer bytes | Mean error within ${NEAR_M} m | Replicas shown |`,
)
console.log('|---|---|---|---|---|---|---|')
let wholeWorldBytesPerS: number | undefined
for (const [threshold, radii] of cases) {
  const { bytesPerS, nearErrorM, replicas } = measure(threshold, radii)
  wholeWorldBytesPerS ??= bytesPerS
  const cells = [
    ...[threshold, radii?.radius, radii?.fullDetailRadius].map((metres) => (metres ? `${metres} m` : 'all')),
    `${(bytesPerS / 1000).toFixed(1)} kB/s`,
    `${(wholeWorldBytesPerS / bytesPerS).toFixed(1)}×`,
    `${(nearErrorM * 100).toFixed(1)} cm`,
    replicas.toFixed(0),
  ]
  console.log(`| ${cells.join(' | ')} |`)
}
