// One feeder reports a fleet once a second, and spectators watch it.
import { distance } from '../../peer/motion/vector.js'
import { createSimulation, type SimulationOptions } from '../../sim/index.js'
import { createRandom } from '../../sim/random.js'

const WARM_UP_S = 10
const SETTLING_S = 5
const SIDE_M = 5000
const SPEED_M_PER_S = 10
/** Far more than the threshold allows, so that every report is sent. */
const MAX_TURN_RAD = 1

export interface Audience {
  spectators: number
  entities: number
  /** A second's reports are spread evenly over this many moments. */
  batchesPerS: number
  measuredS: number
  wireBytes: SimulationOptions['wireBytes']
}

/** Rates are wire bytes a second. */
export interface AudienceCost {
  meanUpload: number
  worstUpload: number
  meanDownload: number
  feederUpload: number
  /** From the first join on. */
  packetsBetweenSpectators: number
  /** Of any entity on any spectator, once the fleet has stopped. */
  worstErrorM: number
}

export function measureAudience({
  spectators,
  entities,
  batchesPerS,
  measuredS,
  wireBytes,
}: Audience): AudienceCost {
  const sim = createSimulation({ seed: 1, link: 'typical', wireBytes })
  const random = createRandom('fleet')
  const feeder = sim.join()
  let packetsBetweenSpectators = 0
  sim.onPacket(({ from, to }) => {
    if (from !== feeder.id && to !== feeder.id) packetsBetweenSpectators++
  })
  const watchers = Array.from({ length: spectators }, () => sim.join({ role: 'spectator' }))
  const fleet = Array.from({ length: entities }, () => {
    const position = { x: random() * SIDE_M, y: 0, z: random() * SIDE_M }
    return { position, heading: random() * 2 * Math.PI, entity: feeder.spawn({ position, preset: 'feed' }) }
  })
  const play = (durationS: number, speed: number): void => {
    for (let batch = 0; batch < durationS * batchesPerS; batch++) {
      sim.run(1000 / batchesPerS)
      for (const vehicle of fleet.filter((_, index) => index % batchesPerS === batch % batchesPerS)) {
        const { position, entity } = vehicle
        vehicle.heading += (2 * random() - 1) * MAX_TURN_RAD
        position.x += speed * Math.cos(vehicle.heading)
        position.z += speed * Math.sin(vehicle.heading)
        entity.move({ position })
      }
    }
  }

  play(WARM_UP_S, SPEED_M_PER_S)
  const meters = [feeder, ...watchers].map((room) => ({ room, before: room.stats() }))
  play(measuredS, SPEED_M_PER_S)
  const ratesOf = (name: 'sentWireBytes' | 'receivedWireBytes'): number[] =>
    meters.map(({ room, before }) => (room.stats()[name] - before[name]) / measuredS)
  const [feederUpload = 0, ...uploads] = ratesOf('sentWireBytes')
  const [, ...downloads] = ratesOf('receivedWireBytes')

  play(SETTLING_S, 0)
  let worstErrorM = 0
  for (const room of watchers) {
    room.update()
    for (const { entity, position } of fleet) {
      const replica = room.replicas.get(entity.id)
      worstErrorM = Math.max(worstErrorM, replica ? distance(replica.position, position) : Infinity)
    }
  }
  return {
    meanUpload: mean(uploads),
    worstUpload: Math.max(...uploads),
    meanDownload: mean(downloads),
    feederUpload,
    packetsBetweenSpectators,
    worstErrorM,
  }
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length
}
