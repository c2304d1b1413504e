export type { LinkOptions, LinkPreset, LinkSample, SimulatedLink } from './link-model.js'
export type { ClockOptions } from './machine.js'
export type { SimulatedPacket } from './network.js'
export {
  createSimulation,
  type SimulatedNode,
  type SimulatedRoomOptions,
  type Simulation,
  type SimulationOptions,
} from './simulation.js'
export * from './tuning/exports.js'
